"""Relax's element-wise operators, reductions and matrix products."""

from __future__ import annotations

import ast
from collections.abc import Callable, Sequence
from functools import partial
from itertools import zip_longest

from irlint_checks.core.finding import Severity
from irlint_checks.evaluator.containers import List, Tuple
from irlint_checks.evaluator.site import Call, Site
from irlint_checks.evaluator.values import UNKNOWN, Const, Value, as_int, as_str
from irlint_checks.tir.dtypes import DType
from irlint_checks.tvmscript.faults import NotATensor, TensorDtype, TensorShape
from irlint_checks.tvmscript.primfunc.buffers import shown
from irlint_checks.tvmscript.primfunc.expressions import (
    BOOL,
    FLOAT32,
    INT64,
    Typed,
    Var,
    dtype_argument,
    dtype_of,
)
from irlint_checks.tvmscript.relax.arguments import (
    as_constant,
    axes_of,
    common_dtype,
    data,
    need_float,
    shape_argument,
    tensor,
)
from irlint_checks.tvmscript.relax.types import Shape, Tensor, differ, same, written

ARITHMETIC = {
    "+": "add", "-": "subtract", "*": "multiply", "/": "divide", "//": "floor_divide",
    "**": "power",
}  # fmt: skip
COMPARISONS = {"<": "less", "<=": "less_equal", ">": "greater", ">=": "greater_equal"}
_TESTS = (*COMPARISONS.values(), "equal", "not_equal")
_FLOAT_ONLY = (
    "exp log sqrt rsqrt sigmoid tanh sin cos tan erf asin acos atan sinh cosh asinh acosh atanh "
    "nn.gelu nn.gelu_tanh nn.silu"
)
_ANY_DTYPE = "abs negative floor ceil round sign square clip tril triu zeros_like ones_like nn.relu"
_ONE = Const(1)


def binary(name: str, call: Call) -> Value:
    operands = [call.require(0, "x1"), call.require(1, "x2")]
    for index, operand in enumerate(operands):
        if isinstance(operand, Const) and not isinstance(operand, Typed) and dtype_of(operand):
            _refuse_number(name, operand, operands[1 - index], _operand_site(call, index), call)
            return operands[1 - index] if name not in _TESTS else UNKNOWN
    left, right = tensor(call, 0, "x1"), tensor(call, 1, "x2")
    dtype = BOOL if name in _TESTS else common_dtype(name, (left, right), call.site)
    return Tensor(broadcast(left.shape, right.shape, call.site), dtype)


def _operand_site(call: Call, index: int) -> Site:
    match node := call.site.node:
        case ast.BinOp():
            return call.site.at((node.left, node.right)[index])
        case ast.Compare():
            return call.site.at((node.left, node.comparators[0])[index])
    return call.site_of(index, f"x{index + 1}")


def _refuse_number(name: str, number: Const, other: Value, site: Site, call: Call) -> None:
    """From 0.26 the functions, but not the operators, take a number of the tensor's own kind."""
    dtype = other.dtype if isinstance(other, Tensor) else None
    fits = dtype is None or (
        dtype == FLOAT32 if isinstance(number.value, float) else dtype.is_integer
    )
    lenient = isinstance(call.site.node, ast.Call) and (fits or name in _TESTS)
    message = f"Relax needs a tensor here, and {number.value} is a Python number"
    fixes = as_constant(number, dtype, site)
    NotATensor.note(site, message, before="0.26" if lenient else None, fixes=fixes)


def broadcast(left: Shape | None, right: Shape | None, site: Site) -> Shape | None:
    if left is None or right is None:
        return None
    extents: list[Value] = []
    for ours, theirs in zip_longest(left[::-1], right[::-1], fillvalue=_ONE):
        if as_int(ours) == 1 or as_int(theirs) == 1 or same(ours, theirs):
            extents.insert(0, theirs if as_int(ours) == 1 else ours)
            continue
        pair = f"{written(left)} and {written(right)}"
        if as_int(ours) is not None and as_int(theirs) is not None:
            raise TensorShape.error(site, f"{pair} cannot be broadcast together", ours, theirs)
        if all(isinstance(each, Var) or as_int(each) for each in (ours, theirs)):
            equal = f"{shown(ours)} is {shown(theirs)}"
            message = f"{pair} broadcast only if {equal}, which a build cannot prove"
            TensorShape.note(site, message, severity=Severity.WARNING)
        return [UNKNOWN] * max(len(left), len(right))
    return extents


def _unary(name: str, call: Call) -> Value:
    value = data(call)
    if name in _FLOAT_ONLY.split():
        need_float(name, value, call.site)
    return Tensor(value.shape, None if name.endswith("_like") else value.dtype)


def _where(call: Call) -> Value:
    condition = tensor(call, 0, "condition")
    if condition.dtype and condition.dtype != BOOL:
        message = f"the condition of `R.where` must be bool, and is {condition.dtype}"
        raise TensorDtype.error(call.site, message)
    arms = tensor(call, 1, "x1"), tensor(call, 2, "x2")
    shape = broadcast(
        broadcast(arms[0].shape, arms[1].shape, call.site), condition.shape, call.site
    )
    return Tensor(shape, common_dtype("where", arms, call.site))


def _reduction(name: str, call: Call) -> Value:
    value, axis = data(call), call.get(1, "axis")
    dtype = INT64 if name.startswith("arg") else value.dtype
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


def _matmul(call: Call) -> Value:
    operands = tensor(call, 0, "x1"), tensor(call, 1, "x2")
    dtype = result_dtype("matmul", call, 2, operands)
    return Tensor(_product(operands[0].shape, operands[1].shape, call.site), dtype)


def _linear(call: Call) -> Value:
    value, weight = tensor(call, 0, "data"), tensor(call, 1, "weight")
    dtype = result_dtype("linear", call, 3, (value, weight))
    shape = _product(value.shape, weight.shape and weight.shape[::-1], call.site, transposed=True)
    if (bias := call.get(2, "bias")) is None or bias.is_none():
        return Tensor(shape, dtype)
    terms = Tensor(shape, dtype), tensor(call, 2, "bias")
    return Tensor(
        broadcast(shape, terms[1].shape, call.site), common_dtype("linear", terms, call.site)
    )


def result_dtype(
    name: str, call: Call, position: int | None, operands: Sequence[Tensor]
) -> DType | None:
    """`out_dtype` if it is given, and then the operands may differ."""
    given = call.get(position, "out_dtype")
    if given is None or given.is_none() or as_str(given) in ("", "void"):
        return common_dtype(name, operands, call.site)
    return dtype_argument(call, position, "out_dtype")


def _product(
    left: Shape | None, right: Shape | None, site: Site, transposed: bool = False
) -> Shape | None:
    if left is None or right is None:
        return None
    if not left or not right:
        raise TensorShape.error(site, "a matrix product cannot take a scalar")
    inner = right[-2] if len(right) > 1 else right[0]
    if differ(left[-1], inner):
        second = f"the transpose of {written(right[::-1])}" if transposed else written(right)
        pair = f"{written(left)} by {second}"
        message = f"cannot multiply {pair}: {shown(left[-1])} is not {shown(inner)}"
        raise TensorShape.error(site, message, left[-1], inner)
    batch = broadcast(left[:-2], right[:-2], site) or ()
    return [*batch, *left[-2:-1], *(right[-1:] if len(right) > 1 else ())]


def _constant(call: Call) -> Value:
    value = call.require(0, "value")
    is_number = isinstance(value, Const) and not isinstance(value, Typed) and dtype_of(value)
    given = call.get(1, "dtype")
    dtype = dtype_argument(call, 1, "dtype") if given else dtype_of(value) if is_number else None
    shape: list[Value] = []
    while isinstance(value, Tuple | List) and (items := value.items()):
        shape.append(Const(len(items)))
        value = items[0]
    return Tensor(shape if isinstance(value, Const) else None, dtype)


def _filled(dtype_at: int, call: Call) -> Value:
    return Tensor(shape_argument(call, 0, "shape"), dtype_argument(call, dtype_at, "dtype"))


HANDLERS: dict[str, Callable[[Call], Value]] = {
    **{
        name: partial(binary, name)
        for name in (*ARITHMETIC.values(), *_TESTS, "maximum", "minimum")
    },
    **{name: partial(_unary, name) for name in f"{_FLOAT_ONLY} {_ANY_DTYPE}".split()},
    **{
        name: partial(_reduction, name)
        for name in ("sum", "mean", "max", "min", "prod", "std", "variance", "argmax", "argmin")
    },
    **dict.fromkeys(("zeros", "ones"), partial(_filled, 1)),
    "full": partial(_filled, 2),
    "astype": lambda call: Tensor(data(call).shape, dtype_argument(call, 1, "dtype")),
    "const": _constant,
    "where": _where,
    "matmul": _matmul,
    "linear": _linear,
}
