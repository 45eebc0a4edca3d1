"""`rfactor`, which makes two reductions of one."""

from __future__ import annotations

from collections.abc import Sequence

from irlint_checks.core.wording import counted
from irlint_checks.evaluator.site import Call, Site
from irlint_checks.evaluator.values import Value, as_int
from irlint_checks.tvmscript.primfunc.buffers import TirBuffer
from irlint_checks.tvmscript.primfunc.expressions import Axis, parts
from irlint_checks.tvmscript.primfunc.nodes import Access, Block, Loop
from irlint_checks.tvmscript.refusals import REDUCTION_LOOP
from irlint_checks.tvmscript.schedule.nest import (
    Nest,
    Unmodelled,
    blocks_under,
    fill,
    label,
    loops_of,
    nested,
    new_loop,
    reads_of,
    substituted,
    writes_of,
)
from irlint_checks.tvmscript.schedule.reducers import check_reducer
from irlint_checks.tvmscript.schedule.stages import need_reduction


def rfactor(nest: Nest, loop: Loop, call: Call) -> Block:
    site, blocks = call.site, blocks_under(loop)
    if len(blocks) != 1:
        message = f"`rfactor` needs one block under the loop, and there are {len(blocks)}"
        raise REDUCTION_LOOP.error(site, message)
    block = blocks[0]
    need_reduction(block, site)
    if loop.kind != "serial":
        raise REDUCTION_LOOP.error(site, "`rfactor` needs a serial loop: call it first")
    chain = loops_of(block)
    kinds = {each: _kinds_fed(nest, each, block) for each in chain}
    if "spatial" in kinds[loop]:
        message = f"this loop runs a spatial axis of {label(block)}, so it cannot be factored out"
        raise REDUCTION_LOOP.error(site, message)
    if blocks_under(chain[0])[0] is not block:
        message = f"another block comes before {label(block)} in its loops: call `rfactor` first"
        raise REDUCTION_LOOP.error(site, message)
    check_reducer(block, "in parts", site)
    stores = {access.buffer: access for access in writes_of(block)}
    if len(stores) != 1 or block not in nest.stages():
        raise Unmodelled
    (store,) = stores.values()
    position = _position(store, call)
    is_perfect = all(len(each.body) == 1 for each in chain)
    if not is_perfect or any(len(fed) != 1 for fed in kinds.values()) or block.predicate:
        raise Unmodelled
    reducing = [each for each in chain if "reduce" in kinds[each]]
    return _factor(nest, block, loop, reducing, store, position, site)


def _kinds_fed(nest: Nest, loop: Loop, block: Block) -> set[str]:
    return {axis.kind for axis in block.axes if nest.feeds(loop, axis)}


def _position(store: Access, call: Call) -> int:
    given, rank = call.require(1, "factor_axis"), len(store.indices)
    if (position := as_int(given)) is None:
        raise Unmodelled
    if not -rank - 1 <= position <= rank:
        has = f"{store.buffer.label} has {counted(rank, 'dimension')}"
        message = f"{has}, so `factor_axis` must be from {-rank - 1} to {rank}"
        raise REDUCTION_LOOP.error(call.site_of(1, "factor_axis"), message, given)
    return position % (rank + 1)


def _factor(
    nest: Nest,
    block: Block,
    loop: Loop,
    reducing: Sequence[Loop],
    store: Access,
    position: int,
    site: Site,
) -> Block:
    """Adds the block of partial results, and leaves the old one to sum them up."""
    chain, resolve, output = loops_of(block), nest.resolver(), store.buffer
    twins = {each: new_loop(each.site, each.extent) for each in chain}
    for old, twin in twins.items():
        twin.kind, twin.thread, twin.annotated = old.kind, old.thread, old.annotated
    moved: dict[Value, Value] = {old.var: twin.var for old, twin in twins.items()}
    factored = Axis(site, "spatial", loop.extent, twins[loop].var)
    inner: dict[Value, Value] = {
        old.var: factored if old is loop else Axis(site, "reduce", old.extent, twins[old].var)
        for old in reducing
    }
    axes, meanings = [factored], dict[Value, Value]()
    for axis in block.axes:
        if axis.kind == "reduce" and nest.feeds(loop, axis):
            meanings[axis] = substituted(resolve(axis), inner)
            axes += [each for each in _axes_in(meanings[axis]) if each not in axes]
        else:
            axes.append(Axis(site, axis.kind, axis.extent, substituted(resolve(axis), moved)))
            meanings[axis] = axes[-1]

    shape = _inserted(output.shape or (), position, loop.extent)
    partial = TirBuffer(site, shape, output.dtype, output.scope, "sblock_alloc_buffer")
    partial.name = f"{output.name}.rf"
    indices = _inserted([substituted(each, meanings) for each in store.indices], position, factored)
    loads = [
        access._replace(indices=[substituted(each, meanings) for each in access.indices], guards=())
        for access in reads_of(block)
    ]
    stage = Block(site, block.name and f"{block.name}_rf", axes)
    fill(stage, Access(partial, indices, site, True), loads)
    top = chain[0]
    assert top.parent is not None
    top.parent.add(nested(list(twins.values()), [stage]), top.parent.body.index(top))

    summed = Axis(site, "reduce", loop.extent, loop.var)
    block.axes = [summed, *(axis for axis in block.axes if axis.kind != "reduce")]
    fill(block, store, [Access(partial, _inserted(store.indices, position, summed), site)])
    for each in reducing:
        if each is not loop:
            nest.substitute(each, each.body[0], site)
    return stage


def _inserted(values: Sequence[Value], position: int, value: Value) -> list[Value]:
    return [*values[:position], value, *values[position:]]


def _axes_in(value: Value) -> list[Axis]:
    return [each for each in parts(value) if isinstance(each, Axis)]
