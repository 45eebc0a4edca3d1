"""A workload was written by a TVM release whose IR this one cannot read.

## What it finds
A workload is TVM's IR, serialised with no promise of stability. A reader needs the container format
of its own time, must know every type of node and every operator, and requires every field that it
knows; it ignores other fields. This rule applies those conditions, so the version stamp in the
workload decides nothing. Hardly any release from 0.20 on reads what another wrote, not even 0.27
what 0.26 wrote. The load fails here before any record is looked at.

## What the toolchain says
```text
ValueError: Invalid JSON Object Graph, expected `root_index` integer field
JSONReader: cannot find field predicate
JSONReader: cannot find field global_infos
JSONReader: Unknown field root_index
Check failed: (it != type_key2index_.end()) is false: Cannot find type `tirx.Var`
TypeError: Required field `struct_info_` not set in type
```

## Example
A database that was tuned with TVM 0.26, checked with `--toolchain tvm=0.27`.

## Fix
`irlint migrate FOLDER --to tvm=0.27` rewrites both files, so that nothing has to be tuned again.
Editors offer it on the finding.
"""

from collections.abc import Iterator

from irlint_checks.core.rule import Fault, Setup, rule
from irlint_checks.tuning.lines import (
    code,
)
from irlint_checks.tuning.workloads import Workload


@rule("tuning/workload-format", Workload)
def check(workload: Workload, setup: Setup) -> Iterator[Fault]:
    format_ = workload.content.format
    if format_ and (obstacle := setup.ask(format_.obstacle)):
        origin = f" from TVM {code(format_.stamp).strip('`')}" if format_.stamp else ""
        yield Fault(workload.at(0), f"this workload{origin} {obstacle}")
