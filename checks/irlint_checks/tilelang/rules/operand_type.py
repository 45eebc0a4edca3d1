"""An operator or a function does not take this type of device value.

## What it finds
`/` on two signed integers is refused, because TVM has several integer divisions. `//`, `%`, the
shifts and the bitwise operators are refused on floats, and so is `T.ceildiv`. `T.sin`, `T.tanh` and
their like need a float from 0.1.12, as do `T.infinity` and a `T.pow` whose exponent is not a
constant. `T.reinterpret` must keep the number of bits.

A number is not a truth value: `and`, `or`, `not`, `T.if_then_else` and a conditional expression
need a `bool`, from 0.1.8. So does `if mask[i]:` where `i` varies.

## What the toolchain says
```text
RuntimeError: TVM supports multiple types of integer divisions, please call div, indexdiv/indexmod,
floordiv/floormod or truncdiv
InternalError: Check failed: (a.dtype().is_int() || a.dtype().is_uint()) is false
InternalError: if_then_else only accept the condition to be boolean type.
InternalError: Reinterpret requires size match uint16 vs float32
InternalError: Cannot decide infinity for type int32
```

## Example
```python
for i in T.Parallel(256):
    Y[i] = X[i / 2]
```

## Fix
Use `//` for an index, or cast an operand for a quotient. For floats, use `T.floor` and `T.fmod`.
Compare a mask with 0, and use `T.max_value` for the largest integer.
The fixes are unsafe, since only you know which was meant.
"""

import ast
from collections.abc import Iterator
from functools import partial

from irlint_checks.core.finding import Fix
from irlint_checks.core.rule import Fault, Setup, rule
from irlint_checks.python.edits import floor_division
from irlint_checks.python.faults import fault
from irlint_checks.tilelang.ir.dtypes import dtype_of
from irlint_checks.tilelang.tracing.misuses import OperandTypes
from irlint_checks.tir.expressions import type_of


@rule("tilelang/operand-type", OperandTypes)
def check(misuse: OperandTypes, setup: Setup) -> Iterator[Fault]:
    if misuse.op == "/":
        message = "`/` cannot divide two integers on the device"
        yield fault(misuse.site, message, fixes=partial(_divisions, misuse))
    elif misuse.op == "reinterpret":
        old, new = type_of(misuse.operands[0]), dtype_of(misuse.operands[1])
        message = f"`{old}` cannot be reinterpreted as `{new}`, which has another number of bits"
        yield fault(misuse.site, message, misuse.operands[1:])
    elif misuse.op in ("and", "or", "not", "if"):
        what = "a condition" if misuse.op == "if" else f"an operand of `{misuse.op}`"
        message = f"{what} must be a `bool`, not `{type_of(misuse.operands[0])}`"
        if setup.since("0.1.8"):
            yield fault(misuse.site, message)
    elif misuse.op.isalpha() and misuse.op != "ceildiv":
        message = f"`{misuse.prefix}.{misuse.op}` needs a float type, but is given an integer one"
        if misuse.op in ("infinity", "pow") or setup.since("0.1.12"):
            yield fault(misuse.site, message, misuse.operands)
    else:
        yield fault(
            misuse.site, f"`{misuse.op}` needs integers on the device, but is given a float"
        )


def _divisions(misuse: OperandTypes) -> Iterator[Fix]:
    site, node = misuse.site, misuse.site.node
    if edit := floor_division(site):
        yield Fix("Use `//`", False, (edit,))
    if isinstance(node, ast.BinOp):
        left = site.at(node.left)
        edit = left.replaced_by(f'{misuse.prefix}.cast({left.text}, "float32")')
        yield Fix("Divide as `float32`", False, (edit,))
