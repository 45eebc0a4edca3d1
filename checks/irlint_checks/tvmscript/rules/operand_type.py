"""An operand of a dtype or value that its operator cannot take.

## What it finds
- `//`, `%`, shifts and bitwise operators on floats; `T.pow`, `T.exp`, `T.sqrt` and their kin on
  integers.
- A condition that is not a bool, in `if`, `while`, `and`, `or`, `not`, `T.if_then_else` or
  `T.Select`.
- A float as an index, an extent or part of a shape, as `n / 2` gives.
- A divisor that is the constant zero, and a shift by the whole width or more.

## What the toolchain says
```text
if_then_else only accept the condition to be boolean type
Cannot find intrinsic declaration, possible type mismatch
Expected buffer index to be an integer
```

## Example
```python
y[i] = T.sqrt(i)
```

## Fix
Convert with `T.Cast`, compare with zero, or divide with `//`.
"""

from collections.abc import Iterator

from irlint_checks.core.rule import Fault, Setup, rule
from irlint_checks.evaluator.values import Const, Value, as_int
from irlint_checks.python.faults import fault
from irlint_checks.tensors.dtypes import DType
from irlint_checks.tir.expressions import LOGICAL
from irlint_checks.tvmscript.primfunc.expressions import Operation, dtype_of, parts
from irlint_checks.tvmscript.primfunc.intrinsics import FLOAT_ONLY

_INTEGER_ONLY = ("//", "%", "<<", ">>", "&", "|", "^", "~")
_PLACES = {"index": "an index", "extent": "a loop's extent", "shape": "an extent of a shape"}


@rule("tvmscript/operand-type", Operation)
def check(operation: Operation, setup: Setup) -> Iterator[Fault]:
    if problem := _problem(operation, setup):
        yield fault(
            operation.site, problem, (o for o in operation.operands if isinstance(o, Const))
        )


def _problem(operation: Operation, setup: Setup) -> str | None:
    op, operands, result = operation.op, operation.operands, operation.dtype
    if op == "if" and _is_left_to_c(operation, setup):
        return None
    if op in ("if", "if_then_else", "Select", *LOGICAL):
        tested = map(dtype_of, operands if op in LOGICAL else operands[:1])
        wrong = next(
            (dtype for dtype in tested if dtype and dtype.is_plain and dtype.bits > 1), None
        )
        return f"a condition must be a bool, and this is {wrong}" if wrong else None
    if op in (*FLOAT_ONLY, "index") and _is_folded(operation):
        return None  # only code generation objects to these
    if op in FLOAT_ONLY or op in ("pow", "power"):
        return (
            f"`T.{op}` needs a float, and gets {result}" if result and result.is_integer else None
        )
    if op in _PLACES:
        return (
            f"{_PLACES[op]} must be an integer, not a float"
            if _is_refused(operation, setup)
            else None
        )
    floats = [dtype for dtype in map(dtype_of, operands) if dtype and dtype.is_float]
    if op in _INTEGER_ONLY and floats:
        return f"`{op}` needs integers, and gets {floats[0]}"
    return _constant_problem(op, operands[-1], result)


def _is_left_to_c(operation: Operation, setup: Setup) -> bool:
    """A GPU's source takes any number as a condition, if the simplifier cannot see into it."""
    is_opaque = any(each.op in ("load", "local", "call") for each in parts(*operation.operands))
    return is_opaque and (
        operation.on_device or bool(setup.selection.targets and setup.target.family != "cpu")
    )


def _is_folded(operation: Operation) -> bool:
    node = operation.within
    return bool(node and any(each.is_folded for each in (node, *node.ancestors())))


def _is_refused(operation: Operation, setup: Setup) -> bool:
    """Some releases convert a Python float in some of these places."""
    if operation.op == "shape":
        return setup.since("0.25")
    is_grid = getattr(getattr(operation.site.node, "func", None), "attr", "") == "grid"
    return operation.op == "index" or is_grid or setup.before("0.27")


def _constant_problem(op: str, right: Value, result: DType | None) -> str | None:
    if op in ("/", "//", "%") and isinstance(right, Const) and right.value == 0:
        return "this divides by the constant zero"
    shift = as_int(right) if op in ("<<", ">>") else None
    if shift is not None and result and result.is_integer and not 0 <= shift < result.bits:
        return f"{result} cannot be shifted by {shift} bits"
    return None
