"""The primitives that change loops."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from itertools import pairwise

from irlint_checks.core.finding import Fix
from irlint_checks.core.wording import by
from irlint_checks.evaluator.site import Call, Site
from irlint_checks.evaluator.values import UNKNOWN, Const, Value, as_int, as_ints, as_str
from irlint_checks.evaluator.values.containers import List, Tuple
from irlint_checks.tvmscript.edits import offer
from irlint_checks.tvmscript.primfunc.expressions import Expr
from irlint_checks.tvmscript.primfunc.nodes import Loop, Node
from irlint_checks.tvmscript.refusals import LOOP_STRUCTURE, REDUCTION_LOOP, SPLIT_FACTORS
from irlint_checks.tvmscript.relax.types import combined
from irlint_checks.tvmscript.schedule.nest import (
    Nest,
    Unmodelled,
    blocks_under,
    decompose_hint,
    irregularity,
    label,
    loops_of,
    nested,
    new_loop,
)
from irlint_checks.tvmscript.schedule.reducers import check_reducer


def factors_of(call: Call) -> Sequence[Value] | None:
    """Those of a `split`, whatever loop it is given."""
    given, site = call.require(1, "factors"), call.site_of(1, "factors")
    if as_int(given) is not None:
        edits = [] if site is call.site else [site.replaced_by(f"[None, {site.text}]")]
        message = f"the factors must be a list, such as `[None, {as_int(given)}]`"
        raise SPLIT_FACTORS.error(
            site, message, fixes=offer("Put it in a list", lambda: edits, suits=site)
        )
    factors = given.items() if isinstance(given, (Tuple, List)) else None
    if sum(bool(factor.is_none()) for factor in factors or ()) > 1:
        raise SPLIT_FACTORS.error(site, "only one factor can be `None`")
    for factor in factors or ():
        number = factor.value if isinstance(factor, Const) else None
        if isinstance(number, float) or (isinstance(number, int) and number <= 0):
            hint = "; write `None` for one to be inferred" if number == -1 else ""
            message = f"factor {number} is not a positive integer{hint}"
            raise SPLIT_FACTORS.error(site, message, factor)
    return factors


def split(nest: Nest, loop: Loop, factors: Sequence[Value], call: Call) -> list[Loop]:
    site = call.site
    _need_plain(loop, "split", site)
    given = [factor for factor in factors if not factor.is_none()]
    whole, numbers = as_int(loop.extent), as_ints(given)
    inferred: Value = UNKNOWN
    if whole is not None and numbers is not None:
        product = math.prod(numbers)
        if len(given) == len(factors) and product < whole:
            message = f"factors {by(numbers)} cover {product} of the loop's {whole} iterations"
            raise SPLIT_FACTORS.error(
                call.site_of(1, "factors"), message, *given, fixes=lambda: _leave_open(call)
            )
        inferred = Const.computed(-(-whole // product), (loop.extent, *given))
    loops = [new_loop(site, inferred if factor.is_none() else factor) for factor in factors]
    if not loops:
        raise Unmodelled
    index: Value = loops[0].var
    for inner in loops[1:]:
        index = Expr("+", site, (Expr("*", site, (index, inner.extent)), inner.var))
    nest.replaced[loop.var] = index
    if whole is None or math.prod(as_ints(each.extent for each in loops) or (0,)) != whole:
        for block in blocks_under(loop):
            block.predicate = UNKNOWN  # it guards the tail
    nest.substitute(loop, nested(loops, loop.body), site)
    return loops


def _leave_open(call: Call) -> Iterator[Fix]:
    site = call.site_of(1, "factors")
    for node in getattr(site.node, "elts", ())[:1]:
        yield Fix("Let TVM infer the first factor", True, (site.at(node).replaced_by("None"),))


def fuse(nest: Nest, loops: Sequence[Loop], site: Site) -> Loop:
    for loop in loops:
        _need_plain(loop, "fused", site)
    for position, (outer, inner) in enumerate(pairwise(loops), 1):
        if loops_of(inner)[-1:] != [outer]:
            message = f"loop {position + 1} is not directly inside loop {position}, as `fuse` needs"
            raise LOOP_STRUCTURE.error(site, message)
        if len(outer.body) > 1:
            message = (
                f"loop {position} holds more than loop {position + 1}, so they cannot be fused"
            )
            raise LOOP_STRUCTURE.error(site, message)
    extent = loops[0].extent
    for loop in loops[1:]:
        extent = combined("*", extent, loop.extent)
    fused = new_loop(site, extent)
    rest: Value = fused.var
    for loop in reversed(loops[1:]):
        nest.replaced[loop.var] = Expr("%", site, (rest, loop.extent))
        rest = Expr("//", site, (rest, loop.extent))
        nest.gone[loop] = site
    nest.replaced[loops[0].var] = rest
    nest.substitute(loops[0], nested([fused], loops[-1].body), site)
    return fused


def add_unit_loop(node: Node, site: Site) -> Loop:
    parent, loop = node.parent, new_loop(site, Const(1))
    assert parent is not None
    position = parent.body.index(node)
    del parent.body[position]
    parent.add(nested([loop], [node]), position)
    return loop


def _need_plain(loop: Loop, verb: str, site: Site) -> None:
    if loop.kind == "thread_binding" or loop.annotated:
        state = "has an annotation" if loop.annotated else "is bound to a thread"
        raise LOOP_STRUCTURE.error(site, f"a loop that {state} can no longer be {verb}")
    if as_int(loop.start) != 0 or loop.step:
        raise Unmodelled


def reorder(nest: Nest, loops: Sequence[Loop], site: Site) -> None:
    if len(set(loops)) < len(loops):
        raise LOOP_STRUCTURE.error(site, "one loop is given twice")
    if len(loops) < 2:
        return
    bottom = max(loops, key=lambda loop: len(loops_of(loop)))
    chain = [*loops_of(bottom), bottom]
    if not set(loops) <= set(chain):
        raise LOOP_STRUCTURE.error(site, "these loops are not of one nest, so they have no order")
    chain = chain[min(map(chain.index, loops)) :]
    if any(len(loop.body) > 1 for loop in chain[:-1]):
        raise LOOP_STRUCTURE.error(
            site, "something else stands between these loops, so they cannot move"
        )
    if any(outer.body != [inner] for outer, inner in pairwise(chain)):
        raise Unmodelled
    wanted, top, body = iter(loops), chain[0], bottom.body
    parent = top.parent
    assert parent is not None
    position = parent.body.index(top)
    del parent.body[position]
    parent.add(nested([next(wanted) if loop in loops else loop for loop in chain], body), position)


def mark(nest: Nest, loop: Loop, primitive: str, thread: Value | None, site: Site) -> None:
    """`parallel`, `vectorize`, `unroll` and `bind`."""
    tag = as_str(thread)
    if primitive != "unroll" and (thread is None or tag is not None):
        verb = (
            f"bound to `{tag}`" if tag else "vectorized" if primitive == "vectorize" else "parallel"
        )
        _need_independent(nest, loop, verb, (tag or "").startswith("threadIdx."), site)
    kinds = {"vectorize": "vectorized", "bind": "thread_binding"}
    loop.kind, loop.thread, loop.site = kinds.get(primitive, primitive), thread, site


def _need_independent(nest: Nest, loop: Loop, verb: str, may_reduce: bool, site: Site) -> None:
    for block in blocks_under(loop):
        if reason := irregularity(block):
            message = f"{reason}, so no loop around it can be {verb}"
            raise REDUCTION_LOOP.error(site, message + decompose_hint(block))
        reducing = [axis for axis in block.axes if axis.kind == "reduce"]
        if any(nest.feeds(loop, axis) for axis in reducing):
            if may_reduce:
                check_reducer(block, "across threads", site)
                continue
            message = f"this loop runs the reduction of {label(block)}, so it cannot be {verb}"
            raise REDUCTION_LOOP.error(site, message)
