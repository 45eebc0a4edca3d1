"""The part of a buffer that accesses cover while some loops run."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from typing import NamedTuple

from irlint_checks.evaluator.site import Site
from irlint_checks.evaluator.values import Const, Value
from irlint_checks.evaluator.values.containers import Slice
from irlint_checks.tir.indices import Linear
from irlint_checks.tvmscript.primfunc.expressions import Expr, Var
from irlint_checks.tvmscript.primfunc.nodes import ZERO, Access, Loop, Node
from irlint_checks.tvmscript.primfunc.ranges import Resolver, variables


class Span(NamedTuple):
    """From `start`, which depends only on loops further out, so many elements."""

    start: Linear
    length: int


def running(node: Node, outer: Node, scope: str | None) -> set[Var]:
    """The loops whose iterations share one copy of a buffer that lives under `outer`."""
    around = [node, *node.ancestors()]
    inner = around[: around.index(outer)] if outer in around else around
    tags = ("threadIdx", "vthread") if (scope or "").startswith("shared") else ()
    return {
        loop.var
        for loop in around
        if isinstance(loop, Loop) and (loop in inner or loop.tag.startswith(tags))
    }


def spans(access: Access, moving: Collection[Var], resolve: Resolver) -> list[Span | None]:
    shape = access.buffer.shape or ()
    indices = [
        *access.indices,
        *[Slice(ZERO, extent, ZERO) for extent in shape[len(access.indices) :]],
    ]
    return [
        _span(index, extent, moving, resolve) for index, extent in zip(indices, shape, strict=False)
    ]


def _span(index: Value, whole: Value, moving: Collection[Var], resolve: Resolver) -> Span | None:
    if isinstance(index, Slice):
        start = ZERO if index.start.is_none() else index.start
        low, high = (
            resolve.linear(start),
            resolve.linear(whole if index.stop.is_none() else index.stop),
        )
        first, width = _span(start, whole, moving, resolve), low and high and high.plus(low, -1)
        if first is None or width is None or width.factors:
            return None
        return Span(first.start, first.length + width.constant - 1)
    form = resolve.linear(index)
    if form is None:
        return None
    fixed, low_end, length = {}, form.constant, 1
    for symbol, factor in form.factors.items():
        moves = [var in moving for var in variables((symbol,))]
        if not any(moves):
            fixed[symbol] = factor
        elif all(moves) and symbol.bounds:
            low_end += min(factor * bound for bound in symbol.bounds)
            length += abs(factor) * (symbol.bounds[1] - symbol.bounds[0])
        else:
            return None
    return Span(Linear(fixed, low_end), length)


def union(options: Sequence[Span | None]) -> Span | None:
    known = [span for span in options if span]
    if not known or len(known) < len(options):
        return None
    factors = known[0].start.factors
    if any(span.start.factors != factors for span in known):
        return None
    low = min(span.start.constant for span in known)
    return Span(
        Linear(factors, low), max(span.start.constant + span.length for span in known) - low
    )


def expression(form: Linear, site: Site) -> Value:
    total: Value = Const(form.constant)
    for symbol, factor in form.factors.items():
        total = Expr("+", site, (total, Expr("*", site, (symbol, Const(factor)))))
    return total


def common_ancestor(nodes: Sequence[Node]) -> Node:
    """The innermost node that is or holds all of them."""
    first, *others = ([node, *node.ancestors()] for node in nodes)
    around = [set(each) for each in others]
    return next(node for node in first if all(node in each for each in around))
