"""What the names under `transformers` and `safetensors` mean."""

from __future__ import annotations

import os
from pathlib import PurePath

from irlint_checks.core.checkpoint import Checkpoint
from irlint_checks.core.finding import Level, Notice
from irlint_checks.evaluator.library import Library
from irlint_checks.evaluator.seeds.terms import portable
from irlint_checks.evaluator.site import Call, Site
from irlint_checks.evaluator.stdlib.files import path_of
from irlint_checks.evaluator.stdlib.namespace import Namespace
from irlint_checks.evaluator.values import NONE, UNKNOWN, Const, Value, as_str
from irlint_checks.tensors.hub.config import config_of
from irlint_checks.tensors.hub.pretrained import Loaded, Pretrained
from irlint_checks.tensors.torch.tensor import Tensor, TorchDType
from irlint_checks.tensors.torch.weights import Weights

_DTYPES = {
    "F64": "float64", "F32": "float32", "F16": "float16", "BF16": "bfloat16", "I64": "int64",
    "I32": "int32", "I16": "int16", "I8": "int8", "U8": "uint8", "BOOL": "bool",
}  # fmt: skip
_HARMLESS = frozenset(
    (
        "attn_implementation", "device_map", "dtype", "local_files_only", "low_cpu_mem_usage",
        "pretrained_model_name_or_path", "revision", "token", "torch_dtype", "trust_remote_code",
        "use_cache", "use_safetensors",
    )
)  # fmt: skip
"""The options of `from_pretrained` that change no shape and no name."""
_ELSEWHERE = frozenset(("cache_dir", "subfolder", "gguf_file", "return_unused_kwargs"))


class Model(Library):
    gives_facts = False

    def call(self, name: str, call: Call) -> Value:
        *_, kind, function = "", *name.split(".")
        if name == "safetensors.torch.load_file":
            return _load_file(call)
        if kind == "GenerationConfig":
            return UNKNOWN
        if kind == "modeling_outputs" and call.complete and not call.args:
            return Namespace(call.keywords)
        loads = kind.endswith(("Config", "Model")) or "For" in kind
        if function == "from_pretrained" and loads:
            return _from_pretrained(kind, call)
        return call.escape()


def _load_file(call: Call) -> Value:
    tensors = _checkpoint(_name(call, "filename"), "main", call.site).tensors
    if tensors is None:
        return UNKNOWN
    return Weights.of(
        {
            key: Tensor(list(map(Const, shape)), _dtype(dtype))
            for key, (dtype, shape) in tensors.items()
        }
    )


def _from_pretrained(kind: str, call: Call) -> Value:
    name = _name(call, "pretrained_model_name_or_path")
    revision = as_str(call.keywords.get("revision", Const("main")))
    if not (name and revision and call.complete) or call.keywords.keys() & _ELSEWHERE:
        return UNKNOWN
    data = _checkpoint(name, revision, call.site, needs_weights="Config" not in kind).config
    if data is None:
        return UNKNOWN
    config = call.keywords.get("config") or config_of(data, call.keywords)
    if kind.endswith("Config"):
        return config
    model = Pretrained(Loaded(call.site, name, revision, kind, config))
    if options := call.keywords.keys() - _HARMLESS:
        model.loaded.forget("keys" if options == {"num_hidden_layers"} else "shapes", call.site)
    return model


def _name(call: Call, parameter: str) -> str | None:
    path = path_of(call.require(0, parameter))
    return None if path is None else os.fspath(path)


def _checkpoint(
    name: str | None, revision: str, site: Site, *, needs_weights: bool = True
) -> Checkpoint:
    if name is None:
        return Checkpoint()
    found = site.evaluator.workspace.checkpoint(site.module.source.path, name, revision)
    if found.problem and (needs_weights or found.config is None):
        message = f"the shapes in `{PurePath(name).name}` are unknown: {found.problem}"
        site.evaluator.emit(Notice(Level.DETAIL, message, site.location))
    return found


def _dtype(name: str) -> Value:
    return TorchDType(_DTYPES[name]) if name in _DTYPES else UNKNOWN


def _rebuilt(
    site: Site, name: str, revision: str, kind: str, config: Value, prefix: str, *changed: str
) -> Value:
    loaded = Loaded(site, name, revision, kind, config)
    for what in changed:
        loaded.forget(what, site)
    return Pretrained(loaded, prefix)


def _parts(model: Pretrained) -> tuple[object, ...]:
    changed = (what for what, state in model.loaded.store.items() if state is not NONE)
    return *model.loaded.source, model.loaded.config, model.prefix, *changed


portable("transformers.Pretrained", Pretrained, _parts, _rebuilt)
