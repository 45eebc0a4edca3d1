"""An instruction cannot be applied to the loop or block that it is given.

## What it finds
- `Split` or `Fuse` of a loop that is annotated or bound to a thread.
- `Fuse` of loops that are not directly nested, in that order; `Fuse` or `Reorder` of a loop twice.
- `Parallel`, `Vectorize`, or `Bind` to anything but `threadIdx`, of a loop that a block reduces.
- `CacheRead` or `CacheWrite` of a buffer index that the block does not have.
- `Bind` to a name that is not a thread axis.
- `PadEinsum` with a 0: its padding was an amount to add, and is a factor from TVM 0.13.

Most of these need the workload file. TVM has many more conditions, which only a replay can check.

## What the toolchain says
```text
ScheduleError: (not rendered)
Unknown threadscope threadidx.x
```

## Example
```json
["Bind",["l1"],["threadIdx.x"],[]],["Split",["l1","None",32],[1,0],["l2","l3"]]
```

## Fix
Restore the order of the instructions, or the names in them. Taking the nearest thread axis is
unsafe.
"""

from collections.abc import Iterator

from irlint_checks.core.finding import Fix
from irlint_checks.core.rule import Fault, Setup, rule
from irlint_checks.core.wording import nearest_name
from irlint_checks.tuning.lines import (
    code,
    offering,
)
from irlint_checks.tuning.records import Record
from irlint_checks.tuning.steps import (
    ATTRIBUTES,
    Form,
)

_SCOPES = ("blockIdx.", "threadIdx.", "vthread", "cthread", "clusterCtaIdx.", "preferredCluster")
_AXES = [f"{scope}.{axis}" for scope in ("blockIdx", "threadIdx", "vthread") for axis in "xyz"]


@rule("tuning/illegal-step", Record)
def check(record: Record, setup: Setup) -> Iterator[Fault]:
    for step, keys, reason in record.replay.refusals:
        yield Fault(record.at(*keys), f"{step} fails: {reason}")
    for step in record.forms.get(Form("Bind", 1, 1), ()):
        axis = step.attributes[0]
        if isinstance(axis, str) and not axis.startswith(_SCOPES):
            keys = step.keys(ATTRIBUTES, 0)
            fault = Fault(record.at(*keys), f"`Bind` fails: {code(axis)} is not a thread axis")
            if nearest := nearest_name(axis, _AXES):
                fault.fixes = offering(Fix(f"Use `{nearest}`", False, (record.set(keys, nearest),)))
            yield fault
    for step in record.forms.get(Form("PadEinsum", 1, 1), ()):
        if isinstance(step.attributes[0], list) and 0 in step.attributes[0] and setup.since("0.13"):
            message = "`PadEinsum` has amounts to add, but takes factors to round up to"
            yield Fault(record.at(*step.keys(ATTRIBUTES, 0)), message)
