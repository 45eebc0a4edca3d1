"""The operators under `R.nn`."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial

from irlint_checks.evaluator.site import Call
from irlint_checks.evaluator.values import UNKNOWN, Const, Value, as_int, as_ints, as_str
from irlint_checks.tvmscript.faults import TensorShape
from irlint_checks.tvmscript.primfunc.buffers import shown
from irlint_checks.tvmscript.relax.arguments import (
    axes_of,
    common_dtype,
    data,
    need_float,
    need_rank,
    tensor,
)
from irlint_checks.tvmscript.relax.arithmetic import result_dtype
from irlint_checks.tvmscript.relax.types import Fields, Shape, Tensor, combined, differ, written

_SPATIAL = {1: "W", 2: "HW", 3: "DHW"}


def _softmax(name: str, call: Call) -> Value:
    value = data(call)
    need_float(name, value, call.site)
    if value.shape:
        axes_of(call.get(1, "axis") or Const(-1), len(value.shape), call.site)
    return Tensor(value.shape, value.dtype)


def _normalised(name: str, weights: tuple[str, ...], axes_name: str, call: Call) -> Tensor:
    value = data(call)
    given = [tensor(call, position, weight) for position, weight in enumerate(weights, 1)]
    need_float(name, value, call.site)
    common_dtype(name, (value, *given), call.site)
    stated = call.get(len(weights) + 1, axes_name) or Const(-1)
    axes = None if value.shape is None else axes_of(stated, len(value.shape), call.site)
    if value.shape is not None and axes is not None:
        needed = [value.shape[axis] for axis in axes]
        for weight, shape in zip(weights, (each.shape for each in given), strict=True):
            if shape is not None and (len(shape) != len(axes) or any(map(differ, shape, needed))):
                message = (
                    f"`{weight}` is {written(shape)}, but the normalised axes are {written(needed)}"
                )
                raise TensorShape.error(call.site, message, *shape, *needed)
    return Tensor(value.shape, value.dtype)


def _batch_norm(call: Call) -> Value:
    weights = ("gamma", "beta", "moving_mean", "moving_var")
    result = _normalised("nn.batch_norm", weights, "axis", call)
    return Fields([result, tensor(call, 3, weights[2]), tensor(call, 4, weights[3])], is_call=True)


def _dropout(call: Call) -> Value:
    value = data(call)
    return Fields([Tensor(value.shape, value.dtype)] * 2, is_call=True)


def _has_default_layouts(call: Call, rank: int, most_positional: int) -> bool:
    defaults = {"kernel_layout": "OI" + _SPATIAL[rank]}
    return (
        call.complete
        and len(call.args) <= most_positional
        and all(
            as_str(value) == defaults.get(name, "NC" + _SPATIAL[rank]) or value.is_none()
            for name, value in call.keywords.items()
            if name.endswith("layout")
        )
    )


def _convolution(rank: int, call: Call) -> Value:
    name, operands = f"nn.conv{rank}d", (data(call), tensor(call, 1, "weight"))
    if not _has_default_layouts(call, rank, 6):
        return Tensor()
    dtype = result_dtype(name, call, None, operands)
    shape, kernel = (need_rank(name, each, rank + 2, call.site) for each in operands)
    groups = call.get(5, "groups") or Const(1)
    if differ(shape[1], expected := combined("*", kernel[1], groups)):
        message = (
            f"the input has {shown(shape[1])} channels, but the kernel takes {shown(expected)}"
        )
        raise TensorShape.error(call.site, message, shape[1], expected)
    return Tensor([shape[0], kernel[0], *_slid(shape[2:], as_ints(kernel[2:]), call)], dtype)


def _pool(name: str, rank: int, call: Call) -> Value:
    value = data(call)
    if not _has_default_layouts(call, rank, 5):
        return Tensor(None, value.dtype)
    shape = need_rank(name, value, rank + 2, call.site)
    rounds_up = (call.get(None, "ceil_mode") or Const(False)).truth() is not False
    window = None if rounds_up else _per_axis(call.get(1, "pool_size") or Const(1), rank)
    return Tensor([*shape[:2], *_slid(shape[2:], window, call)], value.dtype)


def _adaptive_pool(call: Call) -> Value:
    value = data(call)
    if not _has_default_layouts(call, 2, 2):
        return Tensor(None, value.dtype)
    shape = need_rank("nn.adaptive_avg_pool2d", value, 4, call.site)
    sizes = _per_axis(call.require(1, "output_size"), 2)
    return Tensor([*shape[:2], *(map(Const, sizes) if sizes else [UNKNOWN] * 2)], value.dtype)


def _slid(extents: Shape, window: tuple[int, ...] | None, call: Call) -> Shape:
    """The extents after a window has moved over them."""
    rank = len(extents)
    strides = _per_axis(call.get(2, "strides") or Const(1), rank)
    padding = _per_axis(call.get(3, "padding") or Const(0), 2 * rank)
    dilation = _per_axis(call.get(4, "dilation") or Const(1), rank)
    if not (window and strides and padding and dilation and all(strides)):
        return [UNKNOWN] * rank
    slack = [
        padding[i] + padding[rank + i] - dilation[i] * (window[i] - 1) - 1 for i in range(rank)
    ]
    return [
        UNKNOWN if (whole := as_int(extent)) is None else Const((whole + more) // stride + 1)
        for extent, more, stride in zip(extents, slack, strides, strict=True)
    ]


def _per_axis(value: Value, count: int) -> tuple[int, ...] | None:
    numbers = as_ints(value.items() or (value,))
    return numbers * (count // len(numbers)) if numbers and count % len(numbers) == 0 else None


def _attention(call: Call) -> Value:
    operands = [tensor(call, i, name) for i, name in enumerate(("query", "key", "value"))]
    query, _, value = (need_rank("nn.attention", each, 4, call.site) for each in operands)
    return Tensor([*query[:3], value[3]], operands[0].dtype)


HANDLERS: dict[str, Callable[[Call], Value]] = {
    **{f"nn.{name}": partial(_softmax, f"nn.{name}") for name in ("softmax", "log_softmax")},
    **{f"nn.conv{rank}d": partial(_convolution, rank) for rank in _SPATIAL},
    **{
        f"nn.{kind}_pool{rank}d": partial(_pool, f"nn.{kind}_pool{rank}d", rank)
        for kind in ("max", "avg")
        for rank in _SPATIAL
    },
    "nn.adaptive_avg_pool2d": _adaptive_pool,
    "nn.layer_norm": partial(_normalised, "nn.layer_norm", ("gamma", "beta"), "axes"),
    "nn.rms_norm": partial(_normalised, "nn.rms_norm", ("weight",), "axes"),
    "nn.batch_norm": _batch_norm,
    "nn.dropout": _dropout,
    "nn.attention": _attention,
}
