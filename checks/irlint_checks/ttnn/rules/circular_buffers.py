"""The buffers in which an operation works do not fit in a core's L1.

## What it finds

A configuration sets the blocks that each core holds at once, in circular buffers. They share L1
with the tensors that are there. irlint works out a lower bound for:

- `matmul` and `linear` with a 2-D multicast, 1-D multicast or reuse configuration;
- prefill and decode attention with an `SDPAProgramConfig`;
- `conv2d` with `HEIGHT_SHARDED`.

Tensors are counted as in `ttnn/out-of-memory`. The buffers were measured on ttnn 0.81, so the
finding is a warning on earlier releases.

## What the toolchain says

```text
RuntimeError: Statically allocated circular buffers on core range [0-0 - 7-7] grow to 1678688 B
RuntimeError: Statically allocated circular buffers in program 3 clash with L1 buffers
```

## Example

```python
config = ttnn.SDPAProgramConfig(
    compute_with_storage_grid_size=(8, 8), q_chunk_size=1024, k_chunk_size=1024
)
ttnn.transformer.scaled_dot_product_attention(q, k, v, program_config=config)
```

## Fix

Use smaller blocks or chunks, deallocate tensors in L1, or shard a convolution by blocks. A smaller
block is offered where one fits. That is unsafe, since it changes the speed and the rounding.
"""

from __future__ import annotations

import ast
from collections.abc import Iterator
from dataclasses import replace
from functools import partial

from irlint_checks.core.finding import Fix, Related, Severity
from irlint_checks.core.rule import Fault, Setup, rule
from irlint_checks.core.wording import listing, size
from irlint_checks.evaluator.values import Const
from irlint_checks.ttnn.budget.circular import Buffers, circular_buffers
from irlint_checks.ttnn.budget.overflow import Budget, budgets, deallocations, usual_l1
from irlint_checks.ttnn.chips import CHIPS
from irlint_checks.ttnn.explain import fault
from irlint_checks.ttnn.facts import Argument, Operation
from irlint_checks.ttnn.values.constants import TILE_SIZE
from irlint_checks.ttnn.values.options import Options


@rule("ttnn/circular-buffers", Operation)
def check(op: Operation, setup: Setup) -> Iterator[Fault]:
    buffers = circular_buffers(op)
    for budget in budgets(op, "L1", setup) if buffers else ():
        taken = budget.held + budget.new
        if buffers and taken <= budget.room < taken + (needed := sum(buffers.parts.values())):
            parts = listing(
                f"{size(each)} of {name}" for name, each in buffers.parts.items() if each
            )
            message = f"{op.title} works in {size(needed)} of each core's L1 ({parts}), but "
            if taken:
                others = [budget.holding()] * bool(budget.held)
                others += [f"its result {size(budget.new)}"] * bool(budget.new)
                message += f"{size(taken)} of {size(budget.room)} is taken by {listing(others)}"
            else:
                message += f"there is {size(budget.room)}"
            found = fault(
                op,
                message,
                at=op.where("program_config", "conv_config"),
                related=[Related(buffers.config.site.location, "the configuration is made here")],
                fixes=partial(_fixes, buffers, usual_l1(op, CHIPS[setup.target.name])),
            )
            measured = setup.since("0.81.0")
            yield (budget if measured else replace(budget, severity=Severity.WARNING)).fault(found)
            return


def _fixes(buffers: Buffers, budget: Budget) -> Iterator[Fix]:
    yield from deallocations(budget)
    op, config = budget.op, buffers.config
    written = [name for name in buffers.steps if isinstance(config.where(name).node, ast.Constant)]
    sizes = {name: config.number(name) or 0 for name in written}
    unit = 1 if "in0_block_w" in sizes else TILE_SIZE
    while even := [name for name, each in sizes.items() if each > 0 and not each % (2 * unit)]:
        sizes[max(even, key=sizes.__getitem__)] //= 2
        changed = {name: Argument(Const(each), op.site) for name, each in sizes.items()}
        smaller = Options(replace(config, arguments={**config.arguments, **changed}))
        arguments = {**op.arguments, "program_config": Argument(smaller, op.site)}
        after = circular_buffers(replace(op, arguments=arguments))
        # The figure is a lower bound, so a tenth is left for what it lacks.
        if after and 1.1 * sum(after.parts.values()) <= budget.room - budget.held - budget.new:
            new = {name: each for name, each in sizes.items() if each != config.number(name)}
            edits = (config.where(name).replaced_by(str(each)) for name, each in new.items())
            title = "Use " + listing(f"`{name}={each}`" for name, each in new.items())
            yield Fix(title, False, tuple(edits))
            return
