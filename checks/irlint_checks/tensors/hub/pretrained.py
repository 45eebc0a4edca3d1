"""A model that `from_pretrained` gives: a tree of modules, made from the names of its weights."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

from irlint_checks.core.checkpoint import Checkpoint
from irlint_checks.evaluator.journal import Store
from irlint_checks.evaluator.library import Native
from irlint_checks.evaluator.site import Call, Site
from irlint_checks.evaluator.values import NONE, UNKNOWN, Const, Value, as_int
from irlint_checks.tensors.torch.modules import MODULE, RETURN_THE_MODULE, Parameter
from irlint_checks.tensors.torch.tensor import Tensor
from irlint_checks.tensors.torch.weights import Weights

Shapes = Mapping[str, Sequence[int]]
_EMBEDDING, _HEAD = "model.embed_tokens.weight", "lm_head.weight"
_RESHAPING = ("resize_", "prune_", "set_", "add_", "load_", "register_", "fuse_")


class Loaded:
    """What the modules of one model share."""

    def __init__(self, site: Site, name: str, revision: str, kind: str, config: Value) -> None:
        self.source = site, name, revision, kind
        self.config = config
        checkpoint = site.evaluator.workspace.checkpoint(site.module.source.path, name, revision)
        self.shapes, self.is_whole = _weights_in(checkpoint, kind)
        self.store: Store = {"shapes": NONE, "keys": NONE}
        """Each becomes unknown once the code may have changed them."""

    def forget(self, what: str, site: Site) -> None:
        site.evaluator.flow.state.write(self.store, what, UNKNOWN)


class Pretrained(Value):
    """Its weights have no known dtype: that depends on the release and on later conversions."""

    def __init__(self, loaded: Loaded, prefix: str = "") -> None:
        self.loaded = loaded
        self.prefix = prefix

    def attribute(self, name: str, site: Site) -> Value:
        if name == "config" and not self.prefix:
            return self.loaded.config
        if name == "state_dict":
            return Native(self._state_dict)
        if name in RETURN_THE_MODULE:
            return Native(lambda call: self)
        if name.startswith(_RESHAPING):
            self.loaded.forget("shapes", site)
        return self._part(name)

    def set_attribute(self, name: str, value: Value, site: Site) -> None:
        self.loaded.forget("shapes", site)
        value.escape(site)

    def item(self, index: Value, site: Site) -> Value:
        return self._part(str(as_int(index)))

    def set_item(self, index: Value, value: Value, site: Site) -> None:
        self.set_attribute("", value, site)

    def items(self) -> Sequence[Value] | None:
        names = {key.partition(".")[0] for key in self._shapes()}
        numbers = [str(number) for number in range(len(names))]
        listed = names and names == set(numbers) and self._is_whole
        return [self._part(number) for number in numbers] if listed else None

    def is_a(self, name: str) -> bool | None:
        return name == MODULE or None

    def truth(self) -> bool:
        return True

    def escape(self, site: Site) -> None:
        """Code out of sight may wrap its layers, which gives their weights other names."""
        self.loaded.forget("keys", site)

    @property
    def _is_whole(self) -> bool:
        return self.loaded.is_whole and all(each is NONE for each in self.loaded.store.values())

    def _shapes(self, below: str = "") -> Shapes:
        start = self.prefix + below
        shapes = self.loaded.shapes if self.loaded.store["shapes"] is NONE else {}
        return {key[len(start) :]: shape for key, shape in shapes.items() if key.startswith(start)}

    def _part(self, name: str) -> Value:
        below = self._shapes(name)
        if "" in below:
            return Parameter(list(map(Const, below[""])), UNKNOWN)
        has_parts = any(key.startswith(".") for key in below)
        return Pretrained(self.loaded, f"{self.prefix}{name}.") if has_parts else UNKNOWN

    def _state_dict(self, call: Call) -> Value:
        shapes = {} if call.args or call.keywords else self._shapes()
        tensors = {key: Tensor(list(map(Const, shape)), UNKNOWN) for key, shape in shapes.items()}
        return Weights.of(tensors, complete=bool(shapes) and self._is_whole)


def _weights_in(checkpoint: Checkpoint, kind: str) -> tuple[Shapes, bool]:
    """The weights of a class by name, and whether it is certain to have no others.

    Loading adds and removes the base model's prefix, makes the heads that the file lacks, and for
    some types renames or fuses weights. Only a plain decoder, loaded as the class that saved it, is
    known to keep the file's names. Any other gets each weight under the names that it may have.
    """
    config = checkpoint.config or {}
    shapes = {key: shape for key, (_, shape) in (checkpoint.tensors or {}).items()}
    if "quantization_config" in config:
        return {}, False
    if _EMBEDDING in shapes and config.get("tie_word_embeddings", _HEAD not in shapes):
        shapes.setdefault(_HEAD, shapes[_EMBEDDING])
    saved_by = config.get("architectures")
    saved = str(saved_by[0]) if saved_by and isinstance(saved_by, list) else ""
    if saved.endswith("ForCausalLM") and kind in (saved, "AutoModelForCausalLM"):
        renamed = "auto_map" in config or any(".experts." in key for key in shapes)
        if _EMBEDDING in shapes and not renamed:
            return shapes, True
    base = "transformer" if config.get("model_type") == "gpt2" else config.get("model_type")
    prefix = "model." if any(key.startswith("model.") for key in shapes) else f"{base}."
    bare = {key.removeprefix(prefix): shape for key, shape in shapes.items()}
    if kind.endswith("Model") and not kind.endswith("HeadModel"):
        return bare, False
    has_prefix = bare.keys() != shapes.keys()
    return shapes if has_prefix else {prefix + key: shape for key, shape in bare.items()}, False
