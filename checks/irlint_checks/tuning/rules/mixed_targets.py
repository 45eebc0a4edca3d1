"""One workload has records for several targets, and queries ignore the target.

## What it finds
A query returns the fastest record of a workload whatever hardware it was timed on, so a build for
the CPU can get a CUDA schedule. Different kinds of target are a warning; different chips of one
kind are an `info`.

## What the toolchain says
Nothing: the database loads.

## Example
Two records with index 0, one for `{"kind":"llvm"}` and one for `{"kind":"cuda"}`.

## Fix
Keep one database for each target.
"""

from collections.abc import Iterator

from irlint_checks.core.finding import Related, Severity
from irlint_checks.core.rule import Fault, Setup, rule
from irlint_checks.tuning.database import History
from irlint_checks.tuning.lines import (
    code,
)


@rule("tuning/mixed-targets", History, Severity.WARNING)
def check(history: History, setup: Setup) -> Iterator[Fault]:
    if len(history.targets) < 2:
        return
    ((first_kind, first), where), *others = history.targets.items()
    for (kind, name), location in others:
        yield Fault(
            location,
            f"workload {history.index} has records for {code(first)} and for {code(name)}; "
            "a query gets the fastest, whatever its target",
            severity=Severity.INFO if kind == first_kind else None,
            related=[Related(where, f"this one is for {code(first)}")],
        )
