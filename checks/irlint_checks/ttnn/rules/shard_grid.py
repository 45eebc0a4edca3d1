"""`create_sharded_memory_config` cannot divide a shape among its cores.

## What it finds
With the height as the product of all dims but the last: `HEIGHT` needs the height to be a multiple
of the number of cores, `WIDTH` the width, and `BLOCK` each of them a multiple of its side of the
grid. `use_height_and_width_as_shard_shape=True` skips that check. A grid with a side of 0 fails.

## What the toolchain says
```text
RuntimeError: Invalid sharding core_grid
```

## Example
```python
grid = ttnn.CoreGrid(y=1, x=8)
ttnn.create_sharded_memory_config((1, 197, 768), grid, ttnn.ShardStrategy.HEIGHT)
```

## Fix
Pad the shape, or choose a grid that divides it.
"""

from __future__ import annotations

from collections.abc import Iterator

from irlint_checks.core.rule import Fault, Setup, rule
from irlint_checks.evaluator.values import as_int
from irlint_checks.evaluator.values.provenance import is_guessed
from irlint_checks.ttnn.explain import fault
from irlint_checks.ttnn.facts import ShardedConfig
from irlint_checks.ttnn.operators.configs import division
from irlint_checks.ttnn.values.memory import Cores


@rule("ttnn/shard-grid", ShardedConfig)
def check(op: ShardedConfig, setup: Setup) -> Iterator[Fault]:
    grid = op.get("core_grid")
    if isinstance(grid, Cores) and grid.kind == "CoreGrid" and as_int(grid.count) == 0:
        yield fault(op, "the grid has no cores", at=op.where("core_grid"), values=(grid.x, grid.y))
        return
    sizes, parts = division(op) or ((), ())
    for name, size, cores in zip(("height", "width"), sizes, parts, strict=False):
        total, count = as_int(size), as_int(cores)
        if total and count and total % count:
            found = fault(
                op, f"a {name} of {total} does not divide among {count} cores", values=(size, cores)
            )
            found.guessed |= is_guessed(cores)
            yield found
            return
