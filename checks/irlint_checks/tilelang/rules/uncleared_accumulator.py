"""A `T.gemm` adds to an accumulator that nothing has set.

## What it finds
`T.gemm` adds its product to C, and a new fragment holds whatever was in the registers. The rule
fires if the first thing that touches the fragment is a gemm without `clear_accum`.

## What the toolchain says
It compiles. Recent releases log a warning that the buffer is read before it is initialised.

## Example
```python
acc = T.alloc_fragment((64, 64), "float32")
T.gemm(a, b, acc)
```

## Fix
Call `T.clear` on it first. The fix does so after the allocation. It is unsafe, because an
accumulator that is used for several tiles must be cleared for each.
"""

from collections.abc import Iterator
from functools import partial

from irlint_checks.core.finding import Severity
from irlint_checks.core.rule import Fault, Setup
from irlint_checks.python.faults import fault
from irlint_checks.tilelang.fixes.edits import set_first
from irlint_checks.tilelang.ir.kernel import Kernel
from irlint_checks.tilelang.ir.program import Gemm
from irlint_checks.tilelang.passes.data_flow import early_reads
from irlint_checks.tilelang.rule_kinds import kernel_rule


@kernel_rule("tilelang/uncleared-accumulator", Severity.WARNING)
def check(kernel: Kernel, setup: Setup) -> Iterator[Fault]:
    for buffer, gemm in kernel.derive(early_reads).items():
        if isinstance(gemm, Gemm) and buffer is gemm.c.buffer.base and buffer.is_fragment:
            yield fault(
                gemm.c.site,
                f"{buffer.label} is not cleared before this gemm adds to it",
                related=[buffer.site.related("it is allocated here")],
                fixes=partial(set_first, buffer),
            )
