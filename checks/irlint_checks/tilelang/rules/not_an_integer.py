"""An index, an extent or a thread count is not an integer.

## What it finds
Python's `/` gives a float even where it divides evenly, and TileLang does not take `64.0` for 64.
A loop takes its extents one by one, not in a tuple. A thread count cannot be a `T.dynamic` size.

## What the toolchain says
```text
InternalError: TIR For nodes require a scalar integer
InternalError: The dtype of the domain of an IterVar must be an integer type
ValueError: threads must be an integer or a list of integers
```

## Example
```python
for i in T.Parallel(block / 2):
    ...
```

## Fix
Use `//`, or `*` before a tuple. The fix for `/` edits it where the float was made. It is unsafe,
since other code may need the float.
"""

import ast
from collections.abc import Iterator
from functools import partial

from irlint_checks.core.finding import Fix
from irlint_checks.core.rule import Fault, Setup, rule
from irlint_checks.evaluator.values import Const
from irlint_checks.evaluator.values.containers import List, Tuple
from irlint_checks.evaluator.values.provenance import literals
from irlint_checks.python.edits import floor_division
from irlint_checks.python.faults import fault
from irlint_checks.tilelang.fixes.edits import spread
from irlint_checks.tilelang.ir.scalars import Expr
from irlint_checks.tilelang.tracing.misuses import NotAnInteger
from irlint_checks.tir.expressions import type_of


@rule("tilelang/not-an-integer", NotAnInteger)
def check(misuse: NotAnInteger, setup: Setup) -> Iterator[Fault]:
    value = misuse.value
    what = f"is `{type_of(value)}`" if isinstance(value, Expr) else "is a sequence"
    if isinstance(value, Expr) and value.dtype and value.dtype.is_integer:
        what = "is known only when the kernel runs"
    if isinstance(value, Const):
        what = f"is the float {value.value}"
    message = f"this {misuse.what} must be an integer, but {what}"
    causes = (value,) if isinstance(value, Const) else ()
    yield fault(misuse.site, message, causes, fixes=partial(_fixes, misuse))


def _fixes(misuse: NotAnInteger) -> Iterator[Fix]:
    site = misuse.site
    if isinstance(misuse.value, (Tuple, List)):
        yield from spread(site)
        return
    lines = {site.span.line, *(each.site.span.line for each in literals(misuse.value) if each.site)}
    for statement in site.module.tree.body:
        for inner in ast.walk(statement):
            if getattr(inner, "lineno", 0) in lines and (edit := floor_division(site.at(inner))):
                yield Fix("Use `//`", False, (edit,))
