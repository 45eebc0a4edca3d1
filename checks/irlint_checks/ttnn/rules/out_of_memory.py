"""A tensor does not fit in L1 or DRAM beside those that are still there.

## What it finds

A tensor stays in memory until it is deallocated or nothing refers to it. Its size is that on each
chip, padded to tiles. In L1, an interleaved tensor is spread over all the cores, and a shard takes
its space on every core, also on those that hold none. The small L1 is taken from the same memory.

Only what is certain to be there is counted. The finding is an error if the tensors fit no card of
the target, and a warning if they fit only one with more cores than usual.

## What the toolchain says

```text
RuntimeError: Out of Memory: Not enough space to allocate 117440512 B L1 buffer across 64 banks
```

## Example

```python
ttnn.empty([4096, 14336], ttnn.bfloat16, ttnn.TILE_LAYOUT, device, ttnn.L1_MEMORY_CONFIG)
```

## Fix

Deallocate what is no longer needed, or put the tensor in DRAM. Both fixes are unsafe: other code
may hold the tensor, or need it in L1. For DRAM, use a smaller dtype or cache, or more chips.
"""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial

from irlint_checks.core.finding import Fix
from irlint_checks.core.rule import Fault, Setup, rule
from irlint_checks.core.wording import size
from irlint_checks.ttnn.budget.overflow import Budget, budgets, deallocations
from irlint_checks.ttnn.budget.sizes import buffer_of
from irlint_checks.ttnn.edits import spelling
from irlint_checks.ttnn.explain import fault, sized
from irlint_checks.ttnn.facts import Operation


@rule("ttnn/out-of-memory", Operation)
def check(op: Operation, setup: Setup) -> Iterator[Fault]:
    kind = buffer_of(op.allocated[0]) if op.allocated else None
    if kind not in ("L1", "DRAM") or op.held is None:
        return
    for budget in budgets(op, kind, setup):
        # Past the first that does not fit, the program is not running any more.
        if budget.held <= budget.room < budget.held + budget.new:
            made = op.allocated[0]
            is_sharded = made.memory and made.memory.shard
            in_l1 = "each core's L1" if is_sharded else f"L1 on each of {budget.banks} cores"
            place = "DRAM" if kind == "DRAM" else in_l1
            message = f"{sized(made)} needs {size(budget.new)} of {place}, but "
            if budget.held:
                message += (
                    f"{size(budget.held)} of {size(budget.room)} is taken by {budget.holding()}"
                )
            else:
                message += f"there is {size(budget.room)}"
            yield budget.fault(fault(op, message, fixes=partial(_fixes, budget)))
            return


def _fixes(budget: Budget) -> Iterator[Fix]:
    yield from deallocations(budget)
    at = budget.op.where("memory_config")
    if budget.kind == "L1" and at is not budget.op.site:
        name, imports = spelling(at, "DRAM_MEMORY_CONFIG")
        yield Fix("Put it in DRAM", False, (*imports, at.replaced_by(name)))
