"""A line of the workload file holds no module that any release can read.

## What it finds
A workload is `["HASH", "BASE64"]`. The hash must be a string. The base64 holds 8 bytes of length
and then an `IRModule` as a JSON graph of nodes. Scripts that edit a workload often leave out the
length.

## What the toolchain says
```text
std::bad_alloc
Check failed: (json_array && json_array->size() == 2) is false
ValueError: Invalid JSON Object Graph
```

## Example
```json
["8012345","eyJyb290X2luZGV4IjowLCJub2RlcyI6W119"]
```

## Fix
Restore the line from a copy. Removing it would change the index of every later workload.
"""

from collections.abc import Iterator

from irlint_checks.core.rule import Fault, Setup, rule
from irlint_checks.tuning.workloads import Workload


@rule("tuning/corrupt-workload", Workload)
def check(workload: Workload, setup: Setup) -> Iterator[Fault]:
    if damage := workload.content.damage:
        yield Fault(workload.at(), f"this workload {damage}")
