"""The operators under `R.nn` that take no layout."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial

from irlint_checks.core.wording import counted
from irlint_checks.evaluator.site import Call
from irlint_checks.evaluator.values import Const, Value, as_int, as_str
from irlint_checks.evaluator.values.containers import List, Tuple
from irlint_checks.tvmscript.primfunc.buffers import shown
from irlint_checks.tvmscript.refusals import TENSOR_DTYPE, TENSOR_SHAPE
from irlint_checks.tvmscript.relax.arguments import (
    axes_of,
    common_dtype,
    data,
    need_float,
    need_multiple,
    need_one_axis,
    need_rank,
    tensor,
)
from irlint_checks.tvmscript.relax.types import (
    Fields,
    Tensor,
    combined,
    contradiction,
    differ,
    size_of,
    written,
)


def _softmax(name: str, call: Call) -> Value:
    value = data(call)
    need_float(name, value, call.site)
    need_one_axis(name, call)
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
                raise TENSOR_SHAPE.error(call.site, message, *shape, *needed)
    return Tensor(value.shape, value.dtype)


def _batch_norm(call: Call) -> Value:
    weights = ("gamma", "beta", "moving_mean", "moving_var")
    result = _normalised("nn.batch_norm", weights, "axis", call)
    return Fields([result, tensor(call, 3, weights[2]), tensor(call, 4, weights[3])], is_call=True)


def _dropout(call: Call) -> Value:
    value = data(call)
    return Fields([Tensor(value.shape, value.dtype)] * 2, is_call=True)


def _channel_norm(name: str, call: Call) -> Value:
    """`group_norm`, which has one more argument, and `instance_norm`."""
    value, grouped = data(call), name == "nn.group_norm"
    weights = {"gamma": tensor(call, 1, "gamma"), "beta": tensor(call, 2, "beta")}
    if grouped:
        common_dtype(name, (value, *weights.values()), call.site)
    given = call.require(3 + grouped, "channel_axis")
    if value.shape and (axes := axes_of(given, len(value.shape), call.site)):
        channels = value.shape[axes[0]]
        if grouped:
            need_multiple(channels, "channels", call.require(3, "num_groups"), "groups", call.site)
            if axes[0] in (axes_of(call.require(5, "axes"), len(value.shape), call.site) or ()):
                raise TENSOR_SHAPE.error(call.site, "`axes` must leave out the channel axis")
        for weight, each in weights.items():
            if each.shape and differ(each.shape[0], channels):
                has = f"the input has {shown(channels)} channels"
                message = f"`{weight}` is {written(each.shape)}, but {has}"
                raise TENSOR_SHAPE.error(call.site, message, channels, *each.shape)
    return Tensor(value.shape, value.dtype)


def _pad(call: Call) -> Value:
    value, widths = data(call), call.require(1, "pad_width").items()
    if any(isinstance(each, (Tuple, List)) for each in widths or ()):
        raise TENSOR_SHAPE.error(call.site, "`pad_width` is one flat list, not a list of pairs")
    if value.shape is None or widths is None:
        return Tensor(None, value.dtype)
    if len(widths) != 2 * len(value.shape):
        needs = f"{written(value.shape)} needs {2 * len(value.shape)}"
        message = f"`pad_width` has {counted(len(widths), 'number')}, and {needs}"
        raise TENSOR_SHAPE.error(call.site_of(1, "pad_width"), message)
    added = map(partial(combined, "+"), widths[::2], widths[1::2])
    return Tensor(list(map(partial(combined, "+"), value.shape, added)), value.dtype)


def _batch_flatten(call: Call) -> Value:
    value = data(call)
    return Tensor([value.shape[0], size_of(value.shape[1:])] if value.shape else None, value.dtype)


def _attention(call: Call) -> Value:
    operands = [tensor(call, i, name) for i, name in enumerate(("query", "key", "value"))]
    query, key, value = (need_rank("nn.attention", each, 4, call.site) for each in operands)
    pairs = [
        ("batch size", query[0], key[0]),
        ("batch size", query[0], value[0]),
        ("number of keys", key[1], value[1]),
        ("head size", query[3], key[3]),
    ]
    if isinstance(given := call.get(3, "bias"), Tensor):
        bias = need_rank("nn.attention", given, 4, call.site_of(3, "bias"))
        whats = ("batch size", "number of heads", "number of queries")
        broadcast = zip(whats, (query[0], query[2], query[1]), bias, strict=False)
        pairs += [each for each in broadcast if as_int(each[2]) != 1]
        pairs.append(("number of keys", key[1], bias[3]))
    for what, ours, theirs in pairs:
        if differ(ours, theirs):
            message = f"the {what} of this attention is both {shown(ours)} and {shown(theirs)}"
            raise TENSOR_SHAPE.error(call.site, message, ours, theirs)
    for shape in (key, value):
        need_multiple(query[2], "query heads", shape[2], "key or value heads", call.site)
    return Tensor([*query[:3], value[3]], operands[0].dtype)


def _nll_loss(call: Call) -> Value:
    scores, targets = tensor(call, 0, "predictions"), tensor(call, 1, "targets")
    if targets.dtype and targets.dtype.is_float:
        raise TENSOR_DTYPE.error(call.site, f"targets must be integers, and are {targets.dtype}")
    if scores.shape and len(scores.shape) > 1 and targets.shape is not None:
        needed = [scores.shape[0], *scores.shape[2:]]
        if contradiction(Tensor(needed), Tensor(targets.shape)):
            needs = f"{written(scores.shape)} needs {written(needed)}"
            raise TENSOR_SHAPE.error(
                call.site, f"targets are {written(targets.shape)}, but {needs}"
            )
    is_reduced = as_str(call.get(3, "reduction") or Const("mean")) in ("mean", "sum")
    return Tensor(() if is_reduced else None, scores.dtype)


HANDLERS: dict[str, Callable[[Call], Value]] = {
    **{f"nn.{name}": partial(_softmax, f"nn.{name}") for name in ("softmax", "log_softmax")},
    **{name: partial(_channel_norm, name) for name in ("nn.group_norm", "nn.instance_norm")},
    **dict.fromkeys(("nn.attention", "nn.attention_bias"), _attention),
    "nn.layer_norm": partial(_normalised, "nn.layer_norm", ("gamma", "beta"), "axes"),
    "nn.rms_norm": partial(_normalised, "nn.rms_norm", ("weight",), "axes"),
    "nn.batch_norm": _batch_norm,
    "nn.batch_flatten": _batch_flatten,
    "nn.dropout": _dropout,
    "nn.nll_loss": _nll_loss,
    "nn.pad": _pad,
}
