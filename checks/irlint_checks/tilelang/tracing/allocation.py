"""The calls that make buffers."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial

from irlint_checks.evaluator.site import Call
from irlint_checks.evaluator.values import Const, Value, as_int, as_str
from irlint_checks.tilelang.ir.buffers import DEFAULT_DTYPE, FRAGMENT, Buffer, Variable, shape_of
from irlint_checks.tilelang.ir.program import View
from irlint_checks.tilelang.ir.scalars import Expr, expect_dtype, use
from irlint_checks.tilelang.tracing.trace import trace_of


def _allocate(scope: str, call: Call) -> Value:
    dtype, given = call.require(1, "dtype"), call.get(2, "scope")
    expect_dtype(dtype, call.site_of(1, "dtype"))
    shape = call.require(0, "shape")
    buffer = Buffer(
        call.site,
        shape_of(shape, call.site_of(0, "shape")),
        dtype,
        as_str(given) if given and scope != "local.reducer" else scope,
    )
    buffer.written_shape = shape
    if scope == "shared.dyn" and as_str(dtype) == "bool":
        buffer.scope = "shared"
    trace = trace_of(call.site)
    if trace and trace.kernel and not trace.block.dead:
        trace.kernel.buffers.append(buffer)
    return buffer


def _variable(call: Call) -> Value:
    dtype = call.require(0, "dtype")
    expect_dtype(dtype, call.site_of(0, "dtype"))
    use(*call.args, *call.keywords.values())
    return Variable(Buffer(call.site, (Const(1),), dtype, "local.var"), (Const(0),))


def _barrier(call: Call, *, is_own: bool) -> Value:
    """The other blocks of a cluster arrive at one that is not the block's own."""
    given = call.require(0, "arrive_count")
    counts = (given,) if as_int(given) is not None else given.items()
    shape = None if counts is None else (Const.computed(len(counts), counts),)
    barrier = Buffer(call.site, shape, Const("uint64"), "shared.barrier")
    barrier.arrive_counts = counts if is_own else None
    trace = trace_of(call.site)
    if trace and trace.kernel and not trace.maybe:
        trace.kernel.buffers.append(barrier)
    return barrier


def _view(call: Call) -> Value:
    source, trace = call.get(0, "src"), trace_of(call.site)
    if not isinstance(source, Buffer) or not trace:
        return call.escape()
    shape, dtype = call.get(1, "shape"), call.get(2, "dtype")
    result = Buffer(
        call.site,
        source.shape if not shape or shape.is_none() else shape_of(shape, call.site),
        source.written_dtype if not dtype or dtype.is_none() else dtype,
        source.scope,
    )
    result.base, result.is_strided = source.base, call.get(3, "strides") is not None
    result.tangled = source.tangled = True
    trace.record(View(call.site, source, result))
    return result


def _match_buffer(call: Call) -> Value:
    trace = trace_of(call.site)
    if trace and trace.constants:
        trace.constants.overlook()
    if not isinstance(call.get(0), Expr):
        return call.escape()
    shape = shape_of(call.require(1, "shape"), call.site)
    buffer = Buffer(call.site, shape, call.get(2, "dtype") or DEFAULT_DTYPE, "global")
    buffer.is_strided = call.get(3, "strides") is not None
    return buffer


_SCOPES = {
    "shared": "shared.dyn", "fragment": FRAGMENT, "local": "local", "tmem": "shared.tmem",
    "reducer": "local.reducer",
}  # fmt: skip
CALLS: dict[str, Callable[[Call], Value]] = {
    **{f"alloc_{name}": partial(_allocate, scope) for name, scope in _SCOPES.items()},
    "alloc_var": _variable,
    "alloc_barrier": partial(_barrier, is_own=True),
    "alloc_cluster_barrier": partial(_barrier, is_own=False),
    **dict.fromkeys(("view", "reshape"), _view),
    **dict.fromkeys(("match_buffer", "make_tensor"), _match_buffer),
}
