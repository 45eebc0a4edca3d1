"""A kernel as it would be if some of the literals that it was traced with were others."""

from __future__ import annotations

from collections.abc import Hashable, Mapping
from typing import Any, TypeVar

from irlint_checks.evaluator.syntax.operators import BINARY
from irlint_checks.evaluator.values import Const
from irlint_checks.evaluator.values.containers import Slice
from irlint_checks.tilelang.ir.buffers import Buffer, Region
from irlint_checks.tilelang.ir.kernel import Kernel
from irlint_checks.tilelang.ir.program import Block, Operation
from irlint_checks.tilelang.ir.scalars import FOLDED, Expr

_T = TypeVar("_T")
_KEPT = {"names", "twins", "instance", "trail", "conditions"}
_REMADE = (Const, Expr, Operation, Block, Buffer, Region, Slice, Kernel)
_CONTAINERS: set[type] = {list, tuple, frozenset, dict}


class Uneven(Exception):
    """A size that divided another evenly would no longer, so that part of the work is left out."""


def slot(literal: Const) -> Hashable:
    """What the copies of a literal have in common. A default has no place in the text."""
    return literal.site or literal


class Retuning:
    """Only arithmetic is redone, not control flow, so what comes of it has to be verified."""

    def __init__(self, changes: Mapping[Hashable, object]) -> None:
        self._changes = changes
        self._made: dict[int, Any] = {}

    def apply(self, thing: _T) -> _T:
        if not isinstance(thing, _REMADE) and type(thing) not in _CONTAINERS:
            return thing
        if id(thing) not in self._made:
            self._made[id(thing)] = self._remake(thing)
        made: _T = self._made[id(thing)]
        return made

    def _remake(self, thing: Any) -> Any:
        if isinstance(thing, Const):
            return self._constant(thing)
        if type(thing) is dict:
            return {name: self.apply(value) for name, value in thing.items()}
        if type(thing) in _CONTAINERS:
            return type(thing)(map(self.apply, thing))
        if isinstance(thing, Slice):
            return Slice(*map(self.apply, (thing.start, thing.stop, thing.step)))
        if isinstance(thing, Expr):
            return self._expression(thing)
        result = self._made[id(thing)] = object.__new__(type(thing))
        for name, value in vars(thing).items():
            if name == "derived":
                result.derived = {}
            elif name != "extents" or not isinstance(thing, Region):
                setattr(result, name, value if name in _KEPT else self.apply(value))
        return result

    def _expression(self, expression: Expr) -> Expr:
        """Its bounds are not worked out again."""
        result = Expr(expression.op, expression.site, dtype=expression.dtype)
        self._made[id(expression)], result.vague = result, expression.vague
        for name in ("operands", "meaning", "variables", "loads"):
            setattr(result, name, self.apply(getattr(expression, name)))
        return result

    def _constant(self, constant: Const) -> Const:
        if slot(constant) in self._changes:
            return Const(self._changes[slot(constant)], constant.site)
        compute = BINARY.get(constant.op) or FOLDED.get(constant.op)
        operands = [self.apply(operand) for operand in constant.operands]
        if not compute or len(operands) != 2 or tuple(operands) == constant.operands:
            return constant
        old, new = [o.value for o in constant.operands], [o.value for o in operands]
        if not all(type(number) is int for number in new) or constant.op in ("**", "/"):
            return constant
        divides = constant.op in ("//", "%", "ceildiv")
        if divides and (
            new[1] <= 0 or (constant.op == "//" and new[0] % new[1] > old[0] % old[1] == 0)
        ):
            raise Uneven
        return Const.computed(compute(*new), operands, constant.op)
