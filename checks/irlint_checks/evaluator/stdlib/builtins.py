"""Python's built-in functions. Each is an `External` named `builtins.<name>`."""

from __future__ import annotations

import builtins
from collections.abc import Callable, Sequence
from functools import cache, reduce
from typing import Any

from irlint_checks.evaluator.flow import PathEnded
from irlint_checks.evaluator.library import External
from irlint_checks.evaluator.pure import apply, pure
from irlint_checks.evaluator.site import Call
from irlint_checks.evaluator.stdlib.files import opened
from irlint_checks.evaluator.stdlib.namespace import Namespace
from irlint_checks.evaluator.syntax.operators import operate
from irlint_checks.evaluator.values import (
    NONE,
    PROBE,
    UNKNOWN,
    Const,
    Unknown,
    Value,
    as_int,
    as_str,
    unknown_from,
)
from irlint_checks.evaluator.values.choices import on_each_branch
from irlint_checks.evaluator.values.classes import Class, Descriptor, Instance, Super
from irlint_checks.evaluator.values.containers import List, Set, Slice, Tuple, tuple_of
from irlint_checks.evaluator.values.dicts import Dict, Entries, merged
from irlint_checks.evaluator.values.symbols import Symbol


class Builtin(External):
    __slots__ = ()

    def attribute(self, name: str, site: object) -> Value:
        return UNKNOWN

    def is_none(self) -> bool:
        return False

    def call(self, call: Call) -> Value:
        name = self.name.removeprefix("builtins.")
        if name in _HARMLESS or name.endswith(("Error", "Exception")):
            return UNKNOWN
        modelled = name in _CALLS and (call.complete or name == "dict")
        return _CALLS[name](call) if modelled else call.escape()


class Range(Unknown):
    """A `range` whose bounds are not all known. A DSL may make a loop of it."""

    __slots__ = ("bounds",)

    def __init__(self, bounds: Sequence[Value]) -> None:
        super().__init__(unknown_from(bounds).name)
        self.bounds = bounds


@cache
def builtin(name: str) -> Value | None:
    return Builtin(f"builtins.{name}", None) if hasattr(builtins, name) else None


def range_bounds(value: Value) -> Sequence[Value] | None:
    """The arguments of the `range(...)` that made a value."""
    if isinstance(value, Const) and isinstance(value.value, range) and value.op == "range":
        return value.operands
    return value.bounds if isinstance(value, Range) else None


def _range(call: Call) -> Value:
    known = apply(range, call.args, op="range")
    return known if isinstance(known, Const) else Range(call.args)


def _length(call: Call) -> Value:
    value = call.require(0)
    if isinstance(value, Const):
        return apply(len, (value,))
    items = value.content.items() if isinstance(value, Set) else value.items()
    return unknown_from((value,)) if items is None else Const(len(items))


def _contents(call: Call) -> Sequence[Value] | None:
    if not call.args:
        return ()
    call.site.evaluator.flow.rely_on(call.args[0])
    return call.args[0].items()


def _columns(values: Sequence[Value]) -> list[Sequence[Value]] | None:
    columns = [items for value in values if (items := value.items()) is not None]
    return columns if len(columns) == len(values) else None


def _zip(call: Call) -> Value:
    columns = _columns(call.args)
    return List(None if columns is None else map(Tuple, zip(*columns, strict=False)))


def _enumerate(call: Call) -> Value:
    items, start = _contents(call), as_int(call.get(1, "start") or Const(0))
    if items is None or start is None:
        return List(None)
    return List(Tuple((Const(index), item)) for index, item in enumerate(items, start))


def _map(call: Call) -> Value:
    rows = _zip(call.without_first()).items()
    if rows is None:
        return call.escape()
    return List([call.require(0).call(Call(call.site, row.items() or ())) for row in rows])


def _reversed(call: Call) -> Value:
    items = _contents(call)
    return List(None if items is None else reversed(items))


def _ranked(function: Callable[..., Any]) -> Callable[[Call], Value]:
    """`min`, `max` and `sorted` give back the very values, which keeps their provenance."""

    def rank(call: Call) -> Value:
        items = call.args if len(call.args) > 1 else _contents(call)
        liftable = () if call.keywords or function is sorted else items or ()
        if each := on_each_branch(lambda row: rank(Call(call.site, (Tuple(row),))), liftable):
            return each
        if items is None or call.keywords or not all(isinstance(each, Const) for each in items):
            return unknown_from(items or call.args)
        for item in items:
            call.site.evaluator.flow.rely_on(item)
        try:
            result: Value | list[Value] = function(items, key=lambda item: item.value)
        except (TypeError, ValueError):
            return UNKNOWN
        return List(result) if isinstance(result, list) else result

    return rank


def _sum(call: Call) -> Value:
    items, start = _contents(call), call.get(1, "start") or Const(0)
    if items is None:
        return UNKNOWN
    return reduce(lambda total, item: operate("+", (total, item), call.site), items, start)


def _quantifier(decisive: bool) -> Callable[[Call], Value]:
    def quantify(call: Call) -> Value:
        items = _contents(call)
        answers = {None} if items is None else set(map(call.site.evaluator.flow.decide, items))
        if decisive in answers:
            return Const(decisive)
        return unknown_from(items or ()) if None in answers else Const(not decisive)

    return quantify


def _bool(call: Call) -> Value:
    truth = call.args[0].truth() if call.args else False
    return unknown_from(call.args) if truth is None else Const.computed(truth, call.args)


def _int(call: Call) -> Value:
    value = call.get(0)
    return value if value and as_int(value) is not None else pure(int).call(call)


def _divmod(call: Call) -> Value:
    if len(call.args) != 2 or any(isinstance(value, Symbol) for value in call.args):
        return UNKNOWN
    return tuple_of(operate(op, call.args, call.site) for op in ("//", "%"))


def _isinstance(call: Call) -> Value:
    value, kinds = call.require(0), call.require(1)
    answers = {_is_a(value, kind) for kind in (kinds.items() or (kinds,))}
    if True in answers or answers == {False}:
        return Const.computed(True in answers, (value,))
    # A known value would be blamed in the branch that is meant for values of another class.
    return UNKNOWN if isinstance(value, Unknown) else PROBE


def _is_a(value: Value, kind: Value) -> bool | None:
    if isinstance(value, Instance) and isinstance(kind, Class):
        return kind in value.kind.order
    if isinstance(value, Instance) and isinstance(kind, External) and kind.library:
        return kind.library.is_instance(value, kind.name)
    if isinstance(kind, Class) and isinstance(value, (Const, Tuple, List, Dict)):
        return False if all(isinstance(each, Class) for each in kind.order) else None
    plain = {Tuple: tuple, List: list, Dict: dict}.get(type(value))
    actual = type(value.value) if isinstance(value, Const) else plain
    if actual and isinstance(kind, Builtin):
        wanted = getattr(builtins, kind.name.removeprefix("builtins."))
        return issubclass(actual, wanted) if isinstance(wanted, type) else None
    if actual and isinstance(kind, External) and kind.library:
        return kind.library.is_instance(value, kind.name)
    return value.is_a(kind.name) if isinstance(kind, External) else None


def _getattr(call: Call) -> Value:
    owner, name = call.require(0), as_str(call.get(1))
    if name is None:
        return UNKNOWN
    if len(call.args) < 3:
        return owner.attribute(name, call.site)
    has = _has(owner, name)
    return PROBE if has is None else owner.attribute(name, call.site) if has else call.args[2]


def _has(owner: Value, name: str | None) -> bool | None:
    if name is not None and isinstance(owner, (Instance, Namespace)):
        return owner.has(name)
    classes = owner.order if isinstance(owner, Class) else ()
    return any(name in each.members for each in classes if isinstance(each, Class)) or None


def _hasattr(call: Call) -> Value:
    has = _has(call.require(0), as_str(call.get(1)))
    return PROBE if has is None else Const(has)


def _type(call: Call) -> Value:
    value = call.require(0)
    return value.kind if isinstance(value, Instance) and len(call.args) == 1 else UNKNOWN


def _identity(call: Call) -> Value:
    known, value = call.site.evaluator.identities, call.require(0)
    return (
        Const(known.setdefault(value, len(known) + 1)) if isinstance(value, Instance) else UNKNOWN
    )


def _str(call: Call) -> Value:
    def text(values: Sequence[Value]) -> Value:
        return values[0].text() or on_each_branch(text, values) or apply(str, values)

    return text(call.args) if len(call.args) == 1 else UNKNOWN


def _setattr(call: Call) -> Value:
    name = as_str(call.get(1))
    if name is None:
        return call.escape()
    call.require(0).set_attribute(name, call.require(2), call.site)
    return NONE


def _super(call: Call) -> Value:
    frame = call.site.evaluator.frame
    function = frame.function
    if len(call.args) == 2 and isinstance(call.args[0], Class):
        return Super(call.args[0], call.args[1])
    if function and function.owner and function.parameters:
        receiver = frame.scope.variables.get(function.parameters[0].arg, UNKNOWN)
        return Super(function.owner, receiver)
    return UNKNOWN


def _slice(call: Call) -> Value:
    bounds = [NONE, *call.args] if len(call.args) == 1 else list(call.args)
    return Slice(*[*bounds, NONE, NONE, NONE][:3])


def _exit(call: Call) -> Value:
    raise PathEnded


def _run_hidden_code(call: Call) -> Value:
    """`exec`, `globals()` and the like may rebind any variable."""
    evaluator = call.site.evaluator
    for scope in (evaluator.frame.scope, call.site.module.scope):
        for name, value in list(scope.variables.items()):
            value.lend(call.site)
            if isinstance(value, (Const, Tuple, List, Dict)) and name != "__name__":
                evaluator.flow.state.write(scope.variables, name, UNKNOWN)
    return call.escape()


def _locals(call: Call) -> Value:
    for value in call.site.evaluator.frame.scope.variables.values():
        value.lend(call.site)
    return UNKNOWN


_HARMLESS = frozenset(("print", "hash", "callable", "issubclass", "format"))
_CALLS: dict[str, Callable[[Call], Value]] = {
    **{function.__name__: pure(function).call for function in (abs, float, repr, ord, chr)},
    "round": lambda call: pure(round).call(call) if abs(as_int(call.get(1)) or 0) < 99 else UNKNOWN,
    "pow": lambda call: operate("**", call.args, call.site) if len(call.args) == 2 else UNKNOWN,
    "int": _int,
    "bool": _bool,
    "range": _range,
    "len": _length,
    "tuple": lambda call: tuple_of(_contents(call)),
    "list": lambda call: List(_contents(call)),
    "set": lambda call: Set(_contents(call)),
    "dict": lambda call: Dict(merged(Entries({}), call)),
    "slice": _slice,
    "zip": _zip,
    "enumerate": _enumerate,
    "map": _map,
    "reversed": _reversed,
    **{function.__name__: _ranked(function) for function in (min, max, sorted)},
    "sum": _sum,
    "any": _quantifier(True),
    "all": _quantifier(False),
    "divmod": _divmod,
    "isinstance": _isinstance,
    "hasattr": _hasattr,
    "type": _type,
    "id": _identity,
    "str": _str,
    "open": opened,
    "frozenset": lambda call: Set(_contents(call)),
    "getattr": _getattr,
    "setattr": _setattr,
    "super": _super,
    "staticmethod": lambda call: Descriptor("staticmethod", call.require(0)),
    "classmethod": lambda call: Descriptor("classmethod", call.require(0)),
    "property": lambda call: Descriptor("property", call.require(0)),
    **dict.fromkeys(("exit", "quit"), _exit),
    **dict.fromkeys(("exec", "globals"), _run_hidden_code),
    "locals": _locals,
}
