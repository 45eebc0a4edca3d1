"""A function that a kernel calls uses kernel syntax without `@T.macro`.

## What it finds
TileLang rewrites only kernels and macros. In a plain function, `if`, `and` and `or` on a device
value fail, as do a store to a buffer and a `for` over `T.Parallel` or `T.serial`. A `T.copy`,
`T.gemm` or `T.fill` there is built and then dropped, unless it is returned, which is a warning.

## What the toolchain says
```text
ValueError: Cannot use and / or / not operator to Expr
TypeError: 'Buffer' object does not support item assignment
TypeError: 'ForFrame' object is not iterable
```

## Example
```python
def relu(x):
    return x if x > 0 else 0.0
```

## Fix
Decorate the function with `@T.macro`. The fix is unsafe, since a macro can be called only in a
kernel.
"""

import ast
from collections.abc import Iterator
from functools import partial

from irlint_checks.core.finding import Fix, Severity
from irlint_checks.core.rule import Fault, Setup, rule
from irlint_checks.python.edits import line_before
from irlint_checks.python.faults import fault
from irlint_checks.tilelang.tracing.misuses import PlainHelper


@rule("tilelang/missing-macro", PlainHelper)
def check(misuse: PlainHelper, setup: Setup) -> Iterator[Fault]:
    effect = "fails" if misuse.fails else "is dropped"
    yield fault(
        misuse.site,
        f"{misuse.what} {effect} in `{misuse.function.name}`, which is not a `T.macro`",
        severity=None if misuse.fails else Severity.WARNING,
        fixes=partial(_decorating, misuse),
    )


def _decorating(misuse: PlainHelper) -> Iterator[Fix]:
    function, decorator = misuse.function, f"@{misuse.prefix}.macro"
    if isinstance(function.node, ast.FunctionDef) and not function.owner:
        yield Fix(f"Add `{decorator}`", False, (line_before(function.site, decorator),))
