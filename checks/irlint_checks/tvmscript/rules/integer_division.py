"""`/` between two integers.

## What it finds
TVM has several kinds of integer division and will not pick one. It is fine if either side is a
float or unsigned, or if both are Python numbers.

## What the toolchain says
```text
TVM supports multiple types of integer divisions, please call div, indexdiv/indexmod,
floordiv/floormod or truncdiv/truncmod directly to avoid ambiguity in the code.
```

## Example
```python
angle = T.pow(theta, 2 * d / head_dim)
```

## Fix
Use `//` to round down, or convert one side to a float for the exact quotient. Both fixes are
unsafe, since only you know which was meant.
"""

import ast
from collections.abc import Iterator
from functools import partial

from irlint_checks.core.finding import Fix
from irlint_checks.core.rule import Fault, Setup, rule
from irlint_checks.evaluator.site import Site
from irlint_checks.python.edits import floor_division, wrapped
from irlint_checks.python.faults import fault
from irlint_checks.tensors.dtypes import all_signed
from irlint_checks.tvmscript.edits import alias_of
from irlint_checks.tvmscript.primfunc.expressions import Operation, dtype_of


@rule("tvmscript/integer-division", Operation)
def check(operation: Operation, setup: Setup) -> Iterator[Fault]:
    if operation.op == "/" and all_signed(map(dtype_of, operation.operands)):
        message = "`/` is ambiguous between integers: use `//`, or make one side a float"
        yield fault(operation.site, message, fixes=partial(_fixes, operation.site))


def _fixes(site: Site) -> Iterator[Fix]:
    if not isinstance(site.node, ast.BinOp):
        return
    left = site.at(site.node.left)
    if t := alias_of(site, "T"):
        yield Fix("Divide as float32", False, tuple(wrapped(left, f'{t}.Cast("float32", ')))
    if edit := floor_division(site):
        yield Fix("Use `//`", False, (edit,))
