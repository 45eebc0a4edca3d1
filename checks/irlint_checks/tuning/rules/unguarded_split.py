"""A `Split` runs past the end of its loop with the bounds check switched off.

## What it finds
From TVM 0.17 the second attribute of `Split` is `disable_predication`. If it is set and the factors
do not divide the extent, the extra iterations read and write out of bounds. This is what comes of
repairing an old database by appending `1`.

## What the toolchain says
Nothing: the record loads, and the function computes wrong values.

## Example
```json
["Split",["l1","None",48],[1,1],["l2","l3"]]
```

## Fix
Set the attribute to 0. This is unsafe only in that it changes the results, to the right ones.
"""

from collections.abc import Iterator

from irlint_checks.core.finding import Fix, Severity
from irlint_checks.core.rule import Fault, Setup, rule
from irlint_checks.tuning.lines import (
    offering,
)
from irlint_checks.tuning.records import Record
from irlint_checks.tuning.steps import (
    ATTRIBUTES,
)


@rule("tuning/unguarded-split", Record, Severity.WARNING)
def check(record: Record, setup: Setup) -> Iterator[Fault]:
    for split in record.replay.splits:
        step, extent = split.step, split.extent.value
        if not (any(step.attributes[1:]) and extent and (product := split.product)):
            continue
        total = -(-extent // product) * product if None in split.factors else product
        if total > extent:
            keys = step.keys(ATTRIBUTES, 1)
            yield Fault(
                record.at(*keys),
                f"this `Split` makes {total:,} iterations of {extent:,} and switches off the "
                "bounds check, so the results are wrong",
                fixes=offering(Fix("Keep the bounds check", False, (record.set(keys, 0),))),
            )
