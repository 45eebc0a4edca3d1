"""`T.annotate_layout`, and the calls that make what it takes."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from functools import partial

from irlint_checks.core.wording import by, counted
from irlint_checks.evaluator.site import Call, Site
from irlint_checks.evaluator.values import NONE, UNKNOWN, Const, Value, as_int
from irlint_checks.evaluator.values.containers import List, Tuple
from irlint_checks.evaluator.values.dicts import Dict
from irlint_checks.evaluator.values.functions import Function
from irlint_checks.tensors.dtypes import INT32
from irlint_checks.tilelang.ir.buffers import Buffer, region_of
from irlint_checks.tilelang.ir.layout import Layout
from irlint_checks.tilelang.ir.scalars import PARAMETER, Expr
from irlint_checks.tilelang.tracing.misuses import INVALID_LAYOUT
from irlint_checks.tilelang.tracing.trace import trace_of

_BANKS = {"full_bank": 1024, "half_bank": 512, "quarter_bank": 256}
"""The bits that a row must be a multiple of."""


def _annotate_layout(call: Call) -> Value:
    trace, given = trace_of(call.site), call.require(0, "layout_map")
    if not (trace and trace.kernel):
        return NONE
    pairs = given.pairs() if isinstance(given, Dict) else None
    for buffer, value in pairs or [(each, UNKNOWN) for each in trace.kernel.buffers]:
        if not isinstance(buffer, Buffer):
            continue
        if isinstance(value, Function):
            value = _mapped(call.site, buffer.shape, value)
        is_certain = isinstance(value, Layout) and not trace.maybe
        buffer.layout = value if is_certain and isinstance(value, Layout) else Layout(call.site)
        if is_certain and not trace.block.dead:
            _expect_fit(buffer, buffer.layout)
    return NONE


def _expect_fit(buffer: Buffer, layout: Layout) -> None:
    related = [buffer.site.related("it is allocated here")]
    if buffer.is_fragment and layout.is_fragment is False:
        needs = "a `T.Fragment`, which also says what thread holds each element"
        message = f"{buffer.label} is a fragment, so its layout must be {needs}"
        INVALID_LAYOUT.note(layout.site, message, since="0.1.7", related=related)
        buffer.layout = Layout(layout.site)
    elif (own := buffer.extents) and layout.shape and not buffer.tangled:
        sizes = [as_int(each) or 0 for each in layout.shape]
        if all(sizes) and math.prod(sizes) != math.prod(own):
            message = f"this layout is for {by(sizes)} elements, but {buffer.label} has {by(own)}"
            values = (*layout.shape, *(buffer.shape or ()))
            INVALID_LAYOUT.note(layout.site, message, *values, since="0.1.8", related=related)
            buffer.layout = Layout(layout.site)


def _variables(site: Site, shape: Sequence[Value]) -> list[Expr]:
    bounds = ((0, size - 1) if size else None for size in map(as_int, shape))
    return [Expr("var", site, dtype=INT32, bounds=each, meaning=PARAMETER) for each in bounds]


def _applied(function: Value | None, site: Site, variables: Sequence[Expr]) -> Value:
    if not isinstance(function, Function):
        return UNKNOWN
    call = Call(site, variables)
    if function.bind(call)[1]:
        takes = counted(len(function.parameters), "index", "indices")
        message = f"this layout's function takes {takes}, but is given {len(variables)}"
        INVALID_LAYOUT.note(site, message)
        return UNKNOWN
    return function.call(call)


def _listed(value: Value) -> Sequence[Value] | None:
    return value.items() if isinstance(value, (Tuple, List)) else (value,)


def _mapped(site: Site, shape: Sequence[Value] | None, function: Value | None) -> Layout:
    if shape is None:
        return Layout(site, is_fragment=False)
    variables = _variables(site, shape)
    place = _listed(_applied(function, site, variables))
    return Layout(site, shape, False, variables=variables, place=place)


def _layout(call: Call) -> Value:
    return _mapped(call.site, call.require(0, "shape").items(), call.get(1, "forward_fn"))


def _fragment(call: Call) -> Value:
    site, shape = call.site, call.require(0, "shape").items()
    copies = call.get(3, "replicate") or Const(1)
    if shape is None or not as_int(copies) or not call.complete:
        return Layout(site, shape, True)
    variables = _variables(site, [*shape, *[copies] * (as_int(copies) != 1)])
    layout = Layout(site, shape, True, variables=variables)
    if (both := call.get(1, "forward_fn")) and not both.is_none():
        thread, place = _applied(both, site, variables).unpack(2, site) or (UNKNOWN, UNKNOWN)
    else:
        thread = _applied(call.get(2, "forward_thread_fn"), site, variables)
        place = _applied(call.get(4, "forward_index_fn"), site, variables[: len(shape)])
    layout.thread, layout.place = thread, _listed(place)
    return layout


def _swizzle(kind: str, call: Call) -> Value:
    if not (region := region_of(call.get(0, "buffer"), call.site)):
        return Layout(call.site, is_fragment=False)
    buffer = region.buffer
    if kind != "linear" and (problem := _swizzle_problem(buffer, kind)):
        values = (*(buffer.shape or ()), buffer.written_dtype)
        INVALID_LAYOUT.note(call.site, problem, *values, since="0.1.8")
        return Layout(call.site)
    return Layout(call.site, buffer.shape, False, buffer.dtype if kind != "linear" else None)


def _swizzle_problem(buffer: Buffer, kind: str) -> str | None:
    if buffer.shape is None:
        return None
    if len(buffer.shape) < 2:
        return f"a swizzle needs rows and columns, but {buffer.label} has one dimension"
    if any(isinstance(each, Expr) and each.meaning == PARAMETER for each in buffer.shape[-2:]):
        return f"a swizzle needs rows and columns of constant size, which {buffer.label} lacks"
    rows, columns = map(as_int, buffer.shape[-2:])
    if not (rows and columns and buffer.dtype and 8 <= buffer.dtype.bits <= 32):
        return None
    bits = columns * buffer.dtype.bits
    if kind in _BANKS and bits % _BANKS[kind]:
        step = _BANKS[kind] // buffer.dtype.bits
        return f"this swizzle needs a multiple of {step} columns, but {buffer.label} has {columns}"
    if (kind in _BANKS or (not kind and bits % 256 == 0)) and rows % 8 and rows != 4:
        return f"a swizzle needs 4 rows or a multiple of 8, but {buffer.label} has {rows}"
    return None


HELPERS: dict[str, Callable[[Call], Value]] = {
    **{f"make_{kind}_swizzled_layout": partial(_swizzle, kind) for kind in (*_BANKS, "wgmma")},
    "make_swizzled_layout": lambda call: _swizzle(
        "" if len(call.args) + len(call.keywords) == 1 else "other", call
    ),
    "make_linear_layout": partial(_swizzle, "linear"),
    "Layout": _layout,
    "Fragment": _fragment,
}
"""Those of `tilelang.layout`."""
CALLS = {"annotate_layout": _annotate_layout, "Layout": _layout, "Fragment": _fragment}
