"""Relax's operators that work along an axis: reductions, scans and rankings."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial

from irlint_checks.evaluator.site import Call
from irlint_checks.evaluator.values import UNKNOWN, Const, Value, as_int, as_str
from irlint_checks.tensors.dtypes import INT32, INT64
from irlint_checks.tvmscript.primfunc.expressions import dtype_argument
from irlint_checks.tvmscript.relax.arguments import axes_of, data, need_one_axis
from irlint_checks.tvmscript.relax.types import Fields, Tensor, size_of

_ONE = Const(1)


def _reduction(name: str, call: Call) -> Value:
    value, axis = data(call), call.get(1, "axis")
    dtype = INT64 if name.startswith("arg") else value.dtype
    if name.startswith("arg"):
        need_one_axis(name, call)
    keep = (call.get(2, "keepdims") or Const(False)).truth()
    if value.shape is None:
        return Tensor(None, dtype)
    everything = axis is None or axis.is_none()
    rank = len(value.shape)
    axes = axes_of(axis, rank, call.site) if axis and not everything else list(range(rank))
    if axes is None or keep is None:
        return Tensor(None, dtype)
    kept = [
        (_ONE if i in axes else each) for i, each in enumerate(value.shape) if keep or i not in axes
    ]
    return Tensor(kept, dtype)


def _scan(call: Call) -> Value:
    value, axis = data(call), call.get(1, "axis")
    shape = value.shape
    if shape is not None and (axis is None or axis.is_none()):
        shape = [size_of(shape)]
    elif shape is not None and axis and axes_of(axis, len(shape), call.site) is None:
        shape = None
    return Tensor(shape, dtype_argument(call, 2, "dtype", default=value.dtype))


def _top(call: Call) -> Value:
    value, count = data(call), as_int(call.get(1, "k") or _ONE)
    shape, axis = None, call.get(2, "axis") or Const(-1)
    if value.shape and (axes := axes_of(axis, len(value.shape), call.site)):
        shape = list(value.shape)
        fits = count and 0 < count <= (as_int(shape[axes[0]]) or 0)
        shape[axes[0]] = Const(count) if fits else UNKNOWN
    values = Tensor(shape, value.dtype)
    indices = Tensor(shape, dtype_argument(call, 5, "dtype", default=INT32))
    results = {
        "values": values,
        "indices": indices,
        "both": Fields([values, indices], is_call=True),
    }
    return results.get(as_str(call.get(3, "ret_type") or Const("both")) or "", UNKNOWN)


HANDLERS: dict[str, Callable[[Call], Value]] = {
    **{
        name: partial(_reduction, name)
        for name in ("sum", "mean", "max", "min", "prod", "std", "variance", "argmax", "argmin")
    },
    **dict.fromkeys(("cumsum", "cumprod"), _scan),
    "argsort": lambda call: Tensor(
        data(call).shape, dtype_argument(call, 3, "dtype", default=INT32)
    ),
    "topk": _top,
}
