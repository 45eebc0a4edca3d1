"""`T.Kernel` is given a grid that it cannot launch.

## What it finds
It takes up to three extents, each as an argument of its own.

## What the toolchain says
```text
InternalError: Check failed: (grid_size.size() <= 3) is false
TypeError: Mismatched type on argument #0 when calling: `tl.KernelLaunch
```

## Example
```python
grid = (T.ceildiv(cols, 32), T.ceildiv(rows, 32))
with T.Kernel(grid, threads=128) as (bx, by):
    ...
```

## Fix
Fold further dimensions into one, and take them apart with `//` and `%`. For a tuple, the fix adds
`*`, which is safe.
"""

from collections.abc import Iterator
from functools import partial

from irlint_checks.core.rule import Fault, Setup, rule
from irlint_checks.python.faults import fault
from irlint_checks.tilelang.fixes.edits import spread
from irlint_checks.tilelang.tracing.misuses import LaunchGrid


@rule("tilelang/kernel-grid", LaunchGrid)
def check(grid: LaunchGrid, setup: Setup) -> Iterator[Fault]:
    site = grid.site
    if len(grid.extents) > 3:
        yield fault(site, f"a grid has at most 3 dimensions, not {len(grid.extents)}")
        return
    message = "`T.Kernel` takes the grid's extents one by one, not in a sequence"
    yield fault(site, message, fixes=partial(spread, site))
