"""What values index expressions take."""

from __future__ import annotations

import operator
from collections.abc import Callable, Hashable, Iterable, Mapping
from typing import Any

from irlint_checks.evaluator.syntax.operators import BINARY
from irlint_checks.evaluator.values import UNKNOWN, Const, Value
from irlint_checks.evaluator.values.symbols import Bounds, Symbol, bounds_of
from irlint_checks.tir.expressions import COMPARISONS
from irlint_checks.tir.indices import Linear, linear
from irlint_checks.tvmscript.primfunc.expressions import Axis, Expr, Local, Var

_INTEGER_OPS = ("+", "-", "*", "//", "%", "<<", ">>", "&", "|", "^")
_COMPUTE: dict[tuple[str, int], Callable[..., Any]] = {
    **{(op, 2): BINARY[op] for op in (*_INTEGER_OPS, *COMPARISONS)},
    **{(op, 3): lambda test, a, b: a if test else b for op in ("if_then_else", "Select")},
    ("min", 2): min,
    ("max", 2): max,
    ("and", 2): operator.and_,
    ("or", 2): operator.or_,
    ("not", 1): operator.not_,
    ("-", 1): operator.neg,
}
_LIMIT = 1 << 62


class Resolver:
    """Writes expressions in terms of loop variables and sizes. Equal parts become one object.

    Whatever depends on memory is unknown. `replaced` has the variables that a schedule has split
    or fused, and the axes that it has bound anew.
    """

    def __init__(self, replaced: Mapping[Expr, Value] | None = None) -> None:
        self._replaced = replaced or {}
        self._resolved: dict[Value, Value] = {}
        self._shared: dict[Hashable, Value] = {}

    def __call__(self, value: Value) -> Value:
        if not isinstance(value, Expr):
            return value if isinstance(value, Const) and isinstance(value.value, int) else UNKNOWN
        if value not in self._resolved:
            self._resolved[value] = self._resolve(value)
        return self._resolved[value]

    def linear(self, value: Value) -> Linear | None:
        return linear(self(value))

    def number(self, value: Value) -> int | None:
        form = self.linear(value)
        return form.constant if form and not form.factors else None

    def _resolve(self, value: Expr) -> Value:
        if value in self._replaced:
            return self(self._replaced[value])
        if isinstance(value, Var):
            return value
        if isinstance(value, Local) and value.reassigned:
            return UNKNOWN
        wide = value.dtype and value.dtype.kind == "int" and value.dtype.bits >= 32
        if isinstance(value, Axis) or (wide and value.op in ("local", "cast")):
            return self(value.operands[0])
        if isinstance(value, Local) and value.dtype and value.dtype.kind == "bool":
            return self(value.operands[0])
        wraps = value.dtype and not wide and value.dtype.kind != "bool"
        if wraps or (value.op, len(value.operands)) not in _COMPUTE:
            return UNKNOWN
        operands = [self(operand) for operand in value.operands]
        if UNKNOWN in operands:
            return UNKNOWN
        key = (value.op, *(each.key() or each for each in operands))
        if key not in self._shared:
            self._shared[key] = _combined(value, operands)
        return self._shared[key]


def _combined(value: Expr, operands: list[Value]) -> Value:
    symbol = next((each for each in operands if isinstance(each, Symbol)), None)
    result = Expr(value.op, value.site, operands)
    if symbol is None:
        number = value_at(result, {})
        return UNKNOWN if number is None else Const.computed(number, operands, value.op)
    result.bounds = _bounds(value, symbol, operands)
    return result


def _bounds(value: Expr, symbol: Symbol, operands: list[Value]) -> Bounds | None:
    if value.op not in ("min", "max"):
        return bounds_of(Symbol.operate(symbol, value.op, operands, value.site) or UNKNOWN)
    left, right = map(bounds_of, operands)
    pick = min if value.op == "min" else max
    return (pick(left[0], right[0]), pick(left[1], right[1])) if left and right else None


def value_at(value: Value, point: Mapping[Value, int]) -> int | None:
    """A resolved expression's value where its variables have the given ones."""
    known: dict[Value, int | None] = dict(point)

    def compute(part: Value) -> int | None:
        if isinstance(part, Const):
            return int(part.value)
        if part not in known:
            known[part] = None
            if isinstance(part, Symbol) and part.op != "var":
                known[part] = _apply(part.op, [compute(operand) for operand in part.operands])
        return known[part]

    return compute(value)


def _apply(op: str, numbers: list[int | None]) -> int | None:
    last = numbers[-1]
    if None in numbers or last is None:
        return None
    if (op in ("//", "%") and last == 0) or (op in ("<<", ">>") and not 0 <= last < 64):
        return None
    result = int(_COMPUTE[op, len(numbers)](*numbers))
    return result if abs(result) < _LIMIT else None


def variables(values: Iterable[Value]) -> list[Var]:
    """Those of resolved expressions."""
    seen: dict[Symbol, None] = {}
    pending = list(values)
    while pending:
        if isinstance(value := pending.pop(), Symbol) and value not in seen:
            seen[value] = None
            pending += value.operands
    return [value for value in seen if isinstance(value, Var)]
