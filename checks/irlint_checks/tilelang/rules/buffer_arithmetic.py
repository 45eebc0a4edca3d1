"""An arithmetic operator is applied to a whole buffer.

## What it finds
A buffer is not an array in NumPy's sense: `tile * 2` and `tile += other` have no meaning.

## What the toolchain says
```text
RuntimeError: Attempting to update buffer `vals` using augmented assignment.
TypeError: unsupported operand type(s) for *: 'Buffer' and 'int'
```

## Example
```python
values = T.alloc_fragment((256,), "float32")
values *= 2.0
```

## Fix
Loop over the elements with `T.Parallel`, and use `T.gemm` for `@`.
"""

from collections.abc import Iterator

from irlint_checks.core.rule import Fault, Setup, rule
from irlint_checks.tilelang.checking import fault
from irlint_checks.tilelang.misuses import BufferArithmetic


@rule("tilelang/buffer-arithmetic", BufferArithmetic)
def check(misuse: BufferArithmetic, setup: Setup) -> Iterator[Fault]:
    remedy = "use `T.gemm`" if misuse.op == "@" else "loop over its elements with `T.Parallel`"
    message = f"`{misuse.op}` does not apply to the whole of {misuse.buffer.label}; {remedy}"
    yield fault(misuse.site, message)
