"""A parallel loop or a copy leaves threads idle in its last round.

## What it finds
From TileLang 0.1.11, a loop over shared and global memory compiles whatever the thread count. If
the elements do not divide among the threads, the last round is guarded, and the compiler narrows
the vectors to pad as little as it can.

## What the toolchain says
Nothing. Up to 0.1.10 it fails, which `tilelang/thread-divisibility` reports.

## Example
```python
with T.Kernel(1, threads=96):
    tile = T.alloc_shared((16, 128), "float16")
    T.copy(X, tile)
```

## Fix
Use a thread count that divides the elements, if this loop is where the time goes.
"""

import math
from collections.abc import Iterator

from irlint_checks.core.finding import Severity
from irlint_checks.core.rule import Fault, Setup
from irlint_checks.core.toolchains import version
from irlint_checks.core.wording import by, counted
from irlint_checks.evaluator.values import as_int
from irlint_checks.python.faults import fault
from irlint_checks.tilelang.ir.kernel import Kernel
from irlint_checks.tilelang.passes.parallel_work import is_even
from irlint_checks.tilelang.passes.vectors import may_use_tma, memory_sweeps
from irlint_checks.tilelang.rule_kinds import has_threads, size_rule


@size_rule("tilelang/idle-threads", Severity.INFO)
def check(kernel: Kernel, setup: Setup) -> Iterator[Fault]:
    for sweep in kernel.derive(memory_sweeps):
        sizes, threads = sweep.sizes, as_int(sweep.threads)
        if not (sizes and threads) or is_even(math.prod(sizes), threads):
            continue
        # It is a cost on every release that compiles it, so the message names none.
        if setup.selection.choice.oldest.version < version("0.1.11"):
            return
        if has_threads(kernel, setup) and not may_use_tma(sweep, setup):
            idle = counted(-math.prod(sizes) % threads, "thread")
            message = (
                f"{by(sizes)} elements on {threads} threads leave {idle} idle in the last round"
            )
            yield fault(sweep.site, message, (sweep.threads, *sweep.extents))
            return
