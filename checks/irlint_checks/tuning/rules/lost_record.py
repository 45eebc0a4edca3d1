"""A second record on a line is silently lost.

## What it finds
TVM reads the first value of each line and ignores the rest. A record or workload that follows
another on its line is never loaded. That happens when TVM appends to a file with no final line
feed, and when lines end in a carriage return alone. Other text after the value, such as a comment,
is not reported.

## What the toolchain says
Nothing: the database loads with fewer records than it holds.

## Example
```json
[0,[[[],[]],[1e-05],null,null]][0,[[[],[]],[2e-05],null,null]]
```

## Fix
Start a new line. That is unsafe, because queries may then return another record, and because it
changes the indexes of later workloads.
"""

from collections.abc import Iterator

from irlint_checks.core.finding import Fix, Severity
from irlint_checks.core.rule import Fault, Setup, rule
from irlint_checks.tuning.lines import (
    OddLine,
    following_value,
    offering,
)


@rule("tuning/lost-record", OddLine, Severity.WARNING)
def check(odd: OddLine, setup: Setup) -> Iterator[Fault]:
    line, thing = odd.line, odd.role.value
    if not (gap := following_value(line)):
        return
    cause = (
        "a carriage return alone does not end a line"
        if "\r" in line.text[slice(*gap)]
        else "it shares a line"
    )
    fix = Fix("Start a new line", False, (odd.edit(*gap, "\n"),))
    yield Fault(
        odd.between(gap[1], gap[1] + 1),
        f"TVM never loads this {thing}: {cause}",
        fixes=offering(fix),
    )
