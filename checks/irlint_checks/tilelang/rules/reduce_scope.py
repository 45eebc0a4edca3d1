"""A reduction or a scan reads or writes the wrong kind of memory.

## What it finds
The input and the output must each be a fragment or in shared memory, or both be local.
`T.cumsum` and `T.cummax` read a fragment, or go from shared memory to shared memory.

## What the toolchain says
```text
ValueError: Invalid buffer scopes: global and local.fragment
InternalError: Cannot lower cumsum for global and global
```

## Example
```python
sums = T.alloc_fragment((16,), "float32")
T.reduce_sum(X, sums, dim=1)  # X is a parameter
```

## Fix
Copy the data into a fragment first, and the result out of one afterwards.
"""

from collections.abc import Iterator

from irlint_checks.core.rule import Fault, Setup
from irlint_checks.python.faults import fault
from irlint_checks.tilelang.ir.kernel import Kernel
from irlint_checks.tilelang.ir.program import Reduce, Scan
from irlint_checks.tilelang.rule_kinds import has_threads, kernel_rule


@kernel_rule("tilelang/reduce-scope")
def check(kernel: Kernel, setup: Setup) -> Iterator[Fault]:
    for reduction in kernel.all(Reduce):
        sides = (reduction.source, reduction.destination)
        for region, other in (sides, sides[::-1]):
            on_chip = other.buffer.is_fragment or other.buffer.is_shared
            if region.buffer.is_global or (region.buffer.scope == "local" and on_chip):
                place = "global memory" if region.buffer.is_global else "a local buffer"
                needs = "a reduction needs a fragment or shared memory"
                message = f"{region.buffer.label} is in {place}; {needs}"
                yield fault(region.site, message, maybe=reduction.maybe)
    for scan in kernel.all(Scan):
        source, result = scan.source.buffer, scan.destination.buffer
        if source.scope in ("global", "local") and has_threads(kernel, setup):
            message = f"a scan reads a fragment or shared memory, and {source.label} is neither"
            yield fault(scan.source.site, message, maybe=scan.maybe)
        elif source.is_shared and result.scope and not result.is_shared:
            message = f"a scan of shared memory must write to shared memory, not to {result.label}"
            yield fault(scan.destination.site, message, maybe=scan.maybe)
