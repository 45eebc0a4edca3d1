"""Finds the code that TVM's simplifier removes, so that no later pass can object to it.

TVM drops a loop of no iterations, and an arm whose condition it proves false from the ranges of the
loops and the conditions around it. Its prover is not modelled. Instead a search looks for one
iteration that reaches the code, since what is reached cannot be removed. The search tries the ends
of each range and the neighbours of each constant. A condition that depends on memory may hold.
"""

from __future__ import annotations

import ast
import copy
from collections.abc import Iterator, Sequence
from itertools import islice

from irlint_checks.evaluator.values import Value, as_int
from irlint_checks.evaluator.values.provenance import parts_of
from irlint_checks.tvmscript.primfunc.expressions import Expr, Var
from irlint_checks.tvmscript.primfunc.iterations import SIZES, Iterations, Point
from irlint_checks.tvmscript.primfunc.nodes import Branch, Guard, Loop, Node
from irlint_checks.tvmscript.primfunc.ranges import Resolver, value_at, variables

_MAX_POINTS = 2000
_ENDS = 32
"""How many values are tried at each end of a loop's range."""


def mark_folded(root: Node) -> None:
    resolve = Resolver()
    for node in root.walk():
        if isinstance(node, Loop) and not node.step:
            node.is_folded = (count := resolve.number(node.extent)) is not None and count <= 0
        elif isinstance(node, Branch):
            node.is_folded = _is_tautology(node.guard) is False or not _is_reached(node, resolve)


def without_folded(node: Node) -> Node:
    """The tree itself, or a copy of what is left of it."""
    if not any(each.is_folded for each in node.walk()):
        return node
    return _pruned(node)


def _pruned(node: Node) -> Node:
    twin = copy.copy(node)
    twin.body = []
    for child in node.body:
        if not child.is_folded:
            twin.add(_pruned(child))
    return twin


def _is_tautology(guard: Guard) -> bool | None:
    """For a value that is compared with itself, whether the guard holds."""
    node = guard.condition.site.node if isinstance(guard.condition, Expr) else None
    match node:
        case ast.Compare(left=left, ops=[op], comparators=[right]):
            if ast.dump(left) == ast.dump(right) and isinstance(op, (ast.Lt, ast.Gt)):
                return not guard.holds
    return None


def _is_reached(branch: Branch, resolve: Resolver) -> bool:
    guards = [(resolve(b.guard.condition), b.guard.holds) for b in (branch, *branch.above(Branch))]
    conditions = [condition for condition, _ in guards]
    iterations = Iterations(branch, resolve)
    used = set(variables(conditions))
    for loop in reversed(iterations.loops):
        if loop.var in used:
            used.update(variables(map(resolve, (loop.start, loop.extent))))
    order = [*iterations.sizes(*conditions), *(e.var for e in iterations.loops if e.var in used)]
    numbers = (as_int(part) for part in parts_of(*conditions))
    near = sorted({n + step for n in numbers if n is not None for step in (-1, 0, 1)})
    points = list(islice(_points(order, {}, near, resolve), _MAX_POINTS))
    return len(points) == _MAX_POINTS or any(
        all(_may_be(condition, holds, point) for condition, holds in guards) for point in points
    )


def _may_be(condition: Value, holds: bool, point: Point) -> bool:
    value = value_at(condition, point)
    return value is None or bool(value) == holds


def _points(
    order: Sequence[Var], point: Point, near: Sequence[int], resolve: Resolver
) -> Iterator[Point]:
    if not order:
        yield point
        return
    var, tried = order[0], [0, 1, 2, *SIZES, *near]
    if loop := var.owner:
        start, extent = (value_at(resolve(each), point) for each in (loop.start, loop.extent))
        if start is not None and extent is not None:
            values = range(start, start + extent)
            tried = [*values[:_ENDS], *values[-_ENDS:], *(n for n in near if n in values)]
    for value in dict.fromkeys(tried):
        yield from _points(order[1:], point | {var: value}, near, resolve)
