"""Convolutions, pools and resizing: the operators that take a layout."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import partial

from irlint_checks.core.finding import Severity
from irlint_checks.core.wording import counted
from irlint_checks.evaluator.site import Call
from irlint_checks.evaluator.values import UNKNOWN, Const, Value, as_int, as_ints, as_str
from irlint_checks.tvmscript.primfunc.buffers import shown
from irlint_checks.tvmscript.refusals import TENSOR_SHAPE, UNLOWERED_OPERATOR
from irlint_checks.tvmscript.relax.arguments import data, need_multiple, need_rank, tensor
from irlint_checks.tvmscript.relax.products import result_dtype
from irlint_checks.tvmscript.relax.types import Shape, Tensor, combined, differ, written

_SPATIAL = {1: "W", 2: "HW", 3: "DHW"}
_RESIZE_METHODS = ("nearest_neighbor", "linear", "cubic")


def _layout(call: Call, name: str, usual: str, default: str | None = None) -> str | None:
    """None unless it is the usual letters in some order."""
    given = call.get(None, name)
    text = default or usual if given is None or given.is_none() else as_str(given)
    if text and text.isupper() and text.isalpha() and not set(text) & set(usual[:2]):
        message = f"`{name}` must be the letters of {usual} in some order, and is {text}"
        raise TENSOR_SHAPE.error(call.site_of(None, name), message)
    return text if text and sorted(text) == sorted(usual) else None


def _note_unlowered(name: str, has: str, needs: str, call: Call) -> None:
    message = f"this `R.{name}` {has}, but TVM can only lower {needs}"
    UNLOWERED_OPERATOR.note(call.site, message, severity=Severity.WARNING)


def _arranged(shape: Shape, old: str, new: str) -> Shape:
    return [shape[old.index(letter)] for letter in new]


def _through_layout(
    name: str, rank: int, call: Call, keyword: str, infer: Callable[[Shape], Shape]
) -> Shape | None:
    """`infer` takes and gives a shape with the batch and the channels first."""
    usual = "NC" + _SPATIAL[rank]
    layout = _layout(call, keyword, usual)
    out_layout = layout and _layout(call, "out_layout", usual, layout)
    if not (layout and out_layout):
        return None
    if out_layout != layout:
        _note_unlowered(name, f"gives {out_layout} for {layout}", "one layout for both", call)
    shape = _arranged(need_rank(name, data(call), rank + 2, call.site), layout, usual)
    return _arranged(infer(shape), usual, out_layout)


def _convolution(rank: int, transposed: bool, call: Call) -> Value:
    name = f"nn.conv{rank}d" + "_transpose" * transposed
    operands, spatial = (data(call), tensor(call, 1, "weight")), _SPATIAL[rank]
    layout = _layout(call, "kernel_layout", ("IO" if transposed else "OI") + spatial)
    if len(call.args) > 6 + transposed or layout is None:
        return Tensor()
    layouts = [_layout(call, "data_layout", f"NC{spatial}"), layout]
    if transposed and layouts[0] and layouts != [f"NC{spatial}", f"IO{spatial}"]:
        _note_unlowered(
            name, f"has {layouts[0]} and {layout}", f"NC{spatial} and IO{spatial}", call
        )
    dtype = result_dtype(name, call, None, operands)
    kernel = _arranged(need_rank(name, operands[1], rank + 2, call.site), layout, "OI" + spatial)
    infer = partial(_spread if transposed else _convolved, call, kernel)
    return Tensor(_through_layout(name, rank, call, "data_layout", infer), dtype)


def _need_channels(channels: Value, expected: Value, call: Call) -> None:
    if differ(channels, expected):
        message = (
            f"the input has {shown(channels)} channels, but the kernel takes {shown(expected)}"
        )
        raise TENSOR_SHAPE.error(call.site, message, channels, expected)


def _convolved(call: Call, kernel: Shape, shape: Shape) -> Shape:
    groups = call.get(5, "groups") or Const(1)
    _need_channels(shape[1], combined("*", kernel[1], groups), call)
    need_multiple(kernel[0], "output channels", groups, "groups", call.site)
    extents = _slid(shape[2:], as_ints(kernel[2:]), call)
    if any(as_int(extent) is not None and (as_int(extent) or 0) <= 0 for extent in extents):
        message = f"a kernel of {written(kernel[2:])} does not fit in {written(shape[2:])}"
        raise TENSOR_SHAPE.error(call.site, message, *shape[2:], *kernel[2:])
    return [shape[0], kernel[0], *extents]


def _spread(call: Call, kernel: Shape, shape: Shape) -> Shape:
    """The result of a transposed convolution."""
    rank, groups = len(shape) - 2, call.get(6, "groups") or Const(1)
    _need_channels(shape[1], kernel[1], call)
    need_multiple(kernel[1], "input channels", groups, "groups", call.site)
    strides, padding = _option(call, 2, "strides", 1, rank), _padding(call, rank)
    extra = _option(call, 4, "output_padding", 0, rank)
    dilation, window = _option(call, 5, "dilation", 1, rank), as_ints(kernel[2:])
    extents: Shape = [UNKNOWN] * rank
    if strides and extra and any(more >= step for more, step in zip(extra, strides, strict=True)):
        raise TENSOR_SHAPE.error(call.site, "`output_padding` must be less than the strides")
    if strides and padding and extra and dilation and window:
        extents = [
            combined(
                "+",
                combined("*", shape[2 + i], Const(strides[i])),
                Const(dilation[i] * (window[i] - 1) + 1 + extra[i] - padding[i] - strides[i]),
            )
            for i in range(rank)
        ]
    return [shape[0], combined("*", kernel[0], groups), *extents]


def _pool(name: str, rank: int, call: Call) -> Value:
    def pooled(shape: Shape) -> Shape:
        window = _option(call, 1, "pool_size", 1, rank)
        rounds_up = (call.get(5, "ceil_mode") or Const(False)).truth()
        return [*shape[:2], *_slid(shape[2:], window, call, rounds_up)]

    shape = None if len(call.args) > 6 else _through_layout(name, rank, call, "layout", pooled)
    return Tensor(shape, data(call).dtype)


def _resized(name: str, rank: int, keyword: str, call: Call) -> Tensor:
    def resized(shape: Shape) -> Shape:
        size = call.get(1, keyword)
        if size is None or size.is_none():
            return shape
        sizes = _option(call, 1, keyword, 1, rank)
        return [*shape[:2], *(map(Const, sizes) if sizes else [UNKNOWN] * rank)]

    shape = None if len(call.args) > 2 else _through_layout(name, rank, call, "layout", resized)
    return Tensor(shape, data(call).dtype)


def _resize_image(call: Call) -> Value:
    method = call.require(4, "method")
    if as_str(method) not in (None, *_RESIZE_METHODS):
        message = f'"{as_str(method)}" is none of the methods {", ".join(_RESIZE_METHODS)}'
        TENSOR_SHAPE.note(call.site_of(4, "method"), message, method)
    result = _resized("image.resize2d", 2, "size", call)
    return Tensor(result.shape, None if call.get(10, "out_dtype") else result.dtype)


def _slid(
    extents: Shape, window: Sequence[int] | None, call: Call, rounds_up: bool | None = False
) -> Shape:
    """The extents after a window has moved over them."""
    rank = len(extents)
    strides, padding = _option(call, 2, "strides", 1, rank), _padding(call, rank)
    dilation = _option(call, 4, "dilation", 1, rank)
    if not (window and strides and padding and dilation and all(strides)) or rounds_up is None:
        return [UNKNOWN] * rank
    result: list[Value] = []
    for i, extent in enumerate(extents):
        slack, whole = padding[i] - dilation[i] * (window[i] - 1) - 1, as_int(extent)
        if whole is None:
            result.append(extent if (slack, strides[i]) == (-1, 1) else UNKNOWN)
            continue
        steps = (whole + slack + (strides[i] - 1) * rounds_up) // strides[i]
        # Releases differ on a last window that starts beyond the input.
        result.append(UNKNOWN if rounds_up and steps * strides[i] >= whole else Const(steps + 1))
    return result


def _padding(call: Call, rank: int) -> Sequence[int] | None:
    """For each axis, that of both ends together."""
    ends = _option(call, 3, "padding", 0, rank, 2 * rank)
    return ends and [ends[i] + ends[rank + i] for i in range(rank)]


def _option(
    call: Call, position: int, name: str, default: int, *counts: int
) -> tuple[int, ...] | None:
    """One number or one of the given counts of them, repeated to the last count."""
    value, site = call.get(position, name) or Const(default), call.site_of(position, name)
    if as_str(value) is not None:
        raise TENSOR_SHAPE.error(site, f'`{name}` takes numbers, not "{as_str(value)}"', value)
    numbers = as_ints(value.items() or (value,))
    if numbers and len(numbers) not in (1, *counts):
        allowed = " or ".join(map(str, counts))
        message = f"`{name}` has {counted(len(numbers), 'number')}, and needs {allowed}"
        raise TENSOR_SHAPE.error(site, message)
    return numbers and numbers * (counts[-1] // len(numbers))


HANDLERS: dict[str, Callable[[Call], Value]] = {
    **{f"nn.conv{rank}d": partial(_convolution, rank, False) for rank in _SPATIAL},
    **{f"nn.conv{rank}d_transpose": partial(_convolution, rank, True) for rank in _SPATIAL},
    **{
        (name := f"nn.{kind}_pool{rank}d"): partial(_pool, name, rank)
        for kind in ("max", "avg")
        for rank in _SPATIAL
    },
    **{
        (name := f"nn.adaptive_avg_pool{rank}d"): partial(_resized, name, rank, "output_size")
        for rank in _SPATIAL
    },
    "image.resize2d": _resize_image,
}
