"""Finds iterations that really run, as witnesses of what an expression does."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from itertools import islice, product

from irlint_checks.evaluator.values import Value
from irlint_checks.tir.indices import linear
from irlint_checks.tvmscript.primfunc.expressions import Var
from irlint_checks.tvmscript.primfunc.nodes import Block, Branch, Guard, Loop, Node
from irlint_checks.tvmscript.primfunc.ranges import Resolver, value_at, variables

Point = dict[Value, int]
SIZES = (64, 15 << 20)
"""Stand-ins for a symbolic size. They are round, so that no loop is left with a tail."""
_MAX_CORNERS = 64


class Iterations:
    """The loops and conditions around a node."""

    def __init__(self, node: Node, resolve: Resolver, guards: Sequence[Guard] = ()) -> None:
        self._resolve = resolve
        self.loops = node.above(Loop)[::-1]
        around = [*guards, *(branch.guard for branch in node.above(Branch))]
        around += [Guard(b.predicate, True) for b in node.above(Block) if b.predicate]
        self._guards = [(resolve(guard.condition), guard.holds) for guard in around]

    def sizes(self, *values: Value) -> list[Var]:
        """The variables other than loops' that some resolved expressions depend on."""
        found = variables(values)
        for loop in reversed(self.loops):
            if loop.var in found:
                found += variables(map(self._resolve, (loop.start, loop.extent)))
        own = {loop.var for loop in self.loops}
        return [var for var in dict.fromkeys(found) if var not in own]

    @property
    def guard_sizes(self) -> list[Var]:
        return self.sizes(*(condition for condition, _ in self._guards))

    def corners(self, values: Sequence[Value], size: int) -> Iterator[Point]:
        """Iterations that run, with each variable of the values at one end of its range."""
        used = variables(values)
        moving = [loop.var for loop in self.loops if loop.var in used]
        for ends in islice(product((1.0, 0.0), repeat=len(moving)), _MAX_CORNERS):
            yield from self._completed({}, dict(zip(moving, ends, strict=True)), size)

    def reaching(self, index: Value, wanted: int, size: int) -> Iterator[Point]:
        """Iterations that run, in which a linear index has a certain value."""
        form = linear(index)
        ranges = (
            {v: v.bounds for v in form.factors if isinstance(v, Var) and v.bounds} if form else {}
        )
        if not form or len(ranges) != len(form.factors):
            return
        # Start from the least value, then take the longest strides first.
        fixed: Point = {v: bounds[form.factors[v] < 0] for v, bounds in ranges.items()}
        missing = wanted - form.constant - sum(form.factors[v] * fixed[v] for v in ranges)
        for var in sorted(ranges, key=lambda var: -abs(form.factors[var])):
            factor, (low, high) = form.factors[var], ranges[var]
            steps = max(0, min(missing // abs(factor), high - low))
            fixed[var] += steps if factor > 0 else -steps
            missing -= steps * abs(factor)
        if missing == 0:
            yield from self._completed(fixed, {}, size)

    def _completed(self, fixed: Point, ends: Mapping[Var, float], size: int) -> Iterator[Point]:
        for rest in (1.0, 0.0, 0.5):
            point = self._point(fixed, ends, rest, size)
            if point is not None and all(
                (value := value_at(condition, point)) is not None and bool(value) == holds
                for condition, holds in self._guards
            ):
                yield point

    def _point(
        self, fixed: Point, ends: Mapping[Var, float], rest: float, size: int
    ) -> Point | None:
        """None if a loop may not run, or does not reach its fixed value."""
        point: Point = {}
        for loop in self.loops:
            limits = [self._resolve(each) for each in (loop.start, loop.extent, loop.step) if each]
            point |= {var: size for var in variables(limits) if var not in point and not var.owner}
            start, extent, step = [*(value_at(each, point) for each in limits), 1][:3]
            if start is None or extent is None or step is None or extent <= 0 or step <= 0:
                return None
            taken = start + int(ends.get(loop.var, rest) * ((extent - 1) // step)) * step
            point[loop.var] = fixed.get(loop.var, taken)
            if point[loop.var] not in range(start, start + extent, step):
                return None
        conditions = (condition for condition, _ in self._guards)
        return {var: size for var in variables(conditions) if not var.owner} | point
