"""A file has no final line feed, so the next tuning run will lose a record.

## What it finds
TVM appends to both files without looking at how they end. If the last line has no line feed, the
next record or workload is joined to it, and is ignored when the database is loaded again.

## What the toolchain says
Nothing: the database loads.

## Example
A file whose last byte is the `]` of a record.

## Fix
Add the line feed. This is safe.
"""

from collections.abc import Iterator

from irlint_checks.core.finding import Fix, Severity
from irlint_checks.core.rule import Fault, Setup, rule
from irlint_checks.tuning.lines import (
    OddLine,
    offering,
)


@rule("tuning/missing-newline", OddLine, Severity.WARNING)
def check(odd: OddLine, setup: Setup) -> Iterator[Fault]:
    line = odd.line
    if line.error or line.raw.endswith(b"\n"):
        return
    end = len(line.text)
    yield Fault(
        odd.between(end - 1, end),
        f"the file has no final line feed, so the next {odd.role.value} that TVM adds will be lost",
        fixes=offering(Fix("Add a line feed", True, (odd.edit(end, end, "\n"),))),
    )
