"""A record refers to a line that the workload file does not have.

## What it finds
A record's first item is the line of its workload, counted from 0. It must be an integer, not
negative, and below the number of lines. This goes wrong when record files are joined, or one file
of the pair is replaced.

## What the toolchain says
```text
Check failed: (workload_index >= 0 && static_cast<size_t>(workload_index) < workloads.size())
```

## Example
```json
[1,[[[],[]],[2.5e-05],null,null]]
```

## Fix
Use the workload file that was written together with the records.
"""

from collections.abc import Iterator

from irlint_checks.core.rule import Fault, Setup, rule
from irlint_checks.core.wording import counted
from irlint_checks.tuning.lines import (
    quoted,
)
from irlint_checks.tuning.records import Record


@rule("tuning/workload-index", Record)
def check(record: Record, setup: Setup) -> Iterator[Fault]:
    index = record.index
    count = record.workloads.count if record.workloads else None
    if record.flaws:
        return
    if not isinstance(index, int) or index < 0:
        message = f"a workload index must be an integer from 0 up, not {quoted(index)}"
        yield Fault(record.at(0), message)
    elif count is not None and index >= count:
        has = f"has {counted(count, 'line')}, counted from 0" if count else "is empty"
        yield Fault(record.at(0), f"there is no workload {index:d}: the workload file {has}")
