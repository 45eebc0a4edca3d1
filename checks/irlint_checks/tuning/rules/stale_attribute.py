"""A workload loads, but has an attribute that no current function has.

## What it finds
A record is used only for a function that equals its workload, attributes included. TVM 0.24 renamed
the attributes `tir.*` to `tirx.*`, so a workload that was converted by other means and keeps
`tir.noalias` never matches.

## What the toolchain says
Nothing: queries find no record.

## Example
A workload in the format of TVM 0.27 whose function has the attribute `tir.noalias`.

## Fix
`irlint migrate` renames the attributes.
"""

from collections.abc import Iterator

from irlint_checks.core.finding import Severity
from irlint_checks.core.rule import Fault, Setup, rule
from irlint_checks.tuning.lines import (
    code,
)
from irlint_checks.tuning.workloads import Workload


@rule("tuning/stale-attribute", Workload, Severity.WARNING)
def check(workload: Workload, setup: Setup) -> Iterator[Fault]:
    format_, stale = workload.content.format, workload.content.stale_attributes
    if stale and format_ and setup.since("0.24") and not setup.ask(format_.obstacle):
        current = code(stale[0].replace("tir.", "tirx.", 1))
        message = f"no query matches this workload: its attribute {code(stale[0])} is {current}"
        yield Fault(workload.at(0), message)
