"""Relax's element-wise operators, and how they broadcast."""

from __future__ import annotations

import ast
from collections.abc import Callable, Sequence
from functools import partial

from irlint_checks.core.finding import Severity
from irlint_checks.evaluator.site import Call, Site
from irlint_checks.evaluator.values import UNKNOWN, Const, Value, as_int
from irlint_checks.tensors import shapes
from irlint_checks.tensors.dtypes import BOOL, DType
from irlint_checks.tvmscript.primfunc.expressions import dtype_argument, dtype_of
from irlint_checks.tvmscript.refusals import NOT_A_TENSOR, TENSOR_DTYPE, TENSOR_SHAPE
from irlint_checks.tvmscript.relax.arguments import (
    arithmetic_dtype,
    as_constant,
    common_dtype,
    data,
    is_number,
    need_float,
    tensor,
    warn_unproven,
)
from irlint_checks.tvmscript.relax.types import Shape, Tensor, same, written

ARITHMETIC = {
    "+": "add", "-": "subtract", "*": "multiply", "/": "divide", "//": "floor_divide",
    "%": "mod", "**": "power",
}  # fmt: skip
COMPARISONS = {"<": "less", "<=": "less_equal", ">": "greater", ">=": "greater_equal"}
_TESTS = (*COMPARISONS.values(), "equal", "not_equal")
_FLOAT_ONLY = (
    "exp log sqrt rsqrt sigmoid tanh sin cos tan erf asin acos atan sinh cosh asinh acosh atanh "
    "nn.gelu nn.gelu_tanh nn.silu nn.leakyrelu nn.softplus nn.selu"
)
_ANY_DTYPE = (
    "abs negative floor ceil round trunc sign square logical_not bitwise_not sort "
    "nn.relu nn.relu6 nn.prelu"
)
_BITWISE = ("bitwise_and", "bitwise_or", "bitwise_xor", "left_shift", "right_shift")
_LOGICAL = ("logical_and", "logical_or", "logical_xor")


def binary(name: str, call: Call) -> Value:
    operands = [call.require(0, "x1"), call.require(1, "x2")]
    for index, operand in enumerate(operands):
        if isinstance(operand, Const) and is_number(operand):
            _refuse_number(name, operand, operands[1 - index], _operand_site(call, index), call)
            return UNKNOWN if name in _TESTS else _with_number(operand, operands[1 - index])
    left, right = tensor(call, 0, "x1"), tensor(call, 1, "x2")
    if name in _LOGICAL:
        dtype = BOOL if left.dtype == right.dtype == BOOL else None
    else:
        dtype = BOOL if name in _TESTS else arithmetic_dtype(name, (left, right), call.site)
    if name in _BITWISE and dtype and dtype.is_float:
        raise TENSOR_DTYPE.error(call.site, f"`R.{name}` needs integer tensors, and gets {dtype}")
    _warn_unlowered(name, (left.dtype, right.dtype) if name in _LOGICAL else (dtype,), call.site)
    return Tensor(broadcast(left.shape, right.shape, call.site), dtype)


def _warn_unlowered(name: str, dtypes: Sequence[DType | None], site: Site) -> None:
    """These parse with any dtype, and only a back end other than TVM's own might build them."""
    for dtype in filter(None, dtypes):
        if name.startswith("logical_") and dtype != BOOL:
            needed = "bool"
        elif name == "power" and dtype.is_integer:
            needed = "float"
        elif name == "bitwise_not" and dtype.is_float:
            needed = "integer"
        else:
            continue
        message = f"`R.{name}` builds only for {needed} tensors, and gets {dtype}"
        TENSOR_DTYPE.note(site, message, severity=Severity.WARNING)
        return


def _with_number(number: Const, other: Value) -> Value:
    """A number counts as a tensor of one element, which makes a scalar a vector."""
    if not isinstance(other, Tensor):
        return UNKNOWN
    dtype = None if BOOL in (dtype_of(number), other.dtype) else other.dtype
    return Tensor(other.shape or None, dtype)


def _operand_site(call: Call, index: int) -> Site:
    match node := call.site.node:
        case ast.BinOp():
            return call.site.at((node.left, node.right)[index])
        case ast.Compare():
            return call.site.at((node.left, node.comparators[0])[index])
    return call.site_of(index, f"x{index + 1}")


def _refuse_number(name: str, number: Const, other: Value, site: Site, call: Call) -> None:
    """From 0.26 the functions, but not the operators, take a number of the tensor's own dtype."""
    dtype = other.dtype if isinstance(other, Tensor) else None
    fits = dtype in (None, BOOL, dtype_of(number)) or dtype_of(number) == BOOL
    lenient = isinstance(call.site.node, ast.Call) and (fits or name in (*_TESTS, *_LOGICAL))
    message = f"Relax needs a tensor here, and {number.value} is a Python number"
    fixes = as_constant(number, dtype, site, call.site)
    NOT_A_TENSOR.note(site, message, before="0.26" if lenient else None, fixes=fixes)


def broadcast(left: Shape | None, right: Shape | None, site: Site) -> Shape | None:
    if left is None or right is None:
        return None
    for ours, theirs in shapes.aligned(left, right):
        if as_int(ours) == 1 or as_int(theirs) == 1 or same(ours, theirs):
            continue
        pair = f"{written(left)} and {written(right)}"
        if as_int(ours) is not None and as_int(theirs) is not None:
            raise TENSOR_SHAPE.error(site, f"{pair} cannot be broadcast together", ours, theirs)
        warn_unproven(f"{pair} broadcast", ours, theirs, site)
        return [UNKNOWN] * max(len(left), len(right))
    return shapes.broadcast(left, right)


def _unary(name: str, call: Call) -> Value:
    value = data(call)
    if name in _FLOAT_ONLY.split():
        need_float(name, value, call.site)
    _warn_unlowered(name, (value.dtype,), call.site)
    return Tensor(value.shape, BOOL if name.startswith("is") else value.dtype)


def _clip(call: Call) -> Value:
    for position, name in ((1, "min"), (2, "max")):
        if isinstance(call.get(position, name), Tensor):
            message = "a bound of `R.clip` must be a number: for a tensor, use `R.maximum`"
            raise NOT_A_TENSOR.error(call.site_of(position, name), message, since="0.26")
    return _unary("clip", call)


def _triangle(name: str, call: Call) -> Value:
    if (shape := data(call).shape) is not None and len(shape) < 2:
        message = f"`R.{name}` needs at least 2 dimensions, and gets {written(shape)}"
        raise TENSOR_SHAPE.error(call.site, message)
    return _unary(name, call)


def _where(call: Call) -> Value:
    condition = tensor(call, 0, "condition")
    if condition.dtype and condition.dtype != BOOL:
        message = f"the condition of `R.where` must be bool, and is {condition.dtype}"
        raise TENSOR_DTYPE.error(call.site, message)
    arms = tensor(call, 1, "x1"), tensor(call, 2, "x2")
    shape = broadcast(
        broadcast(arms[0].shape, arms[1].shape, call.site), condition.shape, call.site
    )
    return Tensor(shape, common_dtype("where", arms, call.site))


HANDLERS: dict[str, Callable[[Call], Value]] = {
    **{
        name: partial(binary, name)
        for name in (*ARITHMETIC.values(), *_TESTS, "maximum", "minimum")
    },
    **{name: partial(binary, name) for name in (*_BITWISE, *_LOGICAL, "floor_mod")},
    **{name: partial(_unary, name) for name in f"{_FLOAT_ONLY} {_ANY_DTYPE}".split()},
    **{name: partial(_unary, name) for name in ("isnan", "isinf", "isfinite")},
    **{name: partial(_triangle, name) for name in ("tril", "triu")},
    "clip": _clip,
    "astype": lambda call: Tensor(data(call).shape, dtype_argument(call, 1, "dtype")),
    "where": _where,
}
