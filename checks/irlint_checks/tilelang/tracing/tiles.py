"""The calls that make tile operations."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial

from irlint_checks.evaluator.site import Call
from irlint_checks.evaluator.values import NONE, UNKNOWN, Const, Value
from irlint_checks.evaluator.values.dicts import Dict
from irlint_checks.tilelang.ir.buffers import (
    Buffer,
    Region,
    expect_buffer,
    expect_numbers,
    load,
    region_of,
    store,
)
from irlint_checks.tilelang.ir.program import (
    Atomic,
    Copy,
    Fill,
    Gemm,
    Im2Col,
    Operation,
    Reduce,
    Scan,
)
from irlint_checks.tilelang.ir.scalars import use
from irlint_checks.tilelang.tracing.misuses import NotABuffer
from irlint_checks.tilelang.tracing.trace import plain_helper, report, trace_of

POLICIES = ("Square", "FullRow", "FullCol")
_REDUCTIONS = ("sum", "max", "min", "abssum", "absmax", "bitand", "bitor", "bitxor")
_FALSE = Const(False)


def _region(call: Call, position: int, *names: str) -> Region | None:
    value, site = call.get(position, *names), call.site_of(position, *names)
    expect_buffer(value, site)
    return region_of(value, site)


def _emit(operation: Operation) -> Value:
    """The call only builds an expression. It takes a kernel's own statement to emit that."""
    trace = trace_of(operation.site)
    if trace and (helper := plain_helper(operation.site)):
        trace.pending[operation] = helper
    elif trace:
        trace.record(operation)
    return operation


def _copy(call: Call) -> Value:
    source, destination = _region(call, 0, "src"), _region(call, 1, "dst")
    if not (source and destination and call.complete):
        return call.escape()
    if source.is_point and destination.is_point:
        element = load(source.buffer, source.indices or (), source.site)
        store(destination.buffer, destination.indices or (), element, destination.site)
        return NONE
    options = {name: value for name, value in call.keywords.items() if name not in ("src", "dst")}
    options.update(zip(("coalesced_width",), call.args[2:], strict=False))
    given = {name: value for name, value in options.items() if not value.is_none()}
    return _emit(Copy(call.site, source, destination, given))


def _im2col(call: Call) -> Value:
    image, tile = _region(call, 0, "img"), _region(call, 1, "col")
    return _emit(Im2Col(call.site, image, tile)) if image and tile else call.escape()


def _fill(call: Call) -> Value:
    region = _region(call, 0, "buffer")
    use(value := call.require(1, "value"))
    expect_numbers((value,), "=", call.site)
    return _emit(Fill(call.site, region)) if region else call.escape()


def _gemm(call: Call, *, needs_wgmma: bool = False) -> Value:
    a, b, c = (_region(call, position, name) for position, name in enumerate("ABC"))
    if not (a and b and c) or any(region.is_point for region in (a, b, c)):
        return call.escape()
    if c.buffer.scope == "shared.tmem":
        return call.escape()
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
    return _emit(gemm)


def _reduce(call: Call) -> Value:
    source, destination = _region(call, 0, "buffer"), _region(call, 1, "out")
    trace = trace_of(call.site)
    on_chip = source and (source.buffer.is_fragment or source.buffer.is_shared)
    if on_chip and destination and destination.is_point:
        report(NotABuffer(destination.site, value=call.require(1, "out")))
    if not (source and destination and trace) or source.is_point or destination.is_point:
        return call.escape()
    trace.record(Reduce(call.site, source, destination, call.get(2, "dim") or Const(-1)))
    return NONE


def _scan(call: Call) -> Value:
    source, given = _region(call, 0, "src"), call.get(1, "dst")
    destination = source if given is None or given.is_none() else _region(call, 1, "dst")
    trace = trace_of(call.site)
    if not (source and destination and trace) or source.is_point or destination.is_point:
        return call.escape()
    scan = Scan(call.site, source, destination, call.get(2, "dim") or Const(0))
    if source.buffer.is_shared:
        return _emit(scan)
    trace.record(scan)
    return NONE


def _atomic(call: Call) -> Value:
    destination = _region(call, 0, "dst")
    source = region_of(call.get(1, "value"), call.site_of(1, "value"))
    if destination and source and not (destination.is_point and source.is_point):
        return _emit(Atomic(call.site, source, destination))
    if not (destination and destination.is_point):
        return call.escape()
    use(call.require(1, "value"))
    destination.escape(call.site)
    return UNKNOWN


def _annotate_layout(call: Call) -> Value:
    trace = trace_of(call.site)
    if trace and trace.kernel:
        layouts = call.require(0)
        pairs = layouts.pairs() if isinstance(layouts, Dict) else None
        for buffer in trace.kernel.buffers if pairs is None else (key for key, _ in pairs):
            if isinstance(buffer, Buffer):
                buffer.tangled = True
    return NONE


CALLS: dict[str, Callable[[Call], Value]] = {
    "copy": _copy,
    **dict.fromkeys(("im2col", "c2d_im2col"), _im2col),
    **dict.fromkeys(("fill", "clear"), _fill),
    **dict.fromkeys(("gemm", "gemm_v1", "gemm_v2"), _gemm),
    "wgmma_gemm": partial(_gemm, needs_wgmma=True),
    **{f"reduce_{name}": _reduce for name in _REDUCTIONS},
    **{f"atomic_{name}": _atomic for name in ("add", "max", "min")},
    **dict.fromkeys(("cumsum", "cummax"), _scan),
    "annotate_layout": _annotate_layout,
}
