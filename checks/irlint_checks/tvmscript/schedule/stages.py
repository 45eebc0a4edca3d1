"""The primitives that add a block, or change where a buffer lives."""

from __future__ import annotations

from collections.abc import Sequence

from irlint_checks.core.wording import counted, listing
from irlint_checks.evaluator.site import Site
from irlint_checks.evaluator.values import UNKNOWN, Const, Value, as_int, as_str
from irlint_checks.tvmscript.primfunc.buffers import TirBuffer
from irlint_checks.tvmscript.primfunc.expressions import Axis, Expr
from irlint_checks.tvmscript.primfunc.nodes import Access, Block, Init, Loop, Node, Statement
from irlint_checks.tvmscript.primfunc.ranges import Resolver
from irlint_checks.tvmscript.primfunc.regions import (
    common_ancestor,
    expression,
    running,
    spans,
    union,
)
from irlint_checks.tvmscript.refusals import BLOCK_MOVE, MISSING_BLOCK, REDUCTION_LOOP
from irlint_checks.tvmscript.schedule.nest import (
    Nest,
    Unmodelled,
    blocks_under,
    buffers_of,
    irregularity,
    label,
    loops_of,
    nested,
    new_loop,
    rewrite,
    writes_of,
)


def buffer_at(nest: Nest, block: Block, index: Value, site: Site, *, written: bool) -> TirBuffer:
    """The buffer that a primitive names by its position among a block's regions."""
    nest.stages()
    buffers = buffers_of(block, written=written)
    position = as_int(index)
    named = next((each for each in buffers if each.name == as_str(index)), None)
    if position is None:
        if named is None:
            raise Unmodelled
        return named
    if position not in range(len(buffers)):
        names = f" ({listing(each.label for each in buffers)})" if buffers else ""
        regions = counted(len(buffers), "buffer")
        has = f"{label(block)} {'writes' if written else 'reads'} {regions}{names}"
        message = f"{has}, so index {position} is out of range"
        raise MISSING_BLOCK.error(site, message, index)
    return buffers[position]


def cache_read(nest: Nest, block: Block, source: TirBuffer, scope: Value, site: Site) -> Block:
    cache = _cache_of(source, scope, site)
    nest.need_one_writer(source, "it cannot be cached", site)
    readers, writers = nest.readers(source), nest.writers(source)
    if set(readers) & set(writers):
        raise Unmodelled
    stage = _copying(nest, source, cache, writers, readers, site)
    stage.name = f"{source.name}_{cache.scope}"
    _redirect(readers, source, cache)
    return stage


def cache_write(nest: Nest, block: Block, output: TirBuffer, scope: Value, site: Site) -> Block:
    cache = _cache_of(output, scope, site)
    nest.need_one_writer(output, "it cannot be cached", site)
    readers = [each for each in nest.readers(output) if each is not block]
    _redirect([block], output, cache)
    stage = _copying(nest, cache, output, [block], readers, site)
    stage.name = f"{output.name}_{cache.scope}"
    return stage


def set_scope(nest: Nest, buffer: TirBuffer, scope: Value, site: Site) -> None:
    if as_str(scope) == buffer.scope:
        return
    if buffer.origin == "parameter" and as_str(scope):
        raise BLOCK_MOVE.error(
            site, f"{buffer.label} is a parameter, so its scope is fixed: use `cache_write`"
        )
    moved = _cache_of(buffer, scope, site)
    _redirect(nest.stages(), buffer, moved)


def _cache_of(buffer: TirBuffer, scope: Value, site: Site) -> TirBuffer:
    if (name := as_str(scope)) is None or buffer.shape is None:
        raise Unmodelled
    cache = TirBuffer(site, buffer.shape, buffer.dtype, name, "sblock_alloc_buffer")
    cache.name, cache.scope_value = f"{buffer.name}_{name.replace('.', '_')}", scope
    return cache


def _redirect(blocks: Sequence[Block], old: TirBuffer, new: TirBuffer) -> None:
    for block in blocks:
        rewrite(block, lambda a: (a._replace(buffer=new) if a.buffer is old else a,))


def _copying(
    nest: Nest,
    source: TirBuffer,
    target: TirBuffer,
    writers: Sequence[Block],
    readers: Sequence[Block],
    site: Site,
) -> Block:
    """Adds a block that copies what the writer makes, right after it, or all of an input."""
    top = nest.root.body[0] if len(nest.stages()) < len(nest.blocks) else nest.root
    home = common_ancestor([*writers, *readers]) if writers and readers else top
    if writers and any(common_ancestor([*writers, each]) is not home for each in readers):
        raise Unmodelled  # a reader under the writer's loops draws the copy in
    extents: Sequence[Value] = source.shape or ()
    starts: Sequence[Value] = [Const(0)] * len(extents)
    position = 0
    if writers:
        position = 1 + next(i for i, node in enumerate(home.body) if writers[0] in node.walk())
        starts, extents = _written(nest, writers[0], source, home)
    loops = [new_loop(site, extent) for extent in extents]
    axes = [
        Axis(site, "spatial", whole, Expr("+", site, (start, loop.var)))
        for whole, start, loop in zip(source.shape or (), starts, loops, strict=True)
    ]
    block = Block(site, None, axes)
    block.add(
        Statement(site, accesses=[Access(source, axes, site), Access(target, axes, site, True)])
    )
    home.add(nested(loops, [block]), position)
    return block


def _written(
    nest: Nest, writer: Block, buffer: TirBuffer, home: Node
) -> tuple[Sequence[Value], Sequence[Value]]:
    """The starts and extents of what a block writes in one iteration of a loop."""
    shape, moving, resolve = buffer.shape or (), running(writer, home, None), nest.resolver()
    regions = [spans(a, moving, resolve) for a in writes_of(writer) if a.buffer is buffer]
    found = [span for options in zip(*regions, strict=True) if (span := union(options))]
    # Under threads, or where a region overshoots, TVM's own answer is another.
    is_threaded = any(getattr(node, "thread", None) for node in (home, *home.ancestors()))
    fits = all(
        span.length <= (as_int(whole) or 0) for span, whole in zip(found, shape, strict=False)
    )
    if len(found) != len(shape) or writer.below(Loop) or is_threaded or not fits:
        return [UNKNOWN] * len(shape), [UNKNOWN] * len(shape)
    return [expression(span.start, writer.site) for span in found], [
        Const(span.length) for span in found
    ]


def blockize(nest: Nest, loop: Loop, site: Site) -> Block:
    """Puts a block around a loop. After `tensorize`, the old body stands for the intrinsic's."""
    match blocks_under(loop):
        case [inner] if not inner.has_init and len(inner.below(Block)) == 1 and loop.parent:
            outer = Block(site, inner.name and f"{inner.name}_o", list(inner.axes))
            parent, position = loop.parent, loop.parent.body.index(loop)
        case _:
            raise Unmodelled
    del parent.body[position]
    parent.add(outer, position).add(loop)
    return outer


def need_reduction(block: Block, site: Site) -> None:
    if len(block.below(Block)) > 1 and not block.has_init:
        raise Unmodelled
    if not block.has_init:
        raise REDUCTION_LOOP.error(site, f"{label(block)} is not a reduction with a `T.init`")
    if reason := irregularity(block):
        raise REDUCTION_LOOP.error(site, f"{reason}, so TVM does not take it for a reduction")


def decompose_reduction(nest: Nest, block: Block, loop: Loop, site: Site) -> Block:
    chain = loops_of(block)
    if loop not in chain:
        raise BLOCK_MOVE.error(site, f"this loop is not around {label(block)}")
    need_reduction(block, site)
    outer, inner = chain[: chain.index(loop)], chain[chain.index(loop) :]
    reducing = [axis for axis in block.axes if axis.kind == "reduce"]
    if any(nest.feeds(each, axis) for each in outer for axis in reducing):
        message = f"a loop further out already runs the reduction of {label(block)}"
        raise REDUCTION_LOOP.error(site, message + ": decompose at that one, or above")
    spatial = [axis for axis in block.axes if axis.kind == "spatial"]
    feeding = [{nest.feeds(each, axis) for axis in spatial} for each in inner]
    pairs = list(zip(inner, feeding, strict=True))
    open_loops = [each for each, answers in pairs if None in answers and True not in answers]
    if any(as_int(each.extent) != 1 for each in open_loops):
        raise Unmodelled
    kept = [each for each, answers in pairs if True in answers or each in open_loops]
    stage = _split_off_init(nest, block, loop, kept, site)
    if open_loops:
        nest.vague.add(stage)
    return stage


def _split_off_init(
    nest: Nest, block: Block, loop: Loop, kept: Sequence[Loop], site: Site
) -> Block:
    loops = [new_loop(each.site, each.extent) for each in kept]
    for twin, original in zip(loops, kept, strict=True):
        twin.kind, twin.thread = original.kind, original.thread
    resolve = nest.resolver()
    moved = Resolver({original.var: twin.var for original, twin in zip(kept, loops, strict=True)})
    axes = {
        axis: Axis(site, "spatial", axis.extent, moved(resolve(axis)))
        for axis in block.axes
        if axis.kind == "spatial"
    }
    init = next(node for node in block.body if isinstance(node, Init))
    accesses = [
        access._replace(
            indices=[
                axes.get(i, UNKNOWN) if isinstance(i, Axis) else UNKNOWN for i in access.indices
            ]
        )
        for node in init.walk()
        for access in node.accesses
    ]
    stage = Block(site, block.name and f"{block.name}_init", list(axes.values()))
    stage.add(Statement(init.site, accesses=accesses))
    # What it accumulates into now comes first among its reads.
    own = [access._replace(is_write=False) for access in writes_of(block)[:1]]
    if block.reads is None:
        block.accesses = own
    else:
        block.reads = own + [a for a in block.reads if all(a.buffer is not o.buffer for o in own)]
    block.body.remove(init)
    block.name = block.name and f"{block.name}_update"
    parent = loop.parent
    assert parent is not None
    parent.add(nested(loops, [stage]), parent.body.index(loop))
    return stage
