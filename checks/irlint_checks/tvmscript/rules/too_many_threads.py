"""A kernel with more threads or blocks than the GPU can launch.

## What it finds
More than 1024 threads in a block, counted over `threadIdx.x`, `y` and `z`; and on CUDA, more than
64 along `threadIdx.z`, or more than 65535 blocks along `blockIdx.y` or `z`. `tvm.compile` checks
none of these, so the failure comes at launch. With no target, a function that binds threads is
taken to be for a GPU.

## What the toolchain says
```text
Used threads per block (2048) is greater than the allowed maximum (1024)
CUDALaunch Error: CUDA_ERROR_INVALID_VALUE
```

## Example
```python
for r in T.thread_binding(64, thread="threadIdx.y"):
    for c in T.thread_binding(32, thread="threadIdx.x"):
```

## Fix
Give each thread several elements with a serial loop, or move part of the work to `blockIdx`.
"""

import math
from collections.abc import Iterator

from irlint_checks.core.finding import Severity
from irlint_checks.core.rule import Fault, Setup, rule
from irlint_checks.core.wording import by
from irlint_checks.evaluator.values import as_int, as_ints
from irlint_checks.python.faults import fault
from irlint_checks.tvmscript.primfunc.nodes import Loop
from irlint_checks.tvmscript.programs import Kernel

_USUAL_LIMIT = 1024
_CUDA_LIMITS = {"threadIdx.z": 64, "blockIdx.y": 65535, "blockIdx.z": 65535}


@rule("tvmscript/too-many-threads", Kernel)
def check(kernel: Kernel, setup: Setup) -> Iterator[Fault]:
    for launch in kernel.launches:
        bound = {loop.tag: loop for loop in reversed(launch.below(Loop)) if as_int(loop.extent)}
        threads = [bound[tag] for tag in sorted(bound) if tag.startswith("threadIdx.")]
        extents = [loop.extent for loop in threads]
        total = math.prod(counts := as_ints(extents) or ())
        target = setup.target if setup.selection.targets else None
        if target and target.family == "cpu":
            return
        if total > (limit := (target and target.max_threads) or _USUAL_LIMIT):
            product = f"{by(counts)} = " if len(counts) > 1 else ""
            message = f"a block has {product}{total} threads, and the limit is {limit}"
            severity = Severity.WARNING if target and not target.max_threads else None
            yield fault(threads[0].site, message, extents, severity=severity)
            continue
        for tag, most in _CUDA_LIMITS.items() if not target or target.family == "cuda" else ():
            if tag in bound and (count := as_int(bound[tag].extent) or 0) > most:
                message = f"`{tag}` has extent {count}, and CUDA's limit is {most}"
                yield fault(
                    bound[tag].site,
                    message,
                    [bound[tag].extent],
                    severity=None if target else Severity.WARNING,
                )
