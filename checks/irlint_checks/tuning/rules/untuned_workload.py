"""A workload has no record that a query can return.

## What it finds
From TVM 0.12, queries skip a record whose `run_secs` is `null`, empty or all 1e10 (the mark of a
failed run), and one with no instruction before `EnterPostproc`. Failed runs are normal, so this is
reported only if all the records of a workload are such. A workload with no record at all gets an
`info` in the workload file.

## What the toolchain says
Nothing: the function is built with no schedule. A GPU build may then fail with "Did you forget to
bind?".

## Example
```json
[0,[[[["GetSBlock",[],["C","main"],["b0"]]],[]],[10000000000],null,null]]
```

## Fix
Tune this workload again, and look in the log of the tuning run for why its runs failed.
"""

from collections.abc import Iterator

from irlint_checks.core.finding import Severity
from irlint_checks.core.rule import Fault, Setup, rule
from irlint_checks.tuning.database import History


@rule("tuning/untuned-workload", History, Severity.WARNING)
def check(history: History, setup: Setup) -> Iterator[Fault]:
    subject = f"workload {history.index} has no"
    if not history.count:
        yield Fault(history.location, f"{subject} record", severity=Severity.INFO)
    elif history.reason and setup.since("0.12"):
        which = "its only one" if history.count == 1 else f"the first of {history.count:,}"
        message = f"{subject} usable record ({which} {history.reason}), so queries find nothing"
        yield Fault(history.location, message)
