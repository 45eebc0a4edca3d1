"""The values from outside that a function uses, by which it is not traced twice."""

from __future__ import annotations

from collections.abc import Hashable, Mapping

from irlint_checks.evaluator.scope import Scope
from irlint_checks.evaluator.stdlib.namespace import Namespace
from irlint_checks.evaluator.values import Const, Either, Unknown, Value
from irlint_checks.evaluator.values.classes import Instance
from irlint_checks.evaluator.values.containers import List, Tuple
from irlint_checks.evaluator.values.dicts import Dict
from irlint_checks.evaluator.values.functions import Function
from irlint_checks.evaluator.values.modules import Module, Pending
from irlint_checks.tensors.torch.tensor import Tensor
from irlint_checks.tilelang.ir.scalars import Expr

_MAX_DEPTH = 6


class Wrapper(Value):
    """A function under one of TileLang's decorators."""

    function: Function

    def truth(self) -> bool:
        return True


class Surroundings:
    def __init__(self, function: Function, arguments: Mapping[str, Value]) -> None:
        self.constants: list[Const] = []
        self.values = {**_free_values(function), **arguments}
        self._seen = {function}
        self.key = function.node, self._keys(self.values, 0)
        """Equal for two calls if tracing them would give the same."""

    def _keys(self, values: Mapping[str, Value], depth: int) -> Hashable:
        return tuple((name, self._key(value, depth + 1)) for name, value in values.items())

    def _key(self, value: Value, depth: int) -> Hashable:
        if isinstance(value, Const):
            self.constants.append(value)
            return repr(value.value), value.guessed
        if isinstance(value, Wrapper):
            value = value.function
        if isinstance(value, (Module, Pending)):
            return value
        if depth > _MAX_DEPTH or (isinstance(value, Either) and value.options):
            return object()
        match value:
            case Unknown():
                return type(value).__name__, value.name
            case Function() if value in self._seen:
                return value.node
            case Function():
                self._seen.add(value)
                return value.node, self._keys({**_free_values(value), **value.defaults}, depth)
            case Expr():
                return value.site, tuple(self._key(each, depth + 1) for each in value.operands)
        parts = _parts(value)
        return (value.key() or object()) if parts is None else self._keys(parts, depth)


def _parts(value: Value) -> Mapping[str, Value] | None:
    if isinstance(value, Tensor):
        return {"dtype": value.dtype, "shape": List(value.shape)}
    if isinstance(value, (Tuple, List)):
        items = value.items()
        return {"": Unknown()} if items is None else {str(i): v for i, v in enumerate(items)}
    if isinstance(value, Dict) and len(value.keywords()) == len(value.pairs() or ()):
        return value.keywords()
    return value.attributes if isinstance(value, (Instance, Namespace)) else None


def _free_values(function: Function) -> dict[str, Value]:
    own = {function.name, *(each.arg for each in function.parameters)}
    words = (function.index.variables | function.index.quoted) - own
    found: dict[str, Value] = {}
    scope: Scope | None = function.scope
    while scope:
        found = {name: value for name, value in scope.variables.items() if name in words} | found
        scope = scope.parent
    return {name: found[name] for name in sorted(found)}
