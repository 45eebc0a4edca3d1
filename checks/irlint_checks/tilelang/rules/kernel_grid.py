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

import ast
from collections.abc import Iterator

from irlint_checks.core.rule import Fault, Setup, rule
from irlint_checks.tilelang.checking import fault
from irlint_checks.tilelang.editing import replacement
from irlint_checks.tilelang.misuses import LaunchGrid


@rule("tilelang/kernel-grid", LaunchGrid)
def check(grid: LaunchGrid, setup: Setup) -> Iterator[Fault]:
    site, node = grid.site, grid.site.node
    if len(grid.extents) > 3:
        yield fault(site, f"a grid has at most 3 dimensions, not {len(grid.extents)}")
        return
    fixes = None
    if isinstance(node, ast.Call) and len(node.args) == 1:
        argument = site.at(node.args[0])
        fixes = replacement("Spread it with `*`", argument, f"*{argument.text}", safe=True)
    yield fault(
        site, "`T.Kernel` takes the grid's extents one by one, not in a sequence", fixes=fixes
    )
