"""A record file's workload file is missing or does not load.

## What it finds
TVM loads the workload file first, so no record is used if that fails. This is reported once, in the
record file; a check of the workload file lists every line at fault. The workload file is the one
beside the record file with `workload` in the place of `tuning_record` or `record` in its name. If
`database_tuning_record.json` has none, that is a warning, since a script can name any path; the
records are then checked without their workloads.

## What the toolchain says
```text
ValueError: File doesn't exist: database_workload.json
ValueError: Invalid JSON Object Graph, expected `root_index` integer field
```

## Example
`database_tuning_record.json` of a database that TVM 0.19 wrote, checked with `--toolchain
tvm=0.27`.

## Fix
Run `irlint migrate` on the folder of an old database. Otherwise see the findings in the workload
file.
"""

from collections.abc import Iterator

from irlint_checks.core.finding import Related, Severity
from irlint_checks.core.rule import Fault, Setup, rule
from irlint_checks.tuning.database import Pairing
from irlint_checks.tuning.files import WORKLOAD_FILE


@rule("tuning/unusable-workload-file", Pairing)
def check(pairing: Pairing, setup: Setup) -> Iterator[Fault]:
    workloads = pairing.workloads
    if workloads is None:
        if pairing.conventional:
            message = f"these records need their `{WORKLOAD_FILE}`, which is not beside them"
            yield Fault(pairing.location, message, severity=Severity.WARNING)
    elif trouble := workloads.damage or setup.ask(workloads.trouble):
        assert trouble.location.span is not None
        yield Fault(
            pairing.location,
            f"no record loads, as line {trouble.location.span.line} of the workload file "
            + trouble.reason,
            related=[Related(trouble.location, "TVM stops here")],
        )
