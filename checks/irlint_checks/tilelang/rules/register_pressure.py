"""A thread's fragments need more registers than it can have.

## What it finds

A thread of an NVIDIA GPU has at most 255 registers, and a block 65,536, so 512 threads get 128.
`T.set_max_nreg` sets a group's own limit. At each gemm and reduction, the rule adds up the
accumulator and the fragments that were written before it and are read after it. That is a lower
bound, as addresses and counters come on top. The kernel's [lens](../../editors.md#lenses) shows it.
Tuned kernels often spill a few registers, so up to an eighth too many is only a note.

## What the toolchain says

It compiles, and ptxas keeps what does not fit in local memory, which is far slower.

## Example

```python
with T.Kernel(1, threads=128):
    acc = T.alloc_fragment((256, 256), "float32")  # 512 registers for each thread
```

## Fix

Use more threads or a smaller tile, or keep a fragment in shared memory between its uses.
"""

from collections.abc import Iterator

from irlint_checks.core.finding import Severity
from irlint_checks.core.rule import Fault, Setup
from irlint_checks.python.faults import fault
from irlint_checks.tilelang.ir.kernel import Kernel
from irlint_checks.tilelang.passes.registers import peak
from irlint_checks.tilelang.rule_kinds import gpu, size_rule

_MAX_LISTED = 3
_TOLERATED = 9 / 8
_FITS_ANYWHERE = 24 * 4 * 32
"""The bytes of the fewest registers that one warp can have."""


@size_rule("tilelang/register-pressure", Severity.WARNING)
def check(kernel: Kernel, setup: Setup) -> Iterator[Fault]:
    if sum(each.bytes or 0 for each in kernel.buffers if each.is_fragment) <= _FITS_ANYWHERE:
        return
    target = gpu(kernel, setup)
    pressure = peak(kernel, target) if target and target.family == "cuda" else None
    if not pressure or pressure.registers <= pressure.limit:
        return
    parts = [f"{buffer.label} {count}" for buffer, count in pressure.shares.items()]
    parts[_MAX_LISTED:] = [f"{len(parts) - _MAX_LISTED} more"] * (len(parts) > _MAX_LISTED)
    largest = next(iter(pressure.shares))
    yield fault(
        largest.site,
        (
            f"fragments take {pressure.registers} registers of each thread ({', '.join(parts)}), "
            f"but it can have {pressure.limit}, so they spill"
        ),
        (*(largest.shape or ()), *kernel.threads),
        severity=Severity.INFO if pressure.registers <= pressure.limit * _TOLERATED else None,
        related=[pressure.operation.site.related("they are all held here")],
    )
