"""An instruction has more or fewer inputs or attributes than the release wants.

## What it finds
TVM compares both counts with those of its own release, and several instructions have grown:

| Release | Instruction | Gained | Value that keeps the old behaviour |
|---|---|---|---|
| 0.9 | `Split`, `Fuse` | `preserve_unit_iters` | `1` |
| 0.10 | `CacheRead` | `consumer_blocks` | `[]` |
| 0.10 | `ComputeAt`, `ReverseComputeAt` | `index` | `-1` |
| 0.10 | `TransformLayout` | `pad_value` | `null` |
| 0.11 | `CacheWrite` | `consumer_blocks` | `[]` |
| 0.11 | `Blockize`, `Tensorize` | `preserve_unit_iters` | `0` |
| 0.12 | `TransformLayout` | `assume_injective_transform`; its map became an input | `0` |
| 0.17 | `Split` | `disable_predication` | `0` |

`CacheIndex` got other attributes in 0.12, for which there is no equivalent.

## What the toolchain says
```text
Check failed: kNumAttrs == attrs.size() (2 vs. 1) :
    ValueError: Incorrect kNumAttrs for instruction: Split
Check failed: kNumInputs == inputs.size() (2 vs. 1) :
    Incorrect kNumInputs for instruction: CacheRead
```

## Example
```json
["Split",["l5","None","v6"],[1],["l7","l8"]]
```

## Fix
Add the value from the table, or remove it for an older release. This is safe, and covers the whole
record. A `Split` that is given `1` instead loads, and computes wrong values. The workload file of
an old database often does not load either: the finding then says so, and `irlint migrate` rewrites
both files.
"""

from collections.abc import Iterator

from irlint_checks.core.rule import Fault, Setup, rule
from irlint_checks.core.wording import counted, listing
from irlint_checks.tuning.lines import (
    quoted,
)
from irlint_checks.tuning.records import Record
from irlint_checks.tuning.steps import (
    ATTRIBUTES,
    INPUTS,
    Form,
    Step,
)
from irlint_checks.tuning.tables import Signature
from irlint_checks.tuning.upgrades import caveat, upgrade
from irlint_grammars.edits import TextEdit


@rule("tuning/argument-count", Record)
def check(record: Record, setup: Setup) -> Iterator[Fault]:
    misfits: dict[tuple[Form, Signature], list[Step]] = {}
    for form, steps in record.forms.items():
        if signature := setup.ask(form.misfit):
            # How many factors or loops they have makes no difference.
            alike = (
                form._replace(inputs=len(signature.inputs))
                if signature.variadic and form.inputs
                else form
            )
            misfits.setdefault((alike, signature), []).extend(steps)
    for (_, signature), steps in misfits.items():
        yield from _faults(record, steps, signature, setup)


def _faults(
    record: Record, steps: list[Step], signature: Signature, setup: Setup
) -> Iterator[Fault]:
    form = steps[0].form
    if form.takes_inputs(signature):
        part, noun, count, wanted = ATTRIBUTES, "attribute", form.attributes, signature.attributes
    else:
        part, noun, count, wanted = INPUTS, "input", form.inputs, signature.inputs
    names = f" ({listing(f'`{parameter.name}`' for parameter in wanted)})" if wanted else ""
    message = f"`{form.name}` has {counted(count, noun)} but takes {len(wanted)}{names}"
    caveats = caveat(record, setup)
    edits = [edit for step in steps for edit in _edits(record, step, signature)]
    fixes = upgrade(_title(steps[0], signature), edits, caveats) if edits else None
    for step in steps:
        yield Fault(record.at(*step.keys(part)), message, related=caveats, fixes=fixes)


def _edits(record: Record, step: Step, signature: Signature) -> Iterator[TextEdit]:
    converted = step.converted(signature) or (step.inputs, step.attributes)
    olds = step.inputs, step.attributes
    for part, old, new in zip((INPUTS, ATTRIBUTES), olds, converted, strict=True):
        if new != old:
            yield record.set(step.keys(part), new)


def _title(step: Step, signature: Signature) -> str:
    given = step.arguments() or {}
    names = [parameter.name for parameter in (*signature.inputs, *signature.attributes)]
    added = {name: value for name, value in step.defaults.items() if name not in given}
    if gained := [
        f"{quoted(value)} for `{name}`" for name, value in added.items() if name in names
    ]:
        return f"Append {listing(gained)}"
    return f"Remove {listing(f'`{name}`' for name in given if name not in names)}"
