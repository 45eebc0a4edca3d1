"""A trace removes an annotation that is not there.

## What it finds
`Unannotate` fails unless the workload or an earlier `Annotate` put that key on the block or loop.
This needs the workload file.

## What the toolchain says
```text
IndexError: Cannot find annotation key: meta_schedule.parallel
```

## Example
```json
["GetSBlock",[],["root","main"],["b0"]],["Unannotate",["b0"],["meta_schedule.parallel"],[]]
```

## Fix
Restore the `Annotate`, or correct the key.
"""

from collections.abc import Iterator

from irlint_checks.core.rule import Fault, Setup, rule
from irlint_checks.tuning.lines import (
    code,
)
from irlint_checks.tuning.records import Record
from irlint_checks.tuning.steps import (
    ATTRIBUTES,
)


@rule("tuning/missing-annotation", Record)
def check(record: Record, setup: Setup) -> Iterator[Fault]:
    for step in record.replay.absent_keys:
        message = f"{code(step.inputs[0])} has no annotation `{step.attributes[0]}` to remove"
        yield Fault(record.at(*step.keys(ATTRIBUTES, 0)), message)
