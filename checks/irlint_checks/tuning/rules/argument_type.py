"""An instruction's input or attribute has the wrong type.

## What it finds
A block where a loop is wanted, a string or a fraction where a flag is wanted, and the like. Three
cases depend on the release. Up to TVM 0.20 a flag must be 0 or 1, and a `Split` factor that TVM
works out must be `"None"`, not `null`. From 0.18 to 0.20 a probability must not be written as an
integer, although TVM 0.19 writes 1.0 as `1` itself.

An index map is serialised like a workload, and must be in the format of the release too.

## What the toolchain says
```text
TypeError: Mismatched type on argument #1 when calling
TypeError: Expected Object but got int
```

## Example
```json
["GetSBlock",[],["C","main"],["b0"]],["Vectorize",["b0"],[],[]]
```

## Fix
Name the right variable. Writing `"None"` for `null` and `1.0` for `1` is safe.
`irlint migrate` converts index maps.
"""

from collections.abc import Iterator
from functools import partial

from irlint_checks.core.finding import Fix
from irlint_checks.core.rule import Fault, Setup, rule
from irlint_checks.core.wording import listing
from irlint_checks.tuning.lines import (
    code,
    offering,
    quoted,
)
from irlint_checks.tuning.records import Record
from irlint_checks.tuning.steps import (
    ATTRIBUTES,
    INPUTS,
    Keys,
    Step,
)
from irlint_checks.tuning.tables import Signature
from irlint_checks.tuning.workloads import map_obstacle

_PLAIN = {
    "block": "a block", "loop": "a loop", "expr": "an integer", "none": '`"None"`',
    "int": "an integer", "bool": "0 or 1", "str": "a string", "index_map": "an index map",
    "list[block]": "a list of blocks", "list[int]": "a list of integers",
    "list[float]": "a list of numbers", "value": "a value",
}  # fmt: skip


@rule("tuning/argument-type", Record)
def check(record: Record, setup: Setup) -> Iterator[Fault]:
    for step, part, position, wanted, operand in record.replay.mistyped:
        value = (step.inputs if part == INPUTS else step.attributes)[position]
        kind = getattr(operand, "type", None)
        got = f"{code(value)} is {_PLAIN[kind]}" if kind in _PLAIN else f"it has {quoted(value)}"
        options = listing((_PLAIN[option] for option in wanted.split("|")), "or")
        yield Fault(
            record.at(*step.keys(part, position)), f"{step} takes {options} here, but {got}"
        )
    for form, steps in record.forms.items():
        if signature := form.signature:
            for step in steps:
                yield from _before_0_21(record, step, signature, setup)
                for keys, text in step.index_maps():
                    if obstacle := setup.ask(partial(map_obstacle, text)):
                        yield Fault(record.at(*keys), f"this index map {obstacle}")


def _before_0_21(record: Record, step: Step, signature: Signature, setup: Setup) -> Iterator[Fault]:
    """Values that only later releases convert."""
    for position, parameter in enumerate(signature.attributes):
        value = step.attributes[position]
        if parameter.type == "bool":
            if isinstance(value, int) and value not in (0, 1) and setup.before("0.21"):
                message = f"`{parameter.name}` is {value}, but must be 0 or 1"
                yield Fault(record.at(*step.keys(ATTRIBUTES, position)), message)
        elif parameter.type == "list[float]" and isinstance(value, list):
            whole = [place for place, item in enumerate(value) if type(item) is int]
            if whole and setup.since("0.18") and setup.before("0.21"):
                keys = step.keys(ATTRIBUTES, position)
                edits = tuple(record.edit(end, end, ".0") for end in _ends(record, keys, whole))
                yield Fault(
                    record.at(*keys, whole[0]),
                    "a probability that is written as an integer is not read",
                    fixes=offering(Fix("Write it with a decimal point", True, edits)),
                )
    if step.name == "Split" and None in step.inputs[1:] and setup.before("0.21"):
        keys = step.keys(INPUTS, step.inputs.index(None, 1))
        fix = Fix('Write `"None"`', True, (record.set(keys, "None"),))
        yield Fault(record.at(*keys), "`null` as a factor crashes the load", fixes=offering(fix))


def _ends(record: Record, keys: Keys, places: list[int]) -> Iterator[int]:
    return (record.line.offsets(*keys, place)[1] for place in places)
