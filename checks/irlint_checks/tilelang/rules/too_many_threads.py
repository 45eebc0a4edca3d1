"""A block has more threads than a GPU allows, or none.

## What it finds
The product of `threads` must be 1 to 1024. The compiler does not check the upper limit; the launch
fails. On sm_90, a pipelined `T.copy` from global to shared memory adds 128 producer threads, unless
`TL_DISABLE_WARP_SPECIALIZED` is set.

## What the toolchain says
```text
CUDA error: invalid configuration argument
ValueError: threads must be positive
```

## Example
```python
with T.Kernel(4, threads=(64, 32)) as bx:
    ...
```

## Fix
Use fewer threads. The fixes are the nearest counts that work, and are unsafe.
"""

import math
from collections.abc import Iterator

from irlint_checks.core.rule import Fault, Setup
from irlint_checks.core.wording import by
from irlint_checks.evaluator.values import as_ints
from irlint_checks.python.faults import fault
from irlint_checks.tilelang.fixes.tuning_search import retunings
from irlint_checks.tilelang.ir.kernel import Kernel
from irlint_checks.tilelang.ir.program import Copy, Im2Col
from irlint_checks.tilelang.passes.memory import is_prefetch, pipeline_of, unspecialised
from irlint_checks.tilelang.rule_kinds import gpu, has_threads, size_rule

_LIMIT = 1024
_PRODUCERS = 128


@size_rule("tilelang/too-many-threads")
def check(kernel: Kernel, setup: Setup) -> Iterator[Fault]:
    extents = as_ints(kernel.threads)
    if (
        not extents
        or 0 < math.prod(extents) <= _LIMIT - _PRODUCERS
        or not has_threads(kernel, setup)
    ):
        return
    count = math.prod(extents)
    threads = by(extents) + (f" = {count}" if len(extents) > 1 else "")
    if count <= 0:
        message = f"a block cannot have {threads} threads"
    elif count > _LIMIT:
        message = f"{threads} threads exceed the limit of {_LIMIT} for a block"
    elif _gets_producers(kernel, setup):
        message = (
            f"{threads} threads and {_PRODUCERS} for the pipeline's loads exceed the limit of "
            f"{_LIMIT}"
        )
    else:
        return
    fixes = retunings(kernel, setup, kernel.site, kernel.threads)
    yield fault(kernel.site, message, kernel.threads, fixes=fixes)


def _gets_producers(kernel: Kernel, setup: Setup) -> bool:
    switches = ("TL_DISABLE_WARP_SPECIALIZED", "TL_DISABLE_TMA_LOWER")
    if any(kernel.option(name) is not False for name in switches) or len(kernel.threads) > 1:
        return False
    if any(buffer.scope == "shared.barrier" for buffer in kernel.buffers):
        return False
    loads = (*kernel.all(Im2Col), *filter(_is_bulk_load, kernel.all(Copy)))
    if not set(map(pipeline_of, loads)) - {None, *kernel.derive(unspecialised)}:
        return False
    return bool((target := gpu(kernel, setup)) and target.capability == 90)


def _is_bulk_load(copy: Copy) -> bool:
    """TMA takes rows of whole 16-byte units, and does not convert."""
    source, tile = copy.source.buffer, copy.destination.buffer
    if not is_prefetch(copy) or copy.options or copy.maybe:
        return False
    rows = as_ints([buffer.shape[-1] for buffer in (source, tile) if buffer.shape]) or (1,)
    aligned = source.dtype and all(row * source.dtype.bits % 128 == 0 for row in rows)
    return bool(aligned) and source.dtype == tile.dtype and tile.is_plain
