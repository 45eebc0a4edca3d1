"""The primitives that inline a block, or move it under another loop."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

from irlint_checks.evaluator.site import Site
from irlint_checks.evaluator.values import UNKNOWN, Const, Value, as_int
from irlint_checks.evaluator.values.containers import Slice
from irlint_checks.tvmscript.primfunc.buffers import TirBuffer
from irlint_checks.tvmscript.primfunc.expressions import Axis, Expr, Local, Var, is_tir, parts
from irlint_checks.tvmscript.primfunc.nodes import Access, Block, Branch, Loop, Node, Statement
from irlint_checks.tvmscript.primfunc.regions import Span, expression, running, spans, union
from irlint_checks.tvmscript.refusals import BLOCK_MOVE
from irlint_checks.tvmscript.schedule.nest import (
    Nest,
    Unmodelled,
    decompose_hint,
    irregularity,
    label,
    nested,
    new_loop,
    reads_of,
    rewrite,
    writes_of,
)


def compute_inline(nest: Nest, block: Block, site: Site) -> None:
    nest.stages()
    _need_simple(block, site)
    _need_intermediate(block, "inlined", site)
    _need_regular(nest, block, "inlined", site)
    _need_one_store(nest, block, site)
    store, loads = _only_store(block)

    def inlined(access: Access) -> Sequence[Access]:
        if access.buffer is not store.buffer:
            return (access,)
        return _in_terms_of(loads, store, access)

    for consumer in nest.readers(store.buffer):
        consumer.reads = None
        _pass_on_choice(block, consumer)
        rewrite(consumer, inlined)
    _remove(nest, block, site)


def reverse_compute_inline(nest: Nest, block: Block, site: Site) -> None:
    _need_simple(block, site)
    _need_regular(nest, block, "inlined", site)
    produced = [access for access in reads_of(block) if nest.writers(access.buffer)]
    count = len({access.buffer for access in produced})
    if count != 1:
        message = f"{label(block)} reads {count} buffers that other blocks write, and needs one"
        raise BLOCK_MOVE.error(site, message)
    load, (producer, *others) = produced[0], nest.writers(produced[0].buffer)
    if producer.reduces:
        message = f"{label(block)} cannot be inlined into {label(producer)}, which is a reduction"
        raise BLOCK_MOVE.error(site, message + ": use `reverse_compute_at`")
    if load.buffer.origin == "parameter":
        message = f"{label(producer)} writes the output {load.buffer.label}"
        raise BLOCK_MOVE.error(site, f"{message}, so {label(block)} cannot be inlined into it")
    _need_one_store(nest, block, site)
    store, loads = _only_store(block)
    _need_one_to_one(nest, block, [a for a in loads if a.buffer is load.buffer], site)
    if others or nest.readers(load.buffer) != [block]:
        raise Unmodelled
    moved = [access for access in (*loads, store) if access.buffer is not load.buffer]
    producer.reads = producer.writes = None
    _pass_on_choice(block, producer)
    rewrite(producer, lambda a: _in_terms_of(moved, load, a) if a.buffer is load.buffer else (a,))
    _remove(nest, block, site)


def _pass_on_choice(inlined: Block, host: Block) -> None:
    for statement in host.below(Statement):
        statement.chooses |= any(each.chooses for each in inlined.below(Statement))


def _need_simple(block: Block, site: Site) -> None:
    if block.has_init:
        raise BLOCK_MOVE.error(site, f"{label(block)} is a reduction, so it cannot be inlined")


def _need_one_store(nest: Nest, block: Block, site: Site) -> None:
    names = [each.name for each in nest.program.function.locals if each.owner.site == block.site]
    if names:
        message = f"{label(block)} binds `{names[0]}`, so it cannot be inlined"
        raise BLOCK_MOVE.error(site, f"{message}: use `T.meta_var`")
    stores = [access for node in block.body for access in node.accesses if access.is_write]
    has_control = any(
        isinstance(node, Loop) or (isinstance(node, Branch) and is_tir(node.guard.condition))
        for node in block.body
    )
    if len(stores) > 1 or has_control:
        raise BLOCK_MOVE.error(site, f"{label(block)} is not one store, so it cannot be inlined")


def _need_one_to_one(nest: Nest, block: Block, loads: Sequence[Access], site: Site) -> None:
    """Each element of the producer must go into one element of the consumer, and no other."""
    resolve = nest.resolver()
    forms = [[resolve.linear(index) for index in load.indices] for load in loads]
    if not forms or not all(all(each) for each in forms):
        return
    used = set(parts(*loads[0].indices))
    if any(each != forms[0] for each in forms):
        reason = "reads several elements of"
    elif any(axis not in used and (as_int(axis.extent) or 1) > 1 for axis in block.axes):
        reason = "broadcasts"
    else:
        return
    message = f"{label(block)} {reason} {loads[0].buffer.label}"
    raise BLOCK_MOVE.error(site, f"{message}, so it cannot be inlined into its producer")


def _need_regular(nest: Nest, block: Block, verb: str, site: Site) -> None:
    if reason := irregularity(block):
        raise BLOCK_MOVE.error(site, f"{reason}, so it cannot be {verb}{decompose_hint(block)}")
    for access in writes_of(block):
        nest.need_one_writer(access.buffer, f"neither can be {verb}", site)


def _need_intermediate(block: Block, verb: str, site: Site) -> None:
    for access in writes_of(block):
        if access.buffer.origin == "parameter":
            message = (
                f"{label(block)} writes the output {access.buffer.label}, so it cannot be {verb}"
            )
            raise BLOCK_MOVE.error(site, message)
        if access.buffer.origin == "alloc_buffer":
            message = (
                f"{access.buffer.label} is from `T.alloc_buffer`, so its block cannot be {verb}"
            )
            hint = " (allocate it with `T.sblock_alloc_buffer`)"
            BLOCK_MOVE.note(site, message + hint, since="0.25")


def _only_store(block: Block) -> tuple[Access, Sequence[Access]]:
    match block.body:
        case [Statement(accesses=[*loads, store])] if store.is_write and not block.reduces:
            return store, loads
    raise Unmodelled


def _in_terms_of(accesses: Sequence[Access], own: Access, other: Access) -> list[Access]:
    """Some accesses of one block, with its axes as they are where another block meets it."""
    if not all(isinstance(index, (Axis, Const)) for index in own.indices):
        raise Unmodelled
    axes = dict(zip(own.indices, other.indices, strict=False))
    return [
        access._replace(indices=[_substituted(index, axes) for index in access.indices], guards=())
        for access in accesses
    ]


def _substituted(value: Value, axes: Mapping[Value, Value]) -> Value:
    if isinstance(value, Axis):
        found = axes.get(value, UNKNOWN)
        return UNKNOWN if isinstance(found, Slice) else found
    if not isinstance(value, Expr) or isinstance(value, (Var, Local)):
        return value
    return Expr(value.op, value.site, [_substituted(o, axes) for o in value.operands], value.dtype)


def _remove(nest: Nest, block: Block, site: Site) -> None:
    nest.detach(block, site)
    nest.gone[block] = site


def compute_at(nest: Nest, block: Block, loop: Loop, keep_units: bool, site: Site) -> None:
    _need_outside(block, loop, site)
    _need_intermediate(block, "moved to its consumers", site)
    _need_regular(nest, block, "moved", site)
    own = writes_of(block)
    consumers = [b for a in own for b in nest.readers(a.buffer) if b is not block]
    _need_under(consumers, loop, f"reads what {label(block)} writes", site)
    needs = [(b, a) for b in consumers for a in reads_of(b)]
    _move(nest, block, loop, own, needs, keep_units, site)


def reverse_compute_at(nest: Nest, block: Block, loop: Loop, keep_units: bool, site: Site) -> None:
    _need_outside(block, loop, site)
    _need_regular(nest, block, "moved", site)
    own = reads_of(block)
    producers = [b for a in own for b in nest.writers(a.buffer) if b is not block]
    _need_under(producers, loop, f"writes what {label(block)} reads", site)
    _move(
        nest, block, loop, own, [(b, a) for b in producers for a in writes_of(b)], keep_units, site
    )


def _need_outside(block: Block, loop: Loop, site: Site) -> None:
    if loop in block.ancestors():
        raise BLOCK_MOVE.error(site, f"{label(block)} is already under this loop")


def _need_under(others: Sequence[Block], loop: Loop, relation: str, site: Site) -> None:
    for other in others:
        if loop not in other.ancestors():
            raise BLOCK_MOVE.error(site, f"{label(other)} {relation}, but is not under this loop")


def _move(
    nest: Nest,
    block: Block,
    loop: Loop,
    own: Sequence[Access],
    others: Sequence[tuple[Block, Access]],
    keep_units: bool,
    site: Site,
) -> None:
    """Gives a block new loops, over just what the others touch in one iteration of a loop."""
    wanted = _wanted(nest, loop, own, others)
    loops = []
    for axis in block.axes:
        span, whole = wanted.get(axis), as_int(axis.extent)
        if span is None and whole is None:
            raise Unmodelled
        length = span.length if span else whole
        binding = expression(span.start, site) if span else Const(0)
        if length != 1 or keep_units:
            # How far TVM trims a region that overshoots depends on what it can prove.
            overshoots = whole is not None and (length or 0) > whole
            loops.append(new_loop(site, UNKNOWN if overshoots else Const(length)))
            binding = Expr("+", site, (binding, loops[-1].var))
        nest.replaced[axis] = binding
    nest.detach(block, site)
    block.predicate = None
    written = {access.buffer for access in writes_of(block)}
    position = next((i for i, node in enumerate(loop.body) if _reads_any(node, written)), None)
    loop.add(nested(loops, [block]), position)


def _wanted(
    nest: Nest, loop: Loop, own: Sequence[Access], others: Sequence[tuple[Block, Access]]
) -> dict[Value, Span]:
    resolve = nest.resolver()
    wanted: dict[Value, Span] = {}
    for access in own:
        regions = [
            spans(theirs, running(node, loop, access.buffer.scope), resolve)
            for node, theirs in others
            if theirs.buffer is access.buffer and not any(isinstance(n, Loop) for n in node.walk())
        ]
        if len(regions) != sum(theirs.buffer is access.buffer for _, theirs in others):
            raise Unmodelled
        for index, options in zip(access.indices, zip(*regions, strict=True), strict=False):
            span = union(options)
            if as_int(index) is not None:
                continue
            if (
                span is None
                or not isinstance(index, Axis)
                or wanted.setdefault(index, span) != span
            ):
                raise Unmodelled
    if not wanted:
        raise Unmodelled
    return wanted


def _reads_any(node: Node, buffers: set[TirBuffer]) -> bool:
    return any(a.buffer in buffers for block in node.below(Block) for a in reads_of(block))
