"""A kernel uses syntax that TileLang cannot trace.

## What it finds
From 0.1.8, these fail:

- `return` inside a device `if` or loop, in a kernel or a macro;
- `while` on a condition that is a true Python value, such as `while True` or a plain counter;
- a macro call inside a conditional expression on a device value;
- `for` over a buffer, one of its elements or a number;
- a slice with a step;
- a parameter of a `T.prim_func` with no annotation.

The `else` of a loop is refused by 0.1.16, and dropped by earlier releases.

## What the toolchain says
```text
NotImplementedError: In tilelang macro, return from control flow is not supported yet.
RuntimeError: Infinite while loop detected in TileLang
RuntimeError: Macro `m` is used inside boolean expressions
```

## Example
```python
with T.Kernel(4) as bx:
    if bx > 2:
        return
```

## Fix
Put the rest of the code under the opposite condition, and keep counters and results in
`T.alloc_var`.
"""

from collections.abc import Iterator

from irlint_checks.core.rule import Fault, Setup, rule
from irlint_checks.python.faults import fault
from irlint_checks.tilelang.tracing.misuses import UnsupportedSyntax

_MESSAGES = {
    "return": "a kernel cannot `return` from inside an `if` or a loop",
    "macro return": "a macro cannot `return` from inside an `if` or a loop",
    "while": "this condition is a Python value that stays true, so the loop never ends",
    "macro in condition": "a macro cannot be called in a conditional expression",
    "iteration": "`for` cannot run over a buffer or an element; loop over its indices",
    "bare extent": "`for` cannot run over a number; give it to `T.serial` or `T.Parallel`",
    "slice step": "a slice of a buffer cannot have a step",
    "no annotation": "a kernel's parameter needs an annotation, such as `T.Tensor`",
    "loop else": "a loop in a kernel cannot have an `else`",
}


@rule("tilelang/unsupported-syntax", UnsupportedSyntax)
def check(misuse: UnsupportedSyntax, setup: Setup) -> Iterator[Fault]:
    if setup.since("0.1.8"):
        yield fault(misuse.site, _MESSAGES[misuse.kind])
