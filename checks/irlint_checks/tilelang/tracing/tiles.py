"""The calls that make tile operations."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial

from irlint_checks.evaluator.site import Call
from irlint_checks.evaluator.values import NONE, UNKNOWN, Const, Value
from irlint_checks.tilelang.ir.buffers import (
    Region,
    expect_buffer,
    expect_numbers,
    load,
    region_of,
    store,
)
from irlint_checks.tilelang.ir.program import (
    AsyncCopy,
    Atomic,
    BulkCopy,
    Copy,
    Fill,
    Gemm,
    Im2Col,
    Operation,
    Reduce,
    ReducerStep,
    Scan,
)
from irlint_checks.tilelang.ir.scalars import use
from irlint_checks.tilelang.tracing.misuses import NotABuffer
from irlint_checks.tilelang.tracing.trace import plain_helper, report, trace_of

POLICIES = ("Square", "FullRow", "FullCol")
_REDUCTIONS = ("sum", "max", "min", "abssum", "absmax", "bitand", "bitor", "bitxor")
_FALSE = Const(False)


def region_at(call: Call, position: int, *names: str) -> Region | None:
    value, site = call.get(position, *names), call.site_of(position, *names)
    expect_buffer(value, site)
    return region_of(value, site)


def emit(operation: Operation) -> Value:
    """The call only builds an expression. It takes a kernel's own statement to emit that."""
    trace = trace_of(operation.site)
    if trace and (helper := plain_helper(operation.site)):
        trace.pending[operation] = helper
    elif trace:
        trace.record(operation)
    return operation


def _copy(call: Call) -> Value:
    source, destination = region_at(call, 0, "src"), region_at(call, 1, "dst")
    if not (source and destination and call.complete):
        return call.escape()
    if source.is_point and destination.is_point:
        element = load(source.buffer, source.indices or (), source.site)
        store(destination.buffer, destination.indices or (), element, destination.site)
        return NONE
    options = {name: value for name, value in call.keywords.items() if name not in ("src", "dst")}
    options.update(zip(("coalesced_width",), call.args[2:], strict=False))
    given = {name: value for name, value in options.items() if not value.is_none()}
    for value in given.values():
        value.escape(call.site)
    return emit(Copy(call.site, source, destination, given))


def _async_copy(call: Call) -> Value:
    source, destination = region_at(call, 0, "src"), region_at(call, 1, "dst")
    if not (source and destination) or (source.is_point and destination.is_point):
        return call.escape()
    return emit(AsyncCopy(call.site, source, destination))


def _tma_copy(call: Call) -> Value:
    source, destination = region_at(call, 0, "src"), region_at(call, 1, "dst")
    if not (source and destination) or (source.is_point and destination.is_point):
        return call.escape()
    barrier = call.get(None, "barrier", "annotations")
    if barrier and not region_of(barrier, call.site):
        barrier.escape(call.site)
    return emit(BulkCopy(call.site, source, destination, barrier))


def _im2col(call: Call) -> Value:
    image, tile = region_at(call, 0, "img"), region_at(call, 1, "col")
    return emit(Im2Col(call.site, image, tile)) if image and tile else call.escape()


def _fill(call: Call) -> Value:
    region = region_at(call, 0, "buffer")
    use(value := call.require(1, "value"))
    expect_numbers((value,), "=", call.site)
    return emit(Fill(call.site, region)) if region else call.escape()


def _gemm(call: Call, *, needs_wgmma: bool = False) -> Value:
    a, b, c = (region_at(call, position, name) for position, name in enumerate("ABC"))
    if not (a and b and c) or any(region.is_point for region in (a, b, c)):
        return call.escape()
    if c.buffer.scope == "shared.tmem":
        return call.escape()
    (call.get(None, "mbar") or NONE).escape(call.site)
    gemm = Gemm(
        call.site,
        a,
        b,
        c,
        call.get(3, "transpose_A") or _FALSE,
        call.get(4, "transpose_B") or _FALSE,
        call.get(5, "policy") or Const("Square"),
        call.get(6, "clear_accum") or _FALSE,
        needs_wgmma,
        annotated=not (call.get(None, "annotations") or NONE).is_none(),
    )
    return emit(gemm)


def _reduce(kind: str, call: Call) -> Value:
    source, destination = region_at(call, 0, "buffer"), region_at(call, 1, "out")
    trace = trace_of(call.site)
    on_chip = source and (source.buffer.is_fragment or source.buffer.is_shared)
    if on_chip and destination and destination.is_point:
        report(NotABuffer(destination.site, value=call.require(1, "out")))
    if not (source and destination and trace) or source.is_point or destination.is_point:
        return call.escape()
    dim, clear = call.get(2, "dim") or Const(-1), call.get(3, "clear") or Const(True)
    trace.record(Reduce(call.site, source, destination, kind, dim, clear))
    return NONE


def _scan(call: Call) -> Value:
    source, given = region_at(call, 0, "src"), call.get(1, "dst")
    destination = source if given is None or given.is_none() else region_at(call, 1, "dst")
    trace = trace_of(call.site)
    if not (source and destination and trace) or source.is_point or destination.is_point:
        return call.escape()
    scan = Scan(call.site, source, destination, call.get(2, "dim") or Const(0))
    if source.buffer.is_shared:
        return emit(scan)
    trace.record(scan)
    return NONE


def _atomic(call: Call) -> Value:
    destination = region_at(call, 0, "dst")
    source = region_of(call.get(1, "value"), call.site_of(1, "value"))
    if destination and source and not (destination.is_point and source.is_point):
        return emit(Atomic(call.site, source, destination))
    if not (destination and destination.is_point):
        return call.escape()
    use(call.require(1, "value"))
    destination.escape(call.site)
    return UNKNOWN


def _reducer_step(step: str, call: Call) -> Value:
    reducer, result = region_at(call, 0, "reducer", "target"), call.get(1, "dst", "value", "init")
    if not reducer:
        return call.escape()
    use(result or NONE)
    target = region_of(result, call.site) if step == "finalize" else None
    if result and not target and step == "finalize":
        result.escape(call.site)
    return emit(ReducerStep(call.site, step, reducer.buffer, target.buffer if target else None))


CALLS: dict[str, Callable[[Call], Value]] = {
    "copy": _copy,
    "async_copy": _async_copy,
    "tma_copy": _tma_copy,
    **dict.fromkeys(("im2col", "c2d_im2col"), _im2col),
    **dict.fromkeys(("fill", "clear"), _fill),
    **dict.fromkeys(("gemm", "gemm_v1", "gemm_v2"), _gemm),
    "wgmma_gemm": partial(_gemm, needs_wgmma=True),
    **{f"reduce_{name}": partial(_reduce, name) for name in _REDUCTIONS},
    **{f"atomic_{name}": _atomic for name in ("add", "max", "min")},
    **dict.fromkeys(("cumsum", "cummax"), _scan),
    "reducer_init": partial(_reducer_step, "init"),
    "reducer_update": partial(_reducer_step, "update"),
    "finalize_reducer": partial(_reducer_step, "finalize"),
}
