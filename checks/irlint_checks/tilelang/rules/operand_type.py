"""An operator does not take this type of device value.

## What it finds
`/` on two integers is refused, because TVM has several integer divisions. `//`, `%`, the shifts and
the bitwise operators are refused on floats.

## What the toolchain says
```text
RuntimeError: TVM supports multiple types of integer divisions, please call div, indexdiv/indexmod,
floordiv/floormod or truncdiv
InternalError: Check failed: (a.dtype().is_int() || a.dtype().is_uint()) is false
```

## Example
```python
for i in T.Parallel(256):
    Y[i] = X[i / 2]
```

## Fix
Use `//` for an index, or cast an operand for a quotient. For floats, use `T.floor` and `T.fmod`.
The fixes are unsafe, since only you know which was meant.
"""

import ast
from collections.abc import Iterator
from functools import partial

from irlint_checks.core.finding import Fix
from irlint_checks.core.rule import Fault, Setup, rule
from irlint_checks.tilelang.checking import fault
from irlint_checks.tilelang.editing import floor_division
from irlint_checks.tilelang.misuses import OperandTypes


@rule("tilelang/operand-type", OperandTypes)
def check(misuse: OperandTypes, setup: Setup) -> Iterator[Fault]:
    if misuse.op == "/":
        message = "`/` cannot divide two integers on the device"
        yield fault(misuse.site, message, fixes=partial(_divisions, misuse))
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
