"""`ttnn.model_preprocessing`, which turns the weights of torch's modules into tensors."""

from __future__ import annotations

from irlint_checks.evaluator.site import Call, Site
from irlint_checks.evaluator.stdlib.namespace import Namespace
from irlint_checks.evaluator.values import UNKNOWN, Const, Value, as_int, as_str
from irlint_checks.evaluator.values.containers import List
from irlint_checks.evaluator.values.dicts import Dict
from irlint_checks.evaluator.values.functions import Function
from irlint_checks.tensors.shapes import ONE, volume
from irlint_checks.tensors.torch.modules import (
    Layer,
    ModuleList,
    Parameter,
    Sequential,
    is_module,
    members,
)
from irlint_checks.tensors.torch.tensor import Tensor as TorchTensor
from irlint_checks.ttnn.facts import Operation
from irlint_checks.ttnn.operators.registry import handles
from irlint_checks.ttnn.values.constants import TILE, Member
from irlint_checks.ttnn.values.shapes import call_ttnn
from irlint_checks.ttnn.values.tensor import Tensor

_PREFIX = "model_preprocessing.preprocess_"
_FORMS = {
    ("torch.nn.Linear", "weight"): "linear_weight",
    ("torch.nn.Linear", "bias"): "linear_bias",
    ("torch.nn.LayerNorm", "weight"): "layernorm_parameter",
    ("torch.nn.LayerNorm", "bias"): "layernorm_parameter",
    ("torch.nn.Embedding", "weight"): "embedding_weight",
}
_MAX_NESTING = 8


class _Parameters(Namespace):
    """A dict whose entries are also attributes."""

    def item(self, index: Value, site: Site) -> Value:
        key = as_str(index) or as_int(index)
        return self.attributes.get(str(key), UNKNOWN)

    def set_item(self, index: Value, value: Value, site: Site) -> None:
        self.escape(site)


@handles(Operation, *(_PREFIX + form for form in _FORMS.values()))
def _one_weight(op: Operation) -> Value:
    source = op.call.require(0)
    if not (isinstance(source, TorchTensor) and op.call.complete):
        return Tensor()
    return _converted(op.name.removeprefix(_PREFIX), source, dict(op.call.keywords), op.site)


@handles(Operation, _PREFIX + "model_parameters")
def _all_weights(op: Operation) -> Value:
    make = op.get("initialize_model")
    if not make or any(map(op.get, ("model_name", "convert_to_ttnn"))):
        return op.call.escape()
    return _module(
        op, op.site.evaluator.call(make, Call(op.site)), op.get("prefix") or Const(""), 0
    )


def _customised(op: Operation, module: Value, name: Value) -> Value | None:
    """What the user's own preprocessor makes of a module. None leaves it to ttnn."""
    custom = op.get("custom_preprocessor")
    if not custom or (isinstance(module, ModuleList) and not isinstance(module, Sequential)):
        return None
    if not isinstance(custom, Function):
        return UNKNOWN
    more: dict[str, Value] = {each.arg: UNKNOWN for each in custom.parameters[2:]}
    given = op.site.evaluator.call(custom, Call(op.site, (module, name), more))
    return None if given.truth() is False else _uploaded(op, given, 0)


def _uploaded(op: Operation, value: Value, depth: int) -> Value:
    if isinstance(value, Dict) and value.pairs() and depth < _MAX_NESTING:
        entries = value.keywords().items()
        return _Parameters({name: _uploaded(op, each, depth + 1) for name, each in entries})
    if isinstance(value, Tensor) and (device := op.get("device")):
        return call_ttnn("to_device", Call(op.site, (value, device)))
    return value if isinstance(value, (Tensor, TorchTensor, Const)) else UNKNOWN


def _module(op: Operation, module: Value, path: Value, depth: int) -> Value:
    if not is_module(module) or depth > _MAX_NESTING:
        return UNKNOWN
    if customised := _customised(op, module, path):
        return customised
    converted = {}
    for name, held in members(module).items():
        if isinstance(held, Parameter):
            form = _FORMS.get((module.kind if isinstance(module, Layer) else "", name))
            keywords: dict[str, Value] = {"dtype": Const(Member("DataType", "BFLOAT16"))}
            if device := op.get("device"):
                keywords["device"] = device
            converted[name] = _converted(form, held, keywords, op.site)
        else:
            above = as_str(path)
            below = UNKNOWN if above is None else Const(f"{above}.{name}".lstrip("."))
            converted[name] = _module(op, held, below, depth + 1)
    if isinstance(module, ModuleList) and not isinstance(module, Sequential):
        return UNKNOWN if "" in converted else List(converted.values())
    return _Parameters(converted)


def _converted(
    form: str | None, source: TorchTensor, keywords: dict[str, Value], site: Site
) -> Value:
    tensor: Value = source
    if form not in (None, "embedding_weight"):
        row = source.reshaped((ONE, volume(source.shape)))
        tensor = source.attribute("T", site) if form == "linear_weight" else row
        keywords.setdefault("layout", Const(Member("Layout", TILE)))
    if "weights_mesh_mapper" in keywords:
        keywords["mesh_mapper"] = keywords.pop("weights_mesh_mapper")
    return call_ttnn("from_torch", Call(site, (tensor,), keywords))
