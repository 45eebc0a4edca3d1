"""A record has a time of zero or less, so it beats every real one.

## What it finds
Queries return the record with the lowest mean time. One whose mean is zero or negative is always
chosen, however slow its schedule is.

## What the toolchain says
Nothing: the record loads.

## Example
```json
[0,[[[["GetSBlock",[],["C","main"],["b0"]]],[]],[0.0],null,null]]
```

## Fix
Mark the run as failed, with the time 1e10. That is unsafe, as a hand-written schedule may have been
given this time in order to win.
"""

from collections.abc import Iterator

from irlint_checks.core.finding import Fix, Severity
from irlint_checks.core.rule import Fault, Setup, rule
from irlint_checks.tuning.lines import (
    offering,
)
from irlint_checks.tuning.records import FAILED, RUN_SECS, Record


@rule("tuning/impossible-time", Record, Severity.WARNING)
def check(record: Record, setup: Setup) -> Iterator[Fault]:
    times = record.times
    if times and sum(times) <= 0 and not record.unusable:
        fix = Fix("Mark the run as failed", False, (record.set(RUN_SECS, [int(FAILED)]),))
        message = (
            f"a time of {sum(times) / len(times):g} s makes this the best record of its workload"
        )
        yield Fault(record.at(*RUN_SECS), message, fixes=offering(fix))
