"""A kernel, or the function that builds one, returns the wrong thing.

## What it finds
An eager kernel must return each tensor that it makes with `T.empty`, alone or in a tuple. No kernel
may return anything else, not even one of its parameters. These are judged from 0.1.8.

A `@tilelang.jit` factory must return a `@T.prim_func` function, and `tilelang.compile` must be
given one.

## What the toolchain says
```text
RuntimeError: Not all tensor allocated from `T.empty` are returned
RuntimeError: Only tensor allocated from `T.empty` can be returned in a prim_func
AssertionError: target function must be a PrimFunc but got <class 'NoneType'>
```

## Example
```python
@tilelang.jit
def increment(n):
    @T.prim_func
    def kernel(X: T.Tensor((n,), "float32")): ...
```

## Fix
End a factory with `return kernel`, and an eager kernel with its outputs. A `@T.prim_func` writes to
a parameter, which `out_idx` can name as the result.
"""

from collections.abc import Iterator

from irlint_checks.core.rule import Fault, Setup, rule
from irlint_checks.tilelang.rule_kinds import fault
from irlint_checks.tilelang.tracing.misuses import WrongResult

_MESSAGES = {
    "kept": "{} is made by `T.empty`, so the kernel must return it",
    "other": "a kernel can return only what `T.empty` made, not {}",
    "nothing": "{} must return its `T.prim_func`, but returns nothing",
    "plain": "{} needs `@T.prim_func` to be compiled",
    "factory": "{} builds a kernel: call it, and compile the result",
}


@rule("tilelang/kernel-return", WrongResult)
def check(misuse: WrongResult, setup: Setup) -> Iterator[Fault]:
    if misuse.kind not in ("kept", "other") or setup.since("0.1.8"):
        yield fault(misuse.site, _MESSAGES[misuse.kind].format(misuse.name))
