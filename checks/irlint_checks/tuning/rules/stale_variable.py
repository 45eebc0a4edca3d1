"""An instruction uses a loop or block that an earlier one did away with.

## What it finds
`Split` and `Fuse` replace the loops that they are given, and `ComputeInline` and
`ReverseComputeInline` remove their block. The old names cannot be used afterwards. If a name is
defined twice, the first definition stays.

## What the toolchain says
```text
The loop no longer exists in the IRModule
The block no longer exists in the IRModule
```

## Example
```json
["Split",["l1","None",32],[1,0],["l2","l3"]],["Vectorize",["l1"],[],[]]
```

## Fix
Use one of the loops that took its place.
"""

from collections.abc import Iterator

from irlint_checks.core.finding import Related
from irlint_checks.core.rule import Fault, Setup, rule
from irlint_checks.core.wording import listing
from irlint_checks.tuning.lines import (
    code,
)
from irlint_checks.tuning.records import Record
from irlint_checks.tuning.steps import (
    NAME,
)


@rule("tuning/stale-variable", Record)
def check(record: Record, setup: Setup) -> Iterator[Fault]:
    for (step, keys, name), cause in record.replay.stale:
        heirs = f", which gives {listing(map(code, cause.outputs))}" if cause.outputs else ""
        yield Fault(
            record.at(*keys),
            f"{code(name)} no longer exists when this {step} uses it",
            related=[Related(record.at(*cause.keys(NAME)), f"it ends with this {cause}{heirs}")],
        )
