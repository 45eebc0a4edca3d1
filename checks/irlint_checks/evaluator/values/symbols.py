"""Values that exist only when the compiled program runs, with what is known of their range."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from irlint_checks.evaluator.values import Const, Unknown, Value, as_int

if TYPE_CHECKING:
    from irlint_checks.evaluator.site import Site

Bounds = tuple[int, int]
"""The least and the greatest value, both included."""
ORDERINGS = ("<", "<=", ">", ">=")


class Symbol(Value):
    """A variable (`op` is `"var"`), or an operation on further symbols and constants.

    `bounds` hold every value that it takes, but an operation need not reach them. `meaning` is
    the DSL's own: the loop of a variable, or the buffer of a load.
    """

    __slots__ = ("bounds", "meaning", "op", "operands", "site")

    def __init__(
        self,
        op: str,
        site: Site,
        operands: Sequence[Value] = (),
        bounds: Bounds | None = None,
        meaning: object = None,
    ) -> None:
        self.op = op
        self.site = site
        self.operands = operands
        self.bounds = bounds
        self.meaning = meaning

    def operate(self, op: str, operands: Sequence[Value], site: Site) -> Value | None:
        if all(isinstance(operand, (Symbol, Const, Unknown)) for operand in operands):
            return Symbol(op, site, operands, bounds_after(op, operands))
        return None

    def __repr__(self) -> str:
        return f"Symbol({self.op}, {self.bounds})"


def bounds_of(value: Value) -> Bounds | None:
    if isinstance(value, Symbol):
        return value.bounds
    number = as_int(value)
    return None if number is None else (number, number)


def bounds_after(op: str, operands: Sequence[Value]) -> Bounds | None:
    match op, [bounds_of(operand) for operand in operands]:
        case "-", [(low, high)]:
            return -high, -low
        case "+", [(a, b), (c, d)]:
            return a + c, b + d
        case "-", [(a, b), (c, d)]:
            return a - d, b - c
        case "*", [(a, b), (c, d)] if max(map(abs, (a, b, c, d))) < 1 << 64:
            products = (a * c, a * d, b * c, b * d)
            return min(products), max(products)
        case "//", [(a, b), (c, d)] if c > 0:
            quotients = (a // c, a // d, b // c, b // d)
            return min(quotients), max(quotients)
        case "%", [(a, b), (c, _)] if 0 <= a <= b < c:
            return a, b
        case "%", [_, (c, d)] if c > 0:
            return 0, d - 1
    return None
