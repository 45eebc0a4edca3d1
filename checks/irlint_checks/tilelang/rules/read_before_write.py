"""A shared, local or fragment buffer is read before anything has written it.

## What it finds

A new buffer holds whatever was in the memory or the registers. So a sum that is never cleared, a
running maximum that is never filled, an accumulator that is rescaled before its first gemm and an
operand that is never loaded all compute from rubbish. The rule needs no sizes.

Any write counts, also to part of the buffer or by a function that irlint does not know. So does one
further down that can run first: in an earlier pass of a loop, if a condition guards the read, or on
other warps. `tilelang/uncleared-accumulator` tells the same of a gemm's C.

## What the toolchain says

It compiles. Recent releases log `Buffer read before initialization`.

## Example

```python
total = T.alloc_fragment((128,), "float32")
for step in T.serial(256):
    for i in T.Parallel(128):
        total[i] += X[step, i]
```

## Fix

Load the buffer, or give it a first value. For a running sum, maximum or minimum, the fix does that
after the allocation. It is unsafe, because one that is used for several tiles must be set for each.
"""

from collections.abc import Iterator, Sequence
from functools import partial

from irlint_checks.core.finding import Severity
from irlint_checks.core.rule import Fault, Setup
from irlint_checks.python.faults import fault
from irlint_checks.tilelang.fixes.edits import set_first
from irlint_checks.tilelang.ir.buffers import Buffer
from irlint_checks.tilelang.ir.kernel import Kernel
from irlint_checks.tilelang.ir.program import Access, Gemm, Operation, Reduce
from irlint_checks.tilelang.ir.scalars import Expr
from irlint_checks.tilelang.passes.data_flow import early_reads
from irlint_checks.tilelang.rule_kinds import kernel_rule

_STARTS = {"+": "0", "-": "0", "sum": "0", "*": "1", "max": "-infinity", "min": "+infinity"}


@kernel_rule("tilelang/read-before-write", Severity.WARNING)
def check(kernel: Kernel, setup: Setup) -> Iterator[Fault]:
    for buffer, read in kernel.derive(early_reads).items():
        if isinstance(read, Gemm) and buffer is read.c.buffer.base:
            continue
        writes = [op for op in kernel.operations if buffer in (each.base for each in op.writes)]
        when = "before anything has written it" if writes else "but nothing writes it"
        start = _first_value(buffer, writes) if writes else None
        yield fault(
            read.site,
            f"{buffer.label} is read{',' * (not writes)} {when}",
            related=[buffer.site.related("it is allocated here")],
            fixes=partial(set_first, buffer, start) if start else None,
        )


def _first_value(buffer: Buffer, writes: Sequence[Operation]) -> str | None:
    """For an update, the value that it starts from."""
    write = writes[0]
    kind = write.kind if isinstance(write, Reduce) else ""
    if isinstance(write, Access) and isinstance(value := write.value, Expr):
        kind = value.op if any(load.buffer is buffer for load in value.loads) else ""
        if kind == "*" and not all(map(_is_product, writes)):
            kind = "+"  # a sum that is rescaled as it goes
    start = _STARTS.get(kind, "")
    return start if start.isdigit() or (buffer.dtype and buffer.dtype.is_float) else None


def _is_product(write: Operation) -> bool:
    return isinstance(write, Access) and isinstance(write.value, Expr) and write.value.op == "*"
