"""Grows the tree of a PrimFunc as its statements run."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import TypeVar

from irlint_checks.core.facts import Fact
from irlint_checks.evaluator.site import Site
from irlint_checks.evaluator.values import UNKNOWN, Const, Value
from irlint_checks.evaluator.values.containers import Slice
from irlint_checks.tvmscript.parsing import parser_at
from irlint_checks.tvmscript.primfunc.buffers import Load, Region, TirBuffer, extent_of
from irlint_checks.tvmscript.primfunc.expressions import (
    Axis,
    Expr,
    Local,
    Var,
    dtype_of,
    parts,
    record,
)
from irlint_checks.tvmscript.primfunc.nodes import Access, Guard, Loop, Node, PrimFunc, Statement
from irlint_checks.tvmscript.refusals import INDEX_COUNT

_N = TypeVar("_N", bound=Node)
_CHOICES = ("if_then_else", "Select")


@dataclass(kw_only=True, eq=False)
class VectorStore(Fact):
    """A store whose two sides have different numbers of lanes."""

    buffer: TirBuffer
    lanes: int
    value_lanes: int
    site: Site


class Builder:
    def __init__(self, function: PrimFunc) -> None:
        self.function = function
        self.node = function.root
        """Where the next statement goes."""

    @property
    def is_on_device(self) -> bool:
        loops = (each for each in (self.node, *self.node.ancestors()) if isinstance(each, Loop))
        return bool(self.function.entries) or any(loop.is_launched for loop in loops)

    def enter(self, node: _N) -> _N:
        """Opens a node until the end of the present scope."""
        self.node = self.node.add(node)
        return node

    @contextmanager
    def scope(self) -> Iterator[None]:
        outer = self.node
        try:
            yield
        finally:
            self.node = outer

    def declare(self, buffer: TirBuffer) -> TirBuffer:
        buffer.function, buffer.owner = self.function, self.node
        self.function.buffers.append(buffer)
        self.consume(self.node, buffer.shape or (), buffer.site)
        return buffer

    def evaluate(self, values: Iterable[Value], site: Site) -> Statement:
        statement = self.node.add(Statement(site))
        self.consume(statement, values, site)
        return statement

    def store(
        self, buffer: TirBuffer, indices: Sequence[Value] | None, value: Value, site: Site
    ) -> None:
        if indices is not None and buffer.shape is not None and len(indices) != len(buffer.shape):
            INDEX_COUNT.note(site, buffer.miscount(indices))
            indices = None
        lanes = _lanes(buffer, indices)
        if isinstance(value, Region):
            value.used_as_value(lanes=lanes)
        elif isinstance(value, TirBuffer):
            INDEX_COUNT.note(site, f"{value.label} is a whole buffer, and needs indices")
        elif dtype := dtype_of(value):
            if lanes and lanes != dtype.lanes:
                trail = site.evaluator.trail
                site.evaluator.emit(
                    VectorStore(
                        trail=trail, buffer=buffer, lanes=lanes, value_lanes=dtype.lanes, site=site
                    )
                )
            if not isinstance(value, Expr):
                record("store", (value,), site, buffer.dtype)
        known = (UNKNOWN,) * len(buffer.shape or "?") if indices is None else indices
        statement = self.evaluate((value, *known), site)
        statement.stored = value
        statement.chooses = any(part.op == "if_then_else" for part in parts(value))
        statement.accesses.append(Access(buffer, known, site, is_write=True))

    def consume(self, node: Node, values: Iterable[Value], site: Site) -> None:
        """Notes the loads and variables in the expressions of a node."""
        seen: set[tuple[int, tuple[int, ...]]] = set()
        pending: list[tuple[Value, Site, tuple[Guard, ...]]]
        pending = [(value, site, ()) for value in reversed(list(values))]
        while pending:
            value, around, guards = pending.pop()
            if isinstance(value, Slice):
                pending += [(bound, around, guards) for bound in (value.stop, value.start)]
            elif isinstance(value, (Var, Local)):
                node.uses.append((value, around))
            elif isinstance(value, Expr) and not isinstance(value, Axis):
                if (key := (id(value), tuple(map(id, guards)))) in seen or _is_zero(value):
                    continue
                seen.add(key)
                if isinstance(value, Load):
                    node.accesses.append(
                        Access(value.buffer, value.operands, value.site, False, guards)
                    )
                own = reversed(list(zip(value.operands, _guards_in(value), strict=True)))
                pending += [(operand, value.site, guards + more) for operand, more in own]
        site.evaluator.spend(len(seen) // 16)


def current_builder(site: Site) -> Builder | None:
    """That of the PrimFunc that is being parsed."""
    builder: Builder | None = parser_at(site).builder
    return builder


def _is_zero(value: Expr) -> bool:
    """TVM writes 0 for it, and so never reads its operands."""
    constants = [each.value for each in value.operands if isinstance(each, Const)]
    if value.op == "%":
        return isinstance(value.operands[-1], Const) and constants[-1] == 1
    return value.op == "*" and 0 in constants


def _guards_in(value: Expr) -> list[tuple[Guard, ...]]:
    """For each operand, the conditions under which its value matters."""
    if value.op in _CHOICES:
        return [(), (Guard(value.operands[0], True),), (Guard(value.operands[0], False),)]
    if value.op in ("and", "or"):
        return [(), (Guard(value.operands[0], value.op == "and"),)]
    return [()] * len(value.operands)


def _lanes(buffer: TirBuffer, indices: Sequence[Value] | None) -> int | None:
    """How many values one store takes."""
    if indices is None or not buffer.dtype or buffer.shape is None:
        return None
    if not indices:
        return buffer.dtype.lanes
    dtype = dtype_of(indices[-1])
    taken = dtype.lanes if dtype else extent_of(indices[-1], buffer.shape[-1])
    return taken and taken * buffer.dtype.lanes
