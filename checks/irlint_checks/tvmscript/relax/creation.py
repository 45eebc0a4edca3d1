"""Relax's operators that make a new tensor or shape."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial

from irlint_checks.evaluator.site import Call
from irlint_checks.evaluator.values import UNKNOWN, Const, Value, as_ints
from irlint_checks.evaluator.values.containers import List, Tuple
from irlint_checks.tensors.dtypes import INT64, DType, parse_dtype
from irlint_checks.tensors.numpy import Array
from irlint_checks.tvmscript.primfunc.expressions import dtype_argument, dtype_of
from irlint_checks.tvmscript.relax.arguments import (
    data,
    is_number,
    need_rank,
    shape_argument,
    tensor,
)
from irlint_checks.tvmscript.relax.types import ShapeValue, Tensor

_NARROWED = {"float64": "float32", "int64": "int32"}
"""What `R.const` makes of NumPy's default dtypes."""


def _constant(call: Call) -> Value:
    value = call.require(0, "value")
    given = call.get(1, "dtype")
    dtype = dtype_argument(call, 1, "dtype") if given else _own_dtype(value)
    if isinstance(value, Array):
        return Tensor(value.shape, dtype)
    shape: list[Value] = []
    while isinstance(value, (Tuple, List)) and (items := value.items()):
        shape.append(Const(len(items)))
        value = items[0]
    return Tensor(shape if isinstance(value, Const) else None, dtype)


def _own_dtype(value: Value) -> DType | None:
    if isinstance(value, Array):
        name = value.dtype
    else:
        name = str(dtype_of(value)) if is_number(value) else None
    return parse_dtype(_NARROWED.get(name or "", name))


def _filled(call: Call) -> Value:
    return Tensor(shape_argument(call, 0, "shape"), dtype_argument(call, 1, "dtype"))


def _full(call: Call) -> Value:
    fill = tensor(call, 1, "fill_value")
    need_rank("full", fill, 0, call.site)
    dtype = dtype_argument(call, 2, "dtype", default=fill.dtype)
    return Tensor(shape_argument(call, 0, "shape"), dtype)


def _like(dtype_at: int, call: Call) -> Value:
    value = data(call)
    return Tensor(value.shape, dtype_argument(call, dtype_at, "dtype", default=value.dtype))


def _full_like(call: Call) -> Value:
    need_rank("full_like", tensor(call, 1, "fill_value"), 0, call.site)
    return _like(2, call)


def _arange(call: Call) -> Value:
    given = [call.get(i, name) for i, name in enumerate(("start", "end", "step"))]
    numbers = as_ints(each for each in given if each is not None)
    dtype = dtype_argument(call, 3, "dtype", default=INT64 if numbers else None)
    if not numbers or (given[2] and not (given[1] and numbers[-1])) or max(map(abs, numbers)) >> 60:
        call.escape()
        return Tensor([UNKNOWN], dtype)
    return Tensor([Const(len(range(*numbers))) if range(*numbers) else UNKNOWN], dtype)


HANDLERS: dict[str, Callable[[Call], Value]] = {
    **dict.fromkeys(("zeros", "ones"), _filled),
    **dict.fromkeys(("zeros_like", "ones_like"), partial(_like, 1)),
    "full": _full,
    "full_like": _full_like,
    "arange": _arange,
    "shape": ShapeValue,
    "const": _constant,
}
