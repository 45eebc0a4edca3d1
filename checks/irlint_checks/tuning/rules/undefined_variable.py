r"""An instruction uses a name that no earlier one defines.

## What it finds
Each string among an instruction's inputs must be `"None"`, an output of an earlier instruction, an
index map, or a text in quotes of its own, such as `"\"SSRSRS\""`.

## What the toolchain says
```text
ValueError: The random variable is not defined: l9
```

## Example
```json
["Annotate",["b0","SSRSRS"],["meta_schedule.tiling_structure"],[]]
```

## Fix
Name the right variable. For the value of an annotation, the fix adds the inner quotes; it is unsafe
because a variable may have been meant.
"""

import re
from collections.abc import Iterator

from irlint_checks.core.finding import Fix
from irlint_checks.core.rule import Fault, Setup, rule
from irlint_checks.tuning.lines import (
    code,
    offering,
)
from irlint_checks.tuning.records import Record
from irlint_checks.tuning.steps import (
    INPUTS,
)


@rule("tuning/undefined-variable", Record)
def check(record: Record, setup: Setup) -> Iterator[Fault]:
    for step, keys, name in record.replay.undefined:
        fault = Fault(record.at(*keys), f"{code(name)} is not defined before this {step}")
        is_value = step.name == "Annotate" and keys != step.keys(INPUTS, 0)
        if is_value and not re.fullmatch(r"[blv]\d+", name):
            fault.message += "; a text needs quotes of its own"
            edit = record.set(keys, f'"{name}"')
            fault.fixes = offering(Fix("Quote the text", False, (edit,)))
        yield fault
