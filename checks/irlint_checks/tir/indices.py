"""Index expressions as sums of variables, and the values that they really reach."""

from __future__ import annotations

import operator
from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

from irlint_checks.evaluator.values import Const, Value, as_int
from irlint_checks.evaluator.values.provenance import is_guessed
from irlint_checks.evaluator.values.symbols import Bounds, Symbol

_MAX_DEPTH = 12
_NEUTRAL = {"+": 0, "-": 0, "*": 1, "//": 1}
_ARITHMETIC: dict[str, Callable[..., int]] = {
    "+": operator.add, "-": operator.sub, "*": operator.mul, "//": operator.floordiv,
    "%": operator.mod, "&": operator.and_, "|": operator.or_, "^": operator.xor,
    ">>": operator.rshift, "<<": lambda number, places: number << min(places, 64),
    "<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge, "==": operator.eq,
    "!=": operator.ne, "and": lambda *parts: all(parts), "or": lambda *parts: any(parts),
    "not": operator.not_, "min": min, "max": max, "cast": int,
}  # fmt: skip


class Linear(NamedTuple):
    """`constant + sum(factor * symbol)`. A symbol here is a variable or a non-linear operation."""

    factors: Mapping[Symbol, int]
    constant: int

    def plus(self, other: Linear, times: int = 1) -> Linear:
        factors = dict(self.factors)
        for symbol, factor in other.factors.items():
            factors[symbol] = factors.get(symbol, 0) + factor * times
        kept = {symbol: factor for symbol, factor in factors.items() if factor}
        return Linear(kept, self.constant + other.constant * times)


_ZERO = Linear({}, 0)


def linear(value: Value, depth: int = 0) -> Linear | None:
    """None if part of the value is unknown."""
    if not isinstance(value, Symbol):
        number = as_int(value)
        return None if number is None else Linear({}, number)
    if value.op not in ("+", "-", "*") or depth > _MAX_DEPTH:
        return Linear({value: 1}, 0)
    match value.op, [linear(operand, depth + 1) for operand in value.operands]:
        case op, [Linear() as only]:
            return _ZERO.plus(only, -1 if op == "-" else 1)
        case (("+" | "-") as op, [Linear() as left, Linear() as right]):
            return left.plus(right, -1 if op == "-" else 1)
        case "*", [Linear() as left, Linear() as right]:
            if left.factors and right.factors:
                return Linear({value: 1}, 0)
            scale, term = (right, left) if left.factors else (left, right)
            return _ZERO.plus(term, scale.constant)
    return None


def unchanged(op: str, operands: Sequence[Value]) -> Value | None:
    """The variable in `n * 1` or `n + 0`, which TVM gives back as it is.

    A guessed number stays in the expression, so that a fault that rests on it is only a warning.
    """
    kept = _beside_neutral(op, operands)
    return kept if kept and kept.op == "var" and not is_guessed(*operands) else None


def bare(value: Value) -> Value:
    """The value without any `* 1` or `+ 0`, guessed or not: for where a variable must be alone."""
    while isinstance(value, Symbol) and (kept := _beside_neutral(value.op, value.operands)):
        value = kept
    return value


def _beside_neutral(op: str, operands: Sequence[Value]) -> Symbol | None:
    if len(operands) != 2 or op not in _NEUTRAL:
        return None
    orders = (operands, operands[::-1]) if op in ("+", "*") else (operands,)
    for kept, other in orders:
        if isinstance(kept, Symbol) and as_int(other) == _NEUTRAL[op]:
            return kept
    return None


def difference(stop: Value, start: Value) -> int | None:
    """`stop - start` if that is a constant, as the extent of `A[b * 64 : (b + 1) * 64]` is."""
    high, low = linear(stop), linear(start)
    if high is None or low is None:
        return None
    gap = high.plus(low, -1)
    return None if gap.factors else gap.constant


def reached(value: Value) -> Bounds | None:
    """The least and greatest value that an index really takes, if its variables are independent."""
    form = linear(value)
    if form is None:
        return None
    low = high = form.constant
    for symbol, factor in form.factors.items():
        if symbol.op != "var" or symbol.bounds is None:
            return None
        ends = [factor * bound for bound in symbol.bounds]
        low, high = low + min(ends), high + max(ends)
    return low, high


def value_at(value: Value, point: Mapping[Symbol, int]) -> int | None:
    """An index or a condition at these values of its variables. None if that leaves it open."""
    if not isinstance(value, Symbol):
        return (
            int(value.value) if isinstance(value, Const) and isinstance(value.value, int) else None
        )
    if value in point or value.op not in _ARITHMETIC:
        return point.get(value)
    numbers = [value_at(operand, point) for operand in value.operands]
    if None in numbers:
        return None
    try:
        return int(_ARITHMETIC[value.op](*[0] * (value.op == "-" and len(numbers) == 1), *numbers))
    except (ArithmeticError, TypeError, ValueError):
        return None
