"""An instruction names more or fewer outputs than it produces.

## What it finds
`Split` produces one loop for each factor, `SamplePerfectTile` one value for each factor of its
decision, and most others one output or none. With the workload file, `GetLoops` and
`GetChildBlocks` are checked too, as long as the instructions before them can be followed. A wrong
count there usually means that the trace belongs to another workload, or that the scheduled module
was stored as the workload.

## What the toolchain says
```text
Check failed: old_outputs.size() == new_outputs.size() (3 vs. 4)
```

## Example
```json
["Split",["l1","None",32],[1,0],["l2","l3","l4"]]
```

## Fix
Restore the outputs or the factors, or check the workload index.
"""

from collections.abc import Iterator

from irlint_checks.core.rule import Fault, Setup, rule
from irlint_checks.core.wording import counted
from irlint_checks.tuning.records import Record
from irlint_checks.tuning.steps import (
    OUTPUTS,
)


@rule("tuning/output-count", Record)
def check(record: Record, setup: Setup) -> Iterator[Fault]:
    for step, produced, reason, guessed in record.replay.counts:
        named = counted(len(step.outputs), "output")
        message = f"{step} names {named} but produces {produced}" + f": {reason}" * bool(reason)
        yield Fault(record.at(*step.keys(OUTPUTS)), message, guessed=guessed)
