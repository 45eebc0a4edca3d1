"""A file is an AutoTVM or auto_scheduler log, not a MetaSchedule database.

## What it finds
The logs of the two older tuners hold one JSON object on each line. In a file of a MetaSchedule
database, such a line ends the process with a segmentation fault. Under any other name the log is
sound up to TVM 0.19; both tuners were removed in 0.20.

## What the toolchain says
```text
Segmentation fault
ImportError: cannot import name 'autotvm' from 'tvm'
ImportError: cannot import name 'auto_scheduler' from 'tvm'
```

## Example
```json
{"input": ["llvm", "scale", [64], {}], "config": {"index": 1}, "result": [[1e-05], 0, 0.4, 0]}
```

## Fix
These logs describe schedules of another kind and cannot be converted. Stay on TVM 0.19, or tune
again with MetaSchedule.
"""

from collections.abc import Iterator

from irlint_checks.core.finding import Severity
from irlint_checks.core.rule import Fault, Setup, rule
from irlint_checks.tuning.lines import (
    LegacyLog,
)


@rule("tuning/legacy-log", LegacyLog)
def check(log: LegacyLog, setup: Setup) -> Iterator[Fault]:
    what = f"this is a log of {log.tuner.value}"
    if log.in_database:
        yield Fault(log.at(), f"{what}, not of MetaSchedule; loading it as a database crashes TVM")
    elif setup.since("0.20"):
        yield Fault(log.at(), f"{what}, a tuner that no longer exists")
    else:
        yield Fault(log.at(), f"{what}, which irlint does not check", severity=Severity.INFO)
