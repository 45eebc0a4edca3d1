"""An instruction cannot be applied to the loop or block that it is given.

## What it finds
- `Split` or `Fuse` of a loop that is annotated or bound to a thread.
- `Fuse` of loops that are not directly nested, in that order; `Fuse` or `Reorder` of a loop twice.
- `Parallel`, `Vectorize`, or `Bind` to anything but `threadIdx`, of a loop that a block reduces.
- `CacheRead` or `CacheWrite` of a buffer index that the block does not have.
- `ComputeInline` or `ReverseComputeInline` of a reduction.
- A name that is not a thread axis in `Bind`, or not a storage scope where one is wanted.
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
Restore the order of the instructions, or the names in them. Taking the nearest name is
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
    Step,
)

_AXES = [f"{scope}.{axis}" for scope in ("blockIdx", "threadIdx", "vthread") for axis in "xyz"]
_AXIS_STARTS = ("blockIdx.", "threadIdx.", "vthread", "cthread", "clusterCta", "preferredCluster")
_SCOPES = ["global", "shared", "local", "warp", "texture", "wmma.", "amx.", "m16n8k8.", "metal."]
# For each attribute: what it is, how a valid one starts, and the names to suggest.
_NAMES = {
    "thread": ("thread axis", _AXIS_STARTS, _AXES),
    "storage_scope": ("storage scope", (*_SCOPES, "trn."), _SCOPES[:5]),
}


@rule("tuning/illegal-step", Record)
def check(record: Record, setup: Setup) -> Iterator[Fault]:
    for step, keys, reason in record.replay.refusals:
        yield Fault(record.at(*keys), f"{step} fails: {reason}")
    for form, steps in record.forms.items():
        for position, parameter in enumerate(form.signature.attributes if form.signature else ()):
            if parameter.name in _NAMES:
                for step in steps:
                    yield from _unknown_name(record, step, position, parameter.name)
    for step in record.forms.get(Form("PadEinsum", 1, 1), ()):
        if isinstance(step.attributes[0], list) and 0 in step.attributes[0] and setup.since("0.13"):
            message = "`PadEinsum` has amounts to add, but takes factors to round up to"
            yield Fault(record.at(*step.keys(ATTRIBUTES, 0)), message)


def _unknown_name(record: Record, step: Step, position: int, attribute: str) -> Iterator[Fault]:
    noun, starts, suggestions = _NAMES[attribute]
    name, keys = step.attributes[position], step.keys(ATTRIBUTES, position)
    # An empty scope is the global one.
    if isinstance(name, str) and not name.startswith(starts) and (name or attribute == "thread"):
        fault = Fault(record.at(*keys), f"{step} fails: {code(name)} is not a {noun}")
        if nearest := nearest_name(name, suggestions):
            fault.fixes = offering(Fix(f"Use `{nearest}`", False, (record.set(keys, nearest),)))
        yield fault
