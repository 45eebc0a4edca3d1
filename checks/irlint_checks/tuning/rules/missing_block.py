"""A trace asks for a block or function that its workload does not have.

## What it finds
The name in `GetSBlock` or `GetBlock` must lead to exactly one block of the named function at that
point of the trace. Traces add blocks such as `C_local` and fetch them by name, so once one has been
added, only names that TVM cannot have made are reported. This needs the workload file.

## What the toolchain says
```text
ScheduleError: (not rendered)
ValueError: Cannot find global var "main" in the Module
```

## Example
```json
["GetSBlock",[],["matmul","main"],["b0"]]
```

## Fix
Check the workload index. Taking the nearest name is unsafe.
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
)


@rule("tuning/missing-block", Record)
def check(record: Record, setup: Setup) -> Iterator[Fault]:
    for step, matches, blocks in record.replay.lookups:
        assert record.workload and record.workload.outline
        functions = list(record.workload.outline.functions)
        position = int(step.attributes[1] not in functions)
        noun, present = ("function", functions) if position else ("block", blocks)
        name, keys = step.attributes[position], step.keys(ATTRIBUTES, position)
        subject = f"workload {record.index:d} has"
        if matches:
            yield Fault(record.at(*keys), f"{subject} {matches} blocks called {code(name)}")
            continue
        listed = ", ".join(map(code, present[:6])) + ", ..." * (len(present) > 6)
        fault = Fault(record.at(*keys), f"{subject} no {noun} {code(name)} here, only {listed}")
        if nearest := nearest_name(name, present):
            fault.fixes = offering(Fix(f"Use {code(nearest)}", False, (record.set(keys, nearest),)))
        yield fault
