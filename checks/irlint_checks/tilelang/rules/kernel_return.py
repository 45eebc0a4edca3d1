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

from irlint_checks.core.rule import refusals_only

check = refusals_only("tilelang/kernel-return", __name__)
