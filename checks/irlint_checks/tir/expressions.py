"""TIR's scalar expressions, and their dtypes. Each DSL derives its own value from `Scalar`."""

from __future__ import annotations

from collections.abc import Sequence
from functools import reduce

from irlint_checks.evaluator.site import Site
from irlint_checks.evaluator.values import Const, Value
from irlint_checks.evaluator.values.symbols import ORDERINGS, Bounds, Symbol
from irlint_checks.tensors.dtypes import BOOL, FLOAT32, INT32, INT64, DType, all_signed

COMPARISONS = ("==", "!=", *ORDERINGS)
LOGICAL = ("and", "or", "not")
_INTEGER_ONLY = ("//", "%", "<<", ">>", "&", "|", "^")


class Scalar(Symbol):
    """A value that is certainly not a Python number."""

    __slots__ = ("dtype",)

    def __init__(
        self,
        op: str,
        site: Site,
        operands: Sequence[Value] = (),
        dtype: DType | None = None,
        bounds: Bounds | None = None,
        meaning: object = None,
    ) -> None:
        super().__init__(op, site, operands, bounds, meaning)
        self.dtype = dtype


def type_of(value: Value) -> DType | None:
    """A Python number has the dtype that TVM converts it to."""
    if isinstance(value, Scalar):
        return value.dtype
    match value.value if isinstance(value, Const) else None:
        case bool():
            return BOOL
        case int(number):
            return INT32 if -(1 << 31) <= number < 1 << 31 else INT64
        case float():
            return FLOAT32
    return None


def promoted(*dtypes: DType | None) -> DType | None:
    """A float beats an integer and the wider wins; then IEEE beats bfloat, and unsigned signed."""
    return reduce(_promoted, dtypes) if dtypes else None


def result_of(op: str, dtypes: Sequence[DType | None]) -> DType | None:
    if op in COMPARISONS or op in LOGICAL:
        return None if any(each and each.lanes > 1 for each in dtypes) else BOOL
    return promoted(*dtypes)


def is_refused(op: str, dtypes: Sequence[DType | None]) -> bool:
    if op == "/":
        return all_signed(dtypes)
    return op in _INTEGER_ONLY and any(each and each.is_float for each in dtypes)


def _promoted(left: DType | None, right: DType | None) -> DType | None:
    if left is None or right is None or left == right:
        return left and right
    if left.lanes + right.lanes > 2 or "handle" in (left.kind, right.kind):
        return None
    if BOOL in (left, right) and not (left.is_float or right.is_float):
        return None  # that depends on the operator
    return None if _rank(left) == _rank(right) else max(left, right, key=_rank)


def _rank(dtype: DType) -> tuple[bool, int, bool]:
    return dtype.is_float, dtype.bits, dtype.kind in ("float", "uint")
