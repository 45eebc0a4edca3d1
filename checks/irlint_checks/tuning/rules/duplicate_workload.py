"""A workload is listed twice, so the next tuning run will write wrong indexes.

## What it finds
TVM numbers a new workload by how many distinct ones it has, not by the lines of the file. With a
repeated line, the records of the next new workload get the index of another one. This comes of
joining workload files.

## What the toolchain says
Nothing now. After more tuning, the database fails to load.

## Example
The same line twice in `database_workload.json`.

## Fix
`irlint migrate` merges the two and renumbers the records.
"""

from collections.abc import Iterator

from irlint_checks.core.finding import Related, Severity
from irlint_checks.core.rule import Fault, Setup, rule
from irlint_checks.tuning.workloads import Workload


@rule("tuning/duplicate-workload", Workload, Severity.WARNING)
def check(workload: Workload, setup: Setup) -> Iterator[Fault]:
    if workload.twin:
        yield Fault(
            workload.at(0),
            "this workload is listed twice, so records that TVM adds will get a wrong index",
            related=[Related(workload.twin, "it is here already")],
        )
