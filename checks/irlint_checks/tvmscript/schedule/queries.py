"""The methods of a schedule that look something up, and change no function."""

from __future__ import annotations

import math
from collections.abc import Callable
from functools import partial

from irlint_checks.evaluator.site import Call
from irlint_checks.evaluator.values import NONE, UNKNOWN, Value, as_int, as_ints, as_str
from irlint_checks.evaluator.values.containers import List
from irlint_checks.tvmscript.primfunc.nodes import Block, Loop
from irlint_checks.tvmscript.schedule.handles import Handle, Loops, LoopStatement, loop_handles
from irlint_checks.tvmscript.schedule.nest import (
    Unmodelled,
    child_blocks,
    loops_of,
    read_by,
    written_by,
)
from irlint_checks.tvmscript.schedule.state import State


def _get_block(state: State, call: Call) -> Value:
    given = call.get(1, "func_name")
    if given is None or given.is_none():
        nest = state.working_on(call.site)
    else:
        nest = state.nest(as_str(given), call.site_of(1, "func_name"))
    return state.find(call.require(0, "name"), nest, call.site_of(0, "name"))


def _work_on(state: State, call: Call) -> Value:
    state.has_chosen = True
    state.current = as_str(call.get(0, "func_name"))
    state.nest(state.current, call.site)
    return NONE


def _get_loops(state: State, call: Call) -> Value:
    nest, block = state.node(Block, call, 0, "block")
    if block in nest.vague:
        raise Unmodelled
    return loop_handles(nest, loops_of(block), call.site)


def _get(state: State, call: Call) -> Value:
    node = getattr(call.get(0), "node", None)
    is_current = getattr(call.get(0), "nest", None) in state.nests.values()
    return LoopStatement(node.extent) if isinstance(node, Loop) and is_current else UNKNOWN


def _children(state: State, call: Call) -> Value:
    handle = call.require(0, "block_or_loop")
    if not (isinstance(handle, Handle) and handle.node and handle.nest in state.nests.values()):
        raise Unmodelled
    found = child_blocks(handle.node)
    if handle.nest and handle.node is handle.nest.root and found and not found[0].axes:
        raise Unmodelled  # that one may be the root itself
    return Loops((Handle("block", call.site, handle.nest, each) for each in found), "block")


def _neighbours(state: State, call: Call, producers: bool) -> Value:
    nest, block = state.node(Block, call, 0, "block")
    blocks, read, written = nest.stages(), read_by(block), written_by(block)
    if block not in blocks or any(len(nest.writers(each)) > 1 for each in read | written):
        raise Unmodelled
    position = blocks.index(block)
    if producers:
        found = [other for other in blocks[:position] if written_by(other) & read]
    else:
        found = [other for other in blocks[position + 1 :] if read_by(other) & written]
    if len(found) == 1:
        return List([Handle("block", call.site, nest, found[0])])
    return List(Handle("block", call.site) for _ in found)  # TVM's order is its own


def _sample_tile(state: State, call: Call) -> Value:
    count = as_int(call.get(1, "n"))
    handle, decision = call.require(0, "loop"), call.require(3, "decision").items()
    loop, numbers = getattr(handle, "node", None), as_ints(decision)
    fits = isinstance(loop, Loop) and numbers and math.prod(numbers) == as_int(loop.extent)
    if decision and fits and len(decision) == count:
        return List(decision)
    return List([UNKNOWN] * count) if count and count < 64 else UNKNOWN


HANDLERS: dict[str, Callable[[State, Call], Value]] = {
    **dict.fromkeys(("get_block", "get_sblock"), _get_block),
    "work_on": _work_on,
    "get_loops": _get_loops,
    "get_producers": partial(_neighbours, producers=True),
    "get_consumers": partial(_neighbours, producers=False),
    "get_child_blocks": _children,
    "get": _get,
    "sample_perfect_tile": _sample_tile,
}
