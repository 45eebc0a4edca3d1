"""Modules of `torch.nn`: what they hold, and the ways to list it."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterator, Mapping
from functools import partial

from irlint_checks.evaluator.journal import Store
from irlint_checks.evaluator.library import External, Native
from irlint_checks.evaluator.site import Call, Site
from irlint_checks.evaluator.values import NONE, UNKNOWN, Const, Unknown, Value, as_str
from irlint_checks.evaluator.values.classes import Class, Instance
from irlint_checks.evaluator.values.containers import List, Tuple
from irlint_checks.evaluator.values.dicts import Dict
from irlint_checks.tensors.torch.tensor import Tensor
from irlint_checks.tensors.torch.weights import Weights

MODULE = "torch.nn.Module"
RETURN_THE_MODULE = (
    "to", "cuda", "cpu", "eval", "train", "half", "float", "bfloat16", "requires_grad_",
)  # fmt: skip
_REWORK = ("register_state_dict_post_hook", "_register_state_dict_hook", "set_submodule")
_OWN_STATE = {"state_dict", "_save_to_state_dict", "get_extra_state"}
"""A class with one of these methods names its weights as it likes."""
_MAX_MEMBERS = 4096


class Buffer(Tensor):
    """A tensor in a module's state."""

    def join(self, other: Value) -> Value:
        joined = super().join(other)
        if isinstance(joined, Tensor) and type(other) is type(self):
            return type(self)(joined.shape, joined.dtype)
        return UNKNOWN


class Parameter(Buffer):
    pass


def parameter(call: Call) -> Value:
    """It has no known dtype, since converting any module around it changes that."""
    data = call.require(0, "data")
    return Parameter(data.shape, UNKNOWN) if isinstance(data, Tensor) else data


class Layer(Value):
    """One of torch's own modules."""

    def __init__(self, forward: Callable[[Tensor], Value] | None = None, **held: Value) -> None:
        self.kind = ""
        """Its class's dotted name."""
        self.known_kinds: Collection[str] = ()
        """Classes of which none derives from another."""
        self.attributes: Store = held
        self._forward = forward

    def attribute(self, name: str, site: Site) -> Value:
        return module_method(self, name) or self.attributes.get(name, UNKNOWN)

    def set_attribute(self, name: str, value: Value, site: Site) -> None:
        site.evaluator.flow.state.write(self.attributes, name, value)

    def call(self, call: Call) -> Value:
        given = call.require(0, "input")
        return self._forward(given) if self._forward and isinstance(given, Tensor) else UNKNOWN

    def is_a(self, name: str) -> bool | None:
        return name in (self.kind, MODULE) or (
            False if name.removeprefix("torch.") in self.known_kinds else None
        )

    def truth(self) -> bool:
        return True

    def escape(self, site: Site) -> None:
        for name in list(self.attributes):
            self.set_attribute(name, UNKNOWN, site)


class Compiled(Layer):
    """What `torch.compile` makes of a module, whose weights get a prefix."""

    def __init__(self, module: Value) -> None:
        super().__init__(_orig_mod=module)
        self._module = module

    def attribute(self, name: str, site: Site) -> Value:
        own = module_method(self, name) or self.attributes.get(name)
        return own or self._module.attribute(name, site)

    def set_attribute(self, name: str, value: Value, site: Site) -> None:
        self._module.set_attribute(name, value, site)

    def call(self, call: Call) -> Value:
        return call.site.evaluator.call(self._module, call)

    def escape(self, site: Site) -> None:
        self._module.escape(site)


class ModuleList(List):
    def attribute(self, name: str, site: Site) -> Value:
        return module_method(self, name) or super().attribute(name, site)


class Sequential(ModuleList):
    def call(self, call: Call) -> Value:
        if (layers := self.items()) is None:
            return call.escape()
        value = call.require(0)
        for layer in layers:
            value = call.site.evaluator.call(layer, Call(call.site, (value,)))
        return value


class ModuleDict(Dict):
    def attribute(self, name: str, site: Site) -> Value:
        found = module_method(self, name) or self.keywords().get(name)
        return found or super().attribute(name, site)


def module_method(module: Value, name: str) -> Value | None:
    if name in RETURN_THE_MODULE:
        return Native(lambda call: module)
    return Native(partial(_METHODS[name], module)) if name in _METHODS else None


def members(module: Value) -> Mapping[str, Value]:
    """Its parameters, buffers and modules, and any unknown value, which may be one of those."""
    held: Mapping[str, Value] = {"": UNKNOWN}
    if isinstance(module, ModuleList) and (items := module.items()) is not None:
        held = {str(index): item for index, item in enumerate(items)}
    elif isinstance(module, ModuleDict) and module.pairs() is not None:
        held = module.keywords()
    elif isinstance(module, Layer):
        held = module.attributes
    elif isinstance(module, Instance):
        held = module.attributes if is_plain_module(module) else {**module.attributes, **held}
    return {n: v for n, v in held.items() if isinstance(v, (Buffer, Unknown)) or is_module(v)}


def is_module(value: Value) -> bool:
    if isinstance(value, Instance):
        return any(isinstance(b, External) and b.name == MODULE for b in value.kind.order)
    return isinstance(value, (Layer, ModuleList, ModuleDict))


def is_plain_module(value: Value) -> bool:
    """Whether it is of a class of the user's that derives from `nn.Module` alone."""
    order = value.kind.order if isinstance(value, Instance) else ()
    return is_module(value) and sum(not isinstance(base, Class) for base in order) == 1


def _within(module: Value, prefix: str, seen: set[Value]) -> Iterator[tuple[str, Value]]:
    """Everything below a module, by its dotted name. What is held twice is unknown."""
    for name, value in sorted(members(module).items(), key=lambda pair: is_module(pair[1])):
        fresh = value not in seen and len(seen) < _MAX_MEMBERS
        seen.add(value)
        yield prefix + name, value if fresh else UNKNOWN
        if fresh and is_module(value):
            yield from _within(value, f"{prefix}{name}.", seen)


def _state_dict(module: Value, call: Call) -> Value:
    found = {} if call.args or call.keywords else dict(_within(module, "", {module}))
    tensors = {n: v.reshaped(v.shape) for n, v in found.items() if isinstance(v, Buffer)}
    parts = (module, *found.values())
    whole = found and not any(isinstance(each, Unknown) or _has_own_state(each) for each in parts)
    return Weights.of(tensors, complete=bool(whole))


def _has_own_state(module: Value) -> bool:
    order = module.kind.order if isinstance(module, Instance) else ()
    return any(isinstance(each, Class) and _OWN_STATE & each.members.keys() for each in order)


def _listed(what: str, named: bool, module: Value, call: Call) -> Value:
    pairs = members(module).items() if what == "children" else _within(module, "", {module})
    found = {"": module, **dict(pairs)} if what == "modules" else dict(pairs)
    if call.args or call.keywords or any(isinstance(value, Unknown) for value in found.values()):
        return UNKNOWN
    wanted = (lambda value: isinstance(value, Parameter)) if what == "parameters" else is_module
    return List(Tuple((Const(n), v)) if named else v for n, v in found.items() if wanted(v))


def _register(as_buffer: bool, module: Value, call: Call) -> Value:
    if isinstance(module, (ModuleList, ModuleDict)):
        return module.changed_somehow(call)
    name, value = as_str(call.get(0, "name")), call.require(1, "tensor", "param", "module")
    if as_buffer and isinstance(value, Tensor):
        kept = (call.get(2, "persistent") or Const(True)).truth()
        value = UNKNOWN if kept is None else (Buffer if kept else Tensor)(value.shape, UNKNOWN)
    module.set_attribute(name or "", value if name else UNKNOWN, call.site)
    return NONE


def _reworked(module: Value, call: Call) -> Value:
    """It may now have weights of any name."""
    _register(False, module, Call(call.site))
    return UNKNOWN


def _apply(module: Value, call: Call) -> Value:
    if (modules := _listed("modules", False, module, Call(call.site)).items()) is None:
        _reworked(module, call)
    for each in reversed(modules or ()):
        call.site.evaluator.call(call.require(0, "fn"), Call(call.site, (each,)))
    return module


_METHODS: dict[str, Callable[[Value, Call], Value]] = {
    "state_dict": _state_dict,
    "apply": _apply,
    **dict.fromkeys(_REWORK, _reworked),
    "add_module": partial(_register, False),
    "register_module": partial(_register, False),
    "register_buffer": partial(_register, True),
    "register_parameter": partial(_register, False),
    **{
        f"named_{what}" if named else what: partial(_listed, what, named)
        for what in ("parameters", "children", "modules")
        for named in (False, True)
    },
}
