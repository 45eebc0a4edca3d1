"""A kernel as it would be if some of the literals that it was traced with were others."""

from __future__ import annotations

import copy
from collections.abc import Hashable, Mapping
from typing import Any, TypeVar

from irlint_checks.evaluator.containers import Slice
from irlint_checks.evaluator.operators import BINARY
from irlint_checks.evaluator.values import Const
from irlint_checks.tilelang.buffers import Buffer, Region
from irlint_checks.tilelang.facts import Kernel
from irlint_checks.tilelang.program import Block, Operation
from irlint_checks.tilelang.scalars import FOLDED, Expr

_T = TypeVar("_T")
_KEPT = {"names", "twins", "instance", "trail", "conditions"}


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
        if id(thing) not in self._made:
            self._made[id(thing)] = self._remake(thing)
        made: _T = self._made[id(thing)]
        return made

    def _remake(self, thing: Any) -> Any:
        if isinstance(thing, Const):
            return self._constant(thing)
        if type(thing) in (list, tuple, frozenset):
            return type(thing)(map(self.apply, thing))
        if type(thing) is dict:
            return {name: self.apply(value) for name, value in thing.items()}
        if isinstance(thing, Slice):
            return Slice(*map(self.apply, (thing.start, thing.stop, thing.step)))
        if not isinstance(thing, Kernel | Buffer | Region | Block | Operation | Expr):
            return thing
        result = self._made[id(thing)] = copy.copy(thing)
        if isinstance(result, Expr):
            result.bounds = None
            for name in ("operands", "meaning", "variables", "loads"):
                setattr(result, name, self.apply(getattr(thing, name)))
            return result
        if isinstance(result, Region):
            vars(result).pop("extents", None)
        for name, value in vars(result).items():
            if name not in _KEPT:
                setattr(result, name, {} if name == "derived" else self.apply(value))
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
