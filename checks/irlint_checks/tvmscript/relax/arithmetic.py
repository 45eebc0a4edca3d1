"""Relax's element-wise operators, reductions and matrix products."""

from __future__ import annotations

import ast
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import zip_longest

from irlint_checks.core.finding import Severity
from irlint_checks.evaluator.containers import List, Tuple
from irlint_checks.evaluator.site import Call, Site
from irlint_checks.evaluator.values import UNKNOWN, Const, Value, as_int, as_ints, as_str
from irlint_checks.python.arrays import Array
from irlint_checks.tir.dtypes import DType, parse_dtype
from irlint_checks.tvmscript.edits import offer, without_keyword
from irlint_checks.tvmscript.faults import NotATensor, TensorDtype, TensorShape
from irlint_checks.tvmscript.primfunc.buffers import shown
from irlint_checks.tvmscript.primfunc.expressions import (
    BOOL,
    FLOAT32,
    INT32,
    INT64,
    dtype_argument,
    dtype_of,
)
from irlint_checks.tvmscript.relax.arguments import (
    as_constant,
    axes_of,
    common_dtype,
    data,
    is_number,
    need_float,
    need_one_axis,
    need_rank,
    shape_argument,
    tensor,
    warn_unproven,
)
from irlint_checks.tvmscript.relax.types import (
    Fields,
    Shape,
    ShapeValue,
    Tensor,
    differ,
    same,
    size_of,
    written,
)
from irlint_grammars.edits import TextEdit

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
_NARROWED = {"float64": "float32", "int64": "int32"}
"""What `R.const` makes of NumPy's default dtypes."""
_ONE = Const(1)


def binary(name: str, call: Call) -> Value:
    operands = [call.require(0, "x1"), call.require(1, "x2")]
    for index, operand in enumerate(operands):
        if isinstance(operand, Const) and is_number(operand):
            _refuse_number(name, operand, operands[1 - index], _operand_site(call, index), call)
            return operands[1 - index] if name not in _TESTS else UNKNOWN
    left, right = tensor(call, 0, "x1"), tensor(call, 1, "x2")
    if name in _LOGICAL:
        dtype = BOOL if left.dtype == right.dtype == BOOL else None
    else:
        dtype = BOOL if name in _TESTS else common_dtype(name, (left, right), call.site)
    if name in _BITWISE and dtype and dtype.is_float:
        raise TensorDtype.error(call.site, f"`R.{name}` needs integer tensors, and gets {dtype}")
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
    lenient = isinstance(call.site.node, ast.Call) and (fits or name in (*_TESTS, *_LOGICAL))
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
        warn_unproven(f"{pair} broadcast", ours, theirs, site)
        return [UNKNOWN] * max(len(left), len(right))
    return extents


def _unary(name: str, call: Call) -> Value:
    value = data(call)
    if name in _FLOAT_ONLY.split():
        need_float(name, value, call.site)
    return Tensor(value.shape, BOOL if name.startswith("is") else value.dtype)


def _like(dtype_at: int, call: Call) -> Value:
    value = data(call)
    return Tensor(value.shape, dtype_argument(call, dtype_at, "dtype", default=value.dtype))


def _clip(call: Call) -> Value:
    for position, name in ((1, "min"), (2, "max")):
        if isinstance(call.get(position, name), Tensor):
            message = "a bound of `R.clip` must be a number: for a tensor, use `R.maximum`"
            raise NotATensor.error(call.site_of(position, name), message, since="0.26")
    return _unary("clip", call)


def _triangle(name: str, call: Call) -> Value:
    if (shape := data(call).shape) is not None and len(shape) < 2:
        message = f"`R.{name}` needs at least 2 dimensions, and gets {written(shape)}"
        raise TensorShape.error(call.site, message)
    return _unary(name, call)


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


def _arange(call: Call) -> Value:
    given = [call.get(i, name) for i, name in enumerate(("start", "end", "step"))]
    numbers = as_ints(each for each in given if each is not None)
    dtype = dtype_argument(call, 3, "dtype", default=INT64 if numbers else None)
    if not numbers or (given[2] and not (given[1] and numbers[-1])) or max(map(abs, numbers)) >> 60:
        call.escape()
        return Tensor([UNKNOWN], dtype)
    return Tensor([Const(len(range(*numbers))) if range(*numbers) else UNKNOWN], dtype)


def _einsum(call: Call) -> Value:
    listed, text = call.require(0, "operands"), as_str(call.get(1, "subscripts")) or ""
    tensors = [each if isinstance(each, Tensor) else Tensor() for each in listed.items() or ()]
    dtype = common_dtype("einsum", tensors, call.site)
    inputs, arrow, output = text.replace(" ", "").partition("->")
    if not arrow or "." in text or len(words := inputs.split(",")) != len(tensors):
        return Tensor(None, dtype)
    extents: dict[str, Value] = {}
    for word, each in zip(words, tensors, strict=True):
        if each.shape is None or len(word) < len(each.shape):
            return Tensor(None, dtype)
        shape = need_rank("einsum", each, len(word), call.site)
        for letter, extent in zip(word, shape, strict=True):
            known = extents.setdefault(letter, extent)
            if as_int(known) == 1:
                extents[letter] = extent
            elif (pair := as_ints((known, extent))) and pair[1] not in (1, pair[0]):
                message = f"`{letter}` stands for both {pair[0]} and {pair[1]}"
                raise TensorShape.error(call.site, message, known, extent)
    return Tensor([extents.get(letter, UNKNOWN) for letter in output], dtype)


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
    if as_str(given) in ("", "void"):
        _note_void(call)
    if given is None or given.is_none() or as_str(given) in ("", "void"):
        return common_dtype(name, operands, call.site)
    return dtype_argument(call, position, "out_dtype")


def _note_void(call: Call) -> None:
    """Older releases print `out_dtype="void"` for the dtype of the operands."""
    site, parser = call.site, call.site.evaluator.dialect
    is_annotated = getattr(parser, "annotated", None) is site.node
    is_refused = is_annotated and getattr(parser, "verified", False)

    def edits() -> Iterator[TextEdit]:
        if isinstance(node := site.node, ast.Call):
            source, keywords = site.module.source, node.keywords
            yield from (without_keyword(source, node, k) for k in keywords if k.arg == "out_dtype")

    TensorDtype.note(
        call.site_of(None, "out_dtype"),
        "this gives a tensor of dtype void, not of its operands' dtype,",
        since="0.26",
        severity=None if is_refused else Severity.WARNING,
        fixes=offer("Remove `out_dtype=`", edits),
    )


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
    given = call.get(1, "dtype")
    dtype = (
        dtype_argument(call, 1, "dtype") if given else dtype_of(value) if is_number(value) else None
    )
    if isinstance(value, Array):
        own = parse_dtype(_NARROWED.get(value.dtype or "", value.dtype))
        return Tensor(value.shape, dtype if given else own)
    shape: list[Value] = []
    while isinstance(value, Tuple | List) and (items := value.items()):
        shape.append(Const(len(items)))
        value = items[0]
    return Tensor(shape if isinstance(value, Const) else None, dtype)


def _filled(call: Call) -> Value:
    return Tensor(shape_argument(call, 0, "shape"), dtype_argument(call, 1, "dtype"))


def _full(call: Call) -> Value:
    fill = tensor(call, 1, "fill_value")
    need_rank("full", fill, 0, call.site)
    dtype = dtype_argument(call, 2, "dtype", default=fill.dtype)
    return Tensor(shape_argument(call, 0, "shape"), dtype)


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
    **dict.fromkeys(("zeros", "ones"), _filled),
    **dict.fromkeys(("zeros_like", "ones_like"), partial(_like, 1)),
    **dict.fromkeys(("cumsum", "cumprod"), _scan),
    **{name: partial(_unary, name) for name in ("isnan", "isinf", "isfinite")},
    **{name: partial(_triangle, name) for name in ("tril", "triu")},
    **{name: partial(binary, name) for name in (*_BITWISE, *_LOGICAL, "floor_mod")},
    "full": _full,
    "full_like": partial(_like, 2),
    "arange": _arange,
    "argsort": lambda call: Tensor(
        data(call).shape, dtype_argument(call, 3, "dtype", default=INT32)
    ),
    "topk": _top,
    "clip": _clip,
    "einsum": _einsum,
    "shape": ShapeValue,
    "astype": lambda call: Tensor(data(call).shape, dtype_argument(call, 1, "dtype")),
    "const": _constant,
    "where": _where,
    "matmul": _matmul,
    "linear": _linear,
}
