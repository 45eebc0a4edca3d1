"""A sampling decision stops the load.

## What it finds
- A decision for an instruction that does not sample, or past the last instruction.
- From TVM 0.25, a decision that is `null`.
- A `SampleCategorical` decision that is not an index into its candidates, or candidates and
  probabilities that differ in number.
- A tile decision that is not a list of two or more integers, or has 0 after its first factor.

## What the toolchain says
```text
Check failed: (0 <= i && i < n) is false: Wrong decision value, where n = 6, but decision is: 256
Check failed: (decision == nullptr) is false
number of candidates does not match number of probabilities
Floating point exception
```

## Example
```json
[[["SampleCategorical",[],[[32,256],[0.5,0.5]],["v0"]]],[[0,256]]]
```

## Fix
Where the decision is one of the candidates, write its index instead. That is unsafe, as it is a
guess at what was meant.
"""

from collections.abc import Iterator

from irlint_checks.core.finding import Fix
from irlint_checks.core.rule import Fault, Setup, rule
from irlint_checks.core.wording import counted
from irlint_checks.tuning.lines import (
    offering,
    quoted,
)
from irlint_checks.tuning.operands import fits
from irlint_checks.tuning.records import Record
from irlint_checks.tuning.steps import (
    ATTRIBUTES,
    DECISIONS,
    Step,
)
from irlint_checks.tuning.tables import Signature


@rule("tuning/invalid-decision", Record)
def check(record: Record, setup: Setup) -> Iterator[Fault]:
    count = len(record.steps)
    for position, number in record.decisions:
        if not 0 <= number < count:
            message = f"there is no instruction {number:d}: the trace has {count}, counted from 0"
            yield Fault(record.at(*DECISIONS, position, 0), message)
        elif record.steps[number].decision is None and setup.since("0.25"):
            yield Fault(record.at(*DECISIONS, position, 1), "a decision of `null` crashes the load")
    for form, steps in record.forms.items():
        if signature := form.signature:
            for step in steps:
                if step.decision is not None or form.name == "SampleCategorical":
                    yield from _faults(record, step, signature)
    for step, factors, _, constant in record.replay.tiles:
        assert step.decided_at is not None
        if len(factors) < 2:
            message = "a tile decision needs at least 2 factors"
            yield Fault(record.at(*step.decided_at), message, guessed=not constant)
        elif 0 in factors[1:]:
            location = record.at(*step.decided_at, factors.index(0, 1))
            message = "a tile factor of 0 crashes TVM with a division by zero"
            yield Fault(location, message, guessed=not constant)


def _faults(record: Record, step: Step, signature: Signature) -> Iterator[Fault]:
    keys, decision = step.decided_at or (), step.decision
    subject = f"instruction {step.number}, {step},"
    if decision is not None and not signature.decision:
        yield Fault(record.at(*keys[:-1]), f"{subject} does not sample, so it takes no decision")
    elif decision is not None and not fits(decision, signature.decision):
        wanted = "an integer" if signature.decision == "int" else "a list of integers"
        yield Fault(record.at(*keys), f"{subject} takes {wanted}, not {quoted(decision)}")
    elif step.name == "SampleCategorical" and all(type(a) is list for a in step.attributes):
        yield from _categorical(record, step)


def _categorical(record: Record, step: Step) -> Iterator[Fault]:
    (candidates, chances), decision = step.attributes, step.decision
    among = counted(len(candidates), "candidate")
    if len(candidates) != len(chances):
        message = f"there are {counted(len(chances), 'probability', 'probabilities')} for {among}"
        yield Fault(record.at(*step.keys(ATTRIBUTES, 1)), message)
    elif step.decided_at and decision is not None and not 0 <= decision < len(candidates):
        message = f"the decision is {decision:d}, but must be an index into {among}"
        fault = Fault(record.at(*step.decided_at), message)
        if decision in candidates:
            index = candidates.index(decision)
            edit = record.set(step.decided_at, index)
            fault.fixes = offering(Fix(f"Use {index}, the index of {decision}", False, (edit,)))
        yield fault
