"""A trace has an instruction that the release does not know.

## What it finds
An instruction name that is misspelt (case matters), came in a later release, or is gone. `GetBlock`
became `GetSBlock` in TVM 0.24 with no alias, so every older record has this fault from then on.
`SetAxisSeparator` was removed in 0.26.

## What the toolchain says
```text
Check failed: (reg != nullptr) is false: Instruction kind GetBlock is not registered
```

## Example
```json
["GetBlock",[],["C","main"],["b0"]]
```

## Fix
Renaming `GetBlock` or `GetSBlock` is safe, and covers the whole record. The workload file of an old
database needs `irlint migrate` too. Taking the nearest name for a misspelt one is unsafe.
"""

from collections.abc import Iterator

from irlint_checks.core.finding import Fix
from irlint_checks.core.rule import Fault, Setup, rule
from irlint_checks.core.wording import nearest_name
from irlint_checks.tuning import tables
from irlint_checks.tuning.lines import (
    offering,
)
from irlint_checks.tuning.records import Record
from irlint_checks.tuning.steps import (
    NAME,
    RENAMED,
    Step,
)
from irlint_checks.tuning.upgrades import caveat, upgrade


@rule("tuning/unknown-instruction", Record)
def check(record: Record, setup: Setup) -> Iterator[Fault]:
    for form, steps in record.forms.items():
        if form.name not in tables.signatures():
            yield from (_misspelt(record, step) for step in steps)
        elif not setup.ask(form.exists):
            yield from _of_another_release(record, steps, setup)


def _misspelt(record: Record, step: Step) -> Fault:
    fault = Fault(record.at(*step.keys(NAME)), f"no TVM release has an instruction {step}")
    known = {name.lower(): name for name in tables.signatures()}
    if nearest := nearest_name(step.name.lower().replace("_", ""), known):
        edit = record.set(step.keys(NAME), known[nearest])
        fault.fixes = offering(Fix(f"Use `{known[nearest]}`", False, (edit,)))
    return fault


def _of_another_release(record: Record, steps: list[Step], setup: Setup) -> Iterator[Fault]:
    name = steps[0].name
    forms = tables.signatures()[name]
    first, last = forms[0].releases[0], forms[-1].releases[-1]
    caveats, fixes = caveat(record, setup), None
    if name in RENAMED:
        message = f"`{name}` is called `{RENAMED[name]}`"
        edits = [record.set(step.keys(NAME), RENAMED[name]) for step in steps]
        fixes = upgrade(f"Rename it to `{RENAMED[name]}`", edits, caveats)
    elif setup.before(first):
        message = f"`{name}` came with {first} and does not exist"
    else:
        message = f"`{name}` was removed after {last} and does not exist"
    for step in steps:
        yield Fault(record.at(*step.keys(NAME)), message, related=caveats, fixes=fixes)
