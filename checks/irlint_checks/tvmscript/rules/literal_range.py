"""A constant that does not fit the dtype that it is given.

## What it finds
A number beyond the range of the buffer that it is stored to, of its conversion (`T.float16(-1e9)`),
or of the value that it is compared with. An integer in arithmetic with float16 becomes float16 too.
Infinities are fine.

## What the toolchain says
```text
Literal value -1e+09 exceeds minimum of float16
```

## Example
```python
scores[i] = T.float16(-1e9)
```

## Fix
Use `T.min_value("float16")` or `T.max_value`, or a wider dtype.
"""

import math
from collections.abc import Iterator

from irlint_checks.core.rule import Fault, Setup, rule
from irlint_checks.evaluator.values import Const
from irlint_checks.evaluator.values.symbols import ORDERINGS
from irlint_checks.python.faults import fault
from irlint_checks.tensors.dtypes import LARGEST_FLOATS, DType
from irlint_checks.tir.expressions import COMPARISONS
from irlint_checks.tvmscript.primfunc.expressions import Operation, Typed, dtype_of, is_tir


@rule("tvmscript/literal-range", Operation)
def check(operation: Operation, setup: Setup) -> Iterator[Fault]:
    for position, operand in enumerate(operation.operands):
        if isinstance(operand, Const) and type(operand.value) in (int, float):
            dtype = _destination(operation, position)
            is_new = dtype and not (isinstance(operand, Typed) and operand.dtype == dtype)
            if dtype and is_new and (limits := _limits(dtype)) and not _fits(operand.value, limits):
                span = f"{limits[0]:g} to {limits[1]:g}"
                message = f"{operand.value:g} is outside {dtype}, which runs from {span}"
                yield fault(operation.site, message, [operand])


def _destination(operation: Operation, position: int) -> DType | None:
    """The dtype that an operand is converted to."""
    op, operands = operation.op, operation.operands
    if op in ("cast", "store"):
        return operation.dtype
    if op in COMPARISONS and operation.direct and not is_tir(operands[position]):
        return (
            dtype_of(operands[1 - position])
            if op not in ORDERINGS or not operation.with_relax
            else None
        )
    is_half = operation.dtype and operation.dtype.name == "float16"
    return operation.dtype if op in ("+", "-", "*", "/") and is_half else None


def _limits(dtype: DType) -> tuple[float, float] | None:
    if limit := LARGEST_FLOATS.get(dtype.name):
        return -limit, limit
    if not dtype.is_integer or dtype.lanes > 1 or not 1 < dtype.bits < 64:
        return None
    half = 1 << dtype.bits - 1
    return (0, 2 * half - 1) if dtype.kind == "uint" else (-half, half - 1)


def _fits(number: float, limits: tuple[float, float]) -> bool:
    if isinstance(number, float) and not math.isfinite(number):
        return True
    return limits[0] <= (int(number) if isinstance(limits[0], int) else number) <= limits[1]
