"""A whole buffer, or a slice, is used as a number or an array.

## What it finds
A buffer is not an array in NumPy's sense: `tile * 2` and `tile += other` have no meaning. Nor
can a buffer be compared, stored, used as a condition, or given to `T.exp`, `len` or a function of
torch, even if it has one element. It lacks torch's methods, such as `.T` and `.sum()`. A slice is
for tile operations: it has no such methods either, it cannot be indexed again, and only a short run
with a start and an end can be assigned to.

## What the toolchain says
```text
RuntimeError: Attempting to update buffer `vals` using augmented assignment.
TypeError: unsupported operand type(s) for *: 'Buffer' and 'int'
TypeError: Mismatched type on argument #0 ... Expected `ir.PrimExpr` but got `tirx.Buffer`
AttributeError: 'Buffer' object has no attribute 'T'
```

## Example
```python
values = T.alloc_fragment((256,), "float32")
values *= 2.0
```

## Fix
Loop over the elements with `T.Parallel`, and use `T.gemm` for `@`, `T.copy` for an
assignment and `T.fill` for a constant.
"""

from collections.abc import Iterator

from irlint_checks.core.rule import Fault, Setup, rule
from irlint_checks.python.faults import fault
from irlint_checks.tilelang.tracing.misuses import BufferArithmetic

_MESSAGES = {
    "@": "`@` does not apply to the whole of {}; use `T.gemm`",
    "=": "the whole of {} cannot be stored as a value; index it, or use `T.copy`",
    "[:] =": "this slice of {} cannot be assigned to; use `T.copy` or `T.fill`",
    "[]": "a slice of {} cannot be indexed; index the buffer, or copy the slice to a tile",
    "if": "the whole of {} cannot be a condition; index it",
    "len": "{} has no `len`; use its `.shape`",
}


@rule("tilelang/buffer-arithmetic", BufferArithmetic)
def check(misuse: BufferArithmetic, setup: Setup) -> Iterator[Fault]:
    op, label = misuse.op, misuse.buffer.label
    if op == "[:] =" and setup.before("0.1.8"):
        return
    if op in _MESSAGES:
        message = _MESSAGES[op].format(label)
    elif op.startswith("[]."):
        remedy = "; `T.reshape` takes a whole buffer" * (op in ("[].reshape", "[].view"))
        message = f"a slice of {label} has no `{op[2:]}`{remedy}"
    elif op.startswith("."):
        message = f"{label} has no `{op}`: it is not a torch tensor"
    else:
        remedy = "loop over its elements with `T.Parallel`"
        remedy = "index its one element" if misuse.buffer.extents == (1,) else remedy
        message = f"`{op}` does not apply to the whole of {label}; {remedy}"
    yield fault(misuse.site, message)
