"""What every module can do, whether it is one of the front end's layers or the user's own."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial

from irlint_checks.evaluator.library import External, Native
from irlint_checks.evaluator.site import Call, Site
from irlint_checks.evaluator.stdlib.namespace import Namespace
from irlint_checks.evaluator.values import NONE, UNKNOWN, Value, as_str
from irlint_checks.evaluator.values.classes import Class, Instance
from irlint_checks.evaluator.values.containers import List
from irlint_checks.tvmscript.nn.layers import LAYERS, Kind
from irlint_checks.tvmscript.nn.tensors import Parameter, short_name
from irlint_checks.tvmscript.relax.results import Result, noted

_LISTINGS = ("named_parameters", "parameters", "state_dict")
_OTHERS = ("export_tvm", "jit", "load_state_dict", "define_subroutine")


class Layer(Namespace):
    def __init__(self, kind: Kind) -> None:
        super().__init__({})
        self.kind = kind

    def attribute(self, name: str, site: Site) -> Value:
        found = name not in self.attributes and method(self, self.kind, name)
        return found or super().attribute(name, site)

    def call(self, call: Call) -> Value:
        return self.attribute("forward", call.site).call(call)

    def is_a(self, name: str) -> bool | None:
        short = short_name(name)
        return LAYERS[short] is self.kind if short in LAYERS else short == "Module" or None


class ModuleList(List):
    def __init__(self, modules: Value) -> None:
        super().__init__(modules.items())
        if isinstance(modules, List):
            self.store = modules.store  # it keeps the caller's own list

    def attribute(self, name: str, site: Site) -> Value:
        if name == "modules":
            return self
        return method(self, None, name) or super().attribute(name, site)

    def call(self, call: Call) -> Value:
        if (layers := self.items()) is None:
            return call.escape()
        value = call.require(0, "x")
        for layer in layers:
            value = call.site.evaluator.call(layer, Call(call.site, (value,)))
        return value


def outside_bases(instance: Instance) -> list[str]:
    bases = (base for base in instance.kind.order if not isinstance(base, Class))
    return [short_name(base.name) if isinstance(base, External) else "" for base in bases]


def method(module: Value, kind: Kind | None, name: str) -> Value | None:
    if name == "to":
        return Native(partial(_convert, module, kind))
    if name in _LISTINGS:
        return Native(partial(_hand_out, module))
    if kind and name in ("__init__", "forward"):
        return Native(partial(construct if name == "__init__" else _forward, module, kind))
    return None


def construct(module: Value, kind: Kind, call: Call) -> Value:
    attributes = kind.attributes(call)
    for name, value in (attributes or {}).items():
        module.set_attribute(name, value, call.site)
    return module


def lacks(module: Value, name: str) -> bool:
    """Whether an object of a class that derives from `nn.Module` alone has no such attribute."""
    if not (isinstance(module, Instance) and module.is_whole) or name.startswith("_"):
        return False
    known = {*own_names(module), *_LISTINGS, *_OTHERS, "to"}
    return outside_bases(module) == ["Module"] and not known & {name, "__getattr__"}


def own_names(module: Instance) -> list[str]:
    classes = (each for each in module.kind.order if isinstance(each, Class))
    return [*module.attributes, *(name for each in classes for name in each.members)]


def _forward(module: Value, kind: Kind, call: Call) -> Value:
    if not call.complete or len(call.args) + len(call.keywords) != 1:
        return noted(call.site, UNKNOWN)
    held = partial(module.attribute, site=call.site)
    weight = dict(_members(module)).get("weight")
    if isinstance(weight, Parameter) and Result.of(call.site, weight, None).sizes is None:
        noted(call.site, UNKNOWN)  # the result may have a shape, but the input is not checked
    return noted(call.site, kind.forward(held, call.require(0, "x"), call.site))


def is_instance(value: Value, name: str) -> bool | None:
    wanted, closed = short_name(name), {"Module", *LAYERS}
    if wanted not in (*closed, "Tensor", "Parameter"):
        return None
    bases = outside_bases(value) if isinstance(value, Instance) else []
    if wanted in bases or (wanted == "Module" and _is_module(value)):
        return True
    return False if closed.issuperset(bases) else None


def _members(module: Value) -> Iterator[tuple[str, Value]]:
    if isinstance(module, ModuleList):
        yield from (("", each) for each in module.items() or ())
    elif isinstance(module, (Layer, Instance)):
        yield from list(module.attributes.items())


def _is_module(value: Value) -> bool:
    if isinstance(value, Instance):
        return any(base == "Module" or base in LAYERS for base in outside_bases(value))
    return isinstance(value, (Layer, ModuleList))


def _convert(module: Value, kind: Kind | None, call: Call) -> Value:
    dtype, site, members = call.get(0, "dtype") or NONE, call.site, list(_members(module))
    if kind is LAYERS["Linear"]:  # it converts its own two, and leaves a bias in `out_dtype`
        keeps_bias = not module.attribute("out_dtype", site).is_none()
        own = ("weight",) if keeps_bias else ("weight", "bias")
        members = [(name, member) for name, member in members if name in own]
    for _, member in members:
        site.evaluator.spend(1)
        has_own = isinstance(member, Instance) and "to" in own_names(member)
        if has_own or isinstance(member, Parameter) or _is_module(member):
            member.attribute("to", site).call(Call(site, (), {"dtype": dtype}))
    if as_str(module.attribute("dtype", site)) and not dtype.is_none():
        module.set_attribute("dtype", dtype, site)
    return NONE


def _hand_out(module: Value, call: Call) -> Value:
    """Whoever gets the parameters may convert them."""
    pending, seen = [module], set[Value]()
    while pending:
        if isinstance(member := pending.pop(), Parameter):
            member.escape(call.site)
        elif _is_module(member) and member not in seen:
            seen.add(member)
            pending += (each for _, each in _members(member))
    return UNKNOWN
