"""A loop or block that an earlier primitive has replaced.

## What it finds
`split` and `fuse` consume their loops. `compute_at` and `reverse_compute_at` give a block new
loops, and inlining removes the block with its loops.

## What the toolchain says
```text
The loop no longer exists in the IRModule
```

## Example
```python
outer, inner = sch.split(i, factors=[None, 8])
sch.parallel(i)
```

## Fix
Use the loops that the primitive returned, or ask `get_loops` again.
"""

from irlint_checks.core.rule import refusals_only

check = refusals_only("tvmscript/stale-loop", __name__)
