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

from collections.abc import Iterator

from irlint_checks.core.rule import Fault, Setup, rule
from irlint_checks.tvmscript.faults import StaleLoop


@rule("tvmscript/stale-loop", StaleLoop)
def check(refusal: StaleLoop, setup: Setup) -> Iterator[Fault]:
    return refusal.faults(setup)
