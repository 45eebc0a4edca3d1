"""Reads the arguments of each primitive, and hands them to the code that applies it."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial

from irlint_checks.core.wording import counted
from irlint_checks.evaluator.site import Call, Site
from irlint_checks.evaluator.values import NONE, UNKNOWN, Const, Value, as_int, as_str
from irlint_checks.evaluator.values.containers import Tuple
from irlint_checks.tvmscript.primfunc.nodes import Block, Loop
from irlint_checks.tvmscript.refusals import INDEX_COUNT
from irlint_checks.tvmscript.schedule import loops, moves, stages
from irlint_checks.tvmscript.schedule.handles import Handle, Loops, loop_handles
from irlint_checks.tvmscript.schedule.layouts import transform_layout
from irlint_checks.tvmscript.schedule.nest import Nest, Unmodelled, written_by
from irlint_checks.tvmscript.schedule.rfactor import rfactor
from irlint_checks.tvmscript.schedule.state import State, argument


def _split(state: State, call: Call) -> Value:
    factors = loops.factors_of(call)
    try:
        nest, loop = state.node(Loop, call, 0, "loop")
        if factors is None or _is_set(call, 3, "disable_predication"):
            raise Unmodelled
        return loop_handles(nest, loops.split(nest, loop, factors, call), call.site)
    except Unmodelled:
        state.consume([call.require(0, "loop")], call.site)
        return UNKNOWN if factors is None else Loops(Handle("loop", call.site) for _ in factors)


def _fuse(state: State, call: Call) -> Value:
    try:
        nest, given = state.all_loops(call)
        return Handle("loop", call.site, nest, loops.fuse(nest, given, call.site))
    except Unmodelled:
        state.consume(call.args, call.site)
        return Handle("loop", call.site)


def _reorder(state: State, call: Call) -> Value:
    loops.reorder(*state.all_loops(call), call.site)
    return NONE


def _add_unit_loop(state: State, call: Call) -> Value:
    is_loop = getattr(call.get(0, "block_or_loop"), "kind", None) == "loop"
    nest, node = (
        state.node(Loop, call, 0, "block_or_loop")
        if is_loop
        else state.node(Block, call, 0, "block_or_loop")
    )
    return Handle("loop", call.site, nest, loops.add_unit_loop(node, call.site))


def _mark(state: State, call: Call, primitive: str) -> Value:
    thread = call.require(1, "thread_axis") if primitive == "bind" else None
    loops.mark(*state.node(Loop, call, 0, "loop"), primitive, thread, call.site)
    return NONE


def _annotate(state: State, call: Call, annotated: bool) -> Value:
    handle = call.require(0, "block_or_loop")
    if isinstance(handle, Handle) and isinstance(handle.node, Loop):
        handle.node.annotated = annotated
    return NONE


def _inline(state: State, call: Call, inline: Callable[[Nest, Block, Site], None]) -> Value:
    inline(*state.node(Block, call, 0, "block"), call.site)
    return NONE


def _move(state: State, call: Call, move: Callable[[Nest, Block, Loop, bool, Site], None]) -> Value:
    (nest, block), (_, loop) = (
        state.node(Block, call, 0, "block"),
        state.node(Loop, call, 1, "loop"),
    )
    keep_units = (call.get(2, "preserve_unit_loops") or Const(False)).truth()
    if keep_units is None or block not in nest.stages():
        raise Unmodelled
    move(nest, block, loop, keep_units, call.site)
    return NONE


def _cache(state: State, call: Call, written: bool) -> Value:
    nest, block = state.node(Block, call, 0, "block")
    name = "write_buffer_index" if written else "read_buffer_index"
    buffer = stages.buffer_at(nest, block, *argument(call, 1, name), written=written)
    if _is_set(call, 3, "consumer_blocks"):
        raise Unmodelled
    make = stages.cache_write if written else stages.cache_read
    stage = make(nest, block, buffer, call.require(2, "storage_scope"), call.site)
    return Handle("block", call.site, nest, stage)


def _set_scope(state: State, call: Call) -> Value:
    nest, block = state.node(Block, call, 0, "block")
    buffer = stages.buffer_at(nest, block, *argument(call, 1, "buffer_index"), written=True)
    stages.set_scope(nest, buffer, call.require(2, "storage_scope"), call.site)
    return NONE


def _align(state: State, call: Call) -> Value:
    nest, block = state.node(Block, call, 0, "block")
    index, site = argument(call, 1, "buffer_index")
    buffer = stages.buffer_at(nest, block, index, site, written=True)
    if buffer.shape:
        axis, site = argument(call, 2, "axis")
        if not -len(buffer.shape) <= (as_int(axis) or 0) < len(buffer.shape):
            has = f"{buffer.label} has {counted(len(buffer.shape), 'dimension')}"
            raise INDEX_COUNT.error(site, f"{has}, so there is no axis {as_int(axis)}", axis)
    return NONE


def _transform_layout(state: State, call: Call) -> Value:
    nest, block = state.node(Block, call, 0, "block")
    given, site = argument(call, 1, "buffer")
    match given.items() if isinstance(given, Tuple) else as_str(given):
        case [side, index] if as_str(side) in ("read", "write"):
            written = as_str(side) == "write"
        case str(name):
            index, written = given, any(each.name == name for each in written_by(block))
        case _:
            raise Unmodelled
    transform_layout(nest, stages.buffer_at(nest, block, index, site, written=written), call)
    return NONE


def _blockize(state: State, call: Call, name: str) -> Value:
    handle = call.require(0, name)
    if not (isinstance(handle, Handle) and handle.kind == "loop"):
        raise Unmodelled
    nest, loop = state.node(Loop, call, 0, name)
    outer = stages.blockize(nest, loop, call.site)
    if name == "target":
        return Handle("block", call.site, nest, outer)
    outer.add(Block(call.site, None))  # an intrinsic may bring blocks of any name
    return NONE


def _rfactor(state: State, call: Call) -> Value:
    nest, loop = state.node(Loop, call, 0, "loop")
    return Handle("block", call.site, nest, rfactor(nest, loop, call))


def _decompose(state: State, call: Call) -> Value:
    (nest, block), (_, loop) = (
        state.node(Block, call, 0, "block"),
        state.node(Loop, call, 1, "loop"),
    )
    return Handle(
        "block", call.site, nest, stages.decompose_reduction(nest, block, loop, call.site)
    )


def _is_set(call: Call, position: int, name: str) -> bool:
    return (call.get(position, name) or NONE).truth() is not False


HANDLERS: dict[str, Callable[[State, Call], Value]] = {
    **{
        name: partial(_mark, primitive=name) for name in ("parallel", "vectorize", "unroll", "bind")
    },
    "transform_layout": _transform_layout,
    "rfactor": _rfactor,
    "storage_align": _align,
    "blockize": partial(_blockize, name="target"),
    "tensorize": partial(_blockize, name="block_or_loop"),
    "add_unit_loop": _add_unit_loop,
    "split": _split,
    "fuse": _fuse,
    "reorder": _reorder,
    "annotate": partial(_annotate, annotated=True),
    "unannotate": partial(_annotate, annotated=False),
    "compute_inline": partial(_inline, inline=moves.compute_inline),
    "reverse_compute_inline": partial(_inline, inline=moves.reverse_compute_inline),
    "compute_at": partial(_move, move=moves.compute_at),
    "reverse_compute_at": partial(_move, move=moves.reverse_compute_at),
    "cache_read": partial(_cache, written=False),
    "cache_write": partial(_cache, written=True),
    "set_scope": _set_scope,
    "decompose_reduction": _decompose,
}
