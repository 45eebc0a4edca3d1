"""Reads the arguments of a Relax operator, and refuses those that it cannot take."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from irlint_checks.core.finding import Proposals, Severity
from irlint_checks.core.wording import counted
from irlint_checks.evaluator.site import Call, Site
from irlint_checks.evaluator.values import UNKNOWN, Const, Value, as_int, as_ints, as_str
from irlint_checks.evaluator.values.containers import List, Tuple
from irlint_checks.python.edits import wrapped
from irlint_checks.tensors.dtypes import BOOL, DType
from irlint_checks.tir.indices import bare
from irlint_checks.tvmscript.edits import alias_of, offer
from irlint_checks.tvmscript.parsing import parser_at
from irlint_checks.tvmscript.primfunc.buffers import shown
from irlint_checks.tvmscript.primfunc.expressions import Typed, Var, dtype_of, parts
from irlint_checks.tvmscript.refusals import (
    INVALID_ANNOTATION,
    NOT_A_TENSOR,
    TENSOR_DTYPE,
    TENSOR_SHAPE,
    UNBOUND_SIZE,
)
from irlint_checks.tvmscript.relax.types import (
    Fields,
    Shape,
    ShapeValue,
    Tensor,
    unrelated,
    written,
)
from irlint_grammars.edits import TextEdit


def tensor(call: Call, position: int, *names: str) -> Tensor:
    value = call.require(position, *names)
    if isinstance(value, Fields):
        message = f"this is a tuple of {counted(len(value.values), 'value')}, not a tensor"
        raise NOT_A_TENSOR.error(call.site_of(position, *names), message)
    if is_number(value):
        message = f"Relax needs a tensor here, and {shown(value)} is a Python number"
        raise NOT_A_TENSOR.error(call.site_of(position, *names), message)
    return value if isinstance(value, Tensor) else Tensor()


def is_number(value: Value) -> bool:
    return isinstance(value, Const) and not isinstance(value, Typed) and bool(dtype_of(value))


def data(call: Call) -> Tensor:
    """The first argument, which the operators name in several ways."""
    return tensor(call, 0, "x", "data", "x1")


def need_float(name: str, value: Tensor, site: Site) -> None:
    if value.dtype and (value.dtype.is_integer or value.dtype.kind == "bool"):
        raise TENSOR_DTYPE.error(site, f"`R.{name}` needs a float tensor, and gets {value.dtype}")


def common_dtype(name: str, tensors: Sequence[Tensor], site: Site) -> DType | None:
    dtypes = list(dict.fromkeys(each.dtype for each in tensors if each.dtype))
    if len(dtypes) > 1:
        message = f"`R.{name}` gets {dtypes[0]} and {dtypes[1]}, and Relax converts neither"
        raise TENSOR_DTYPE.error(site, message)
    return dtypes[0] if all(each.dtype for each in tensors) and dtypes else None


def arithmetic_dtype(name: str, tensors: Sequence[Tensor], site: Site) -> DType | None:
    """Arithmetic, alone among the operators, takes a bool beside any dtype."""
    dtypes = {each.dtype for each in tensors}
    return None if BOOL in dtypes and len(dtypes) > 1 else common_dtype(name, tensors, site)


def need_rank(name: str, value: Tensor, rank: int, site: Site) -> Shape:
    if value.shape is not None and len(value.shape) != rank:
        message = f"`R.{name}` needs {counted(rank, 'dimension')}, and gets {written(value.shape)}"
        raise TENSOR_SHAPE.error(site, message)
    return [UNKNOWN] * rank if value.shape is None else value.shape


def need_multiple(whole: Value, what: str, part: Value, parts_of: str, site: Site) -> None:
    if (numbers := as_ints((whole, part))) and numbers[1] > 0 and numbers[0] % numbers[1]:
        message = f"{numbers[0]} {what} cannot be shared among {numbers[1]} {parts_of}"
        raise TENSOR_SHAPE.error(site, message, whole, part)


def need_one_axis(name: str, call: Call) -> None:
    if isinstance(call.get(1, "axis"), (Tuple, List)):
        raise TENSOR_SHAPE.error(call.site_of(1, "axis"), f"`R.{name}` takes one axis, not a list")


def warn_unproven(what: str, ours: Value, theirs: Value, site: Site) -> None:
    """The parser lets two unrelated sizes pass, but the result then has no shape to lower."""
    if unrelated(ours, theirs):
        other = "another variable of that name" if shown(ours) == shown(theirs) else shown(theirs)
        message = f"{what} only if {shown(ours)} is {other}, which a build cannot prove"
        TENSOR_SHAPE.note(site, message, severity=Severity.WARNING)


def axes_of(value: Value, rank: int, site: Site) -> list[int] | None:
    """One axis or several, counted from the front."""
    given = value.items() if isinstance(value, (Tuple, List)) else (value,)
    if (numbers := as_ints(given)) is None:
        return None
    for number in numbers:
        if not -rank <= number < rank:
            message = f"axis {number} is out of range for {counted(rank, 'dimension')}"
            raise TENSOR_SHAPE.error(site, message, value)
    axes = [number % rank for number in numbers]
    if len(set(axes)) < len(axes):
        raise TENSOR_SHAPE.error(site, f"axes {list(numbers)} name one axis twice", value)
    return axes


def shape_argument(call: Call, position: int, *names: str) -> Shape | None:
    value, site = call.require(position, *names), call.site_of(position, *names)
    if as_int(value) is not None:
        raise TENSOR_SHAPE.error(site, f"a shape must be a tuple: write `({as_int(value)},)`")
    if isinstance(value, Tensor) and value.shape:
        raise TENSOR_SHAPE.error(site, "a shape is needed here, and this is a tensor")
    extents = value.items() if isinstance(value, (Tuple, List, ShapeValue)) else None
    for extent in extents or ():
        if isinstance(extent, Tensor):
            message = "an extent is a tensor: a number assigned in the function becomes one"
            raise TENSOR_SHAPE.error(site, message)
        if isinstance(extent, Const) and isinstance(extent.value, float):
            raise TENSOR_SHAPE.error(site, f"extent {extent.value} is not an integer", extent)
    check_sizes(extents or (), site)
    return extents


def check_sizes(extents: Sequence[Value], site: Site, *, binds: bool = False) -> None:
    """For extents in the body of a function. With `binds`, a new size takes its value here."""
    for extent in extents:
        if (name := as_str(extent)) is not None:
            message = f'"{name}" in quotes works only in the signature: declare it with `T.int64()`'
            raise INVALID_ANNOTATION.error(site, message)
        if isinstance(size := bare(extent), Var):
            size.bound |= binds
        if isinstance(extent, Var) and (dtype := dtype_of(extent)) and dtype.name != "int64":
            message = f"`{extent.name}` is {dtype}, but the sizes in a Relax shape are int64"
            raise INVALID_ANNOTATION.error(site, message)
    unbound = [var for var in parts(*extents) if isinstance(var, Var) and not var.bound]
    if unbound and parser_at(site).verified:
        message = f"`{unbound[0].name}` is used, but no parameter or `R.match_cast` has bound it"
        UNBOUND_SIZE.note(site, message, since="0.16")


def as_constant(number: Const, dtype: DType | None, site: Site, operation: Site) -> Proposals:
    """Wraps a Python number in `R.const`, with the dtype of the operation's other operand."""

    def edits() -> Iterator[TextEdit]:
        exact = dtype and (dtype.is_float or isinstance(number.value, int))
        if exact and (r := alias_of(site, "R")):
            yield from wrapped(site, f"{r}.const(", f', "{dtype}")')

    return offer("Wrap it in `R.const`", edits, suits=operation)
