"""TVM silently uses another decision than the one that was timed.

## What it finds
- A tile whose product is not the loop's extent. From the innermost factor outwards, one that does
  not divide what is left takes all of it, and the first is always worked out anew.
- A sampling instruction with no decision, for which one is drawn at random on each load.
- Two decisions for one instruction, of which the later wins.

## What the toolchain says
Nothing: the record loads, and keeps the time that was measured for another schedule.

## Example
On a loop of 128, the decision `[2,1,8,7]` becomes `[1,1,1,128]`.

## Fix
Check the workload index, or tune this workload again. Writing out the factors that TVM uses is
unsafe, because it hides that the time does not belong to them.
"""

from collections.abc import Iterator

from irlint_checks.core.finding import Fix, Severity
from irlint_checks.core.rule import Fault, Setup, rule
from irlint_checks.core.wording import by
from irlint_checks.tuning.lines import (
    offering,
    quoted,
)
from irlint_checks.tuning.records import Record
from irlint_checks.tuning.steps import (
    DECISIONS,
    NAME,
)


@rule("tuning/replaced-decision", Record, Severity.WARNING)
def check(record: Record, setup: Setup) -> Iterator[Fault]:
    for tile in record.replay.tiles:
        keys, used = tile.step.decided_at, tile.repaired
        if keys and used and used != tile.factors and min(used) > 0:
            yield Fault(
                record.at(*keys),
                f"{by(tile.factors)} is not the loop's extent of {tile.extent:,}, "
                f"so TVM uses {by(used)}",
                fixes=offering(Fix(f"Write {quoted(used)}", False, (record.set(keys, used),))),
            )
    if record.flaws:
        return
    for form, steps in record.forms.items():
        if (signature := form.signature) and signature.decision:
            for step in (step for step in steps if step.decision is None):
                message = f"{step} has no decision, so TVM draws one at random on each load"
                yield Fault(record.at(*step.keys(NAME)), message)
    last = {number: position for position, number in record.decisions}
    for position, number in record.decisions if len(last) < len(record.decisions) else ():
        decisions = record.line.value[1][0][1]
        if decisions[position] != decisions[last[number]]:
            message = f"a later decision for instruction {number:d} takes the place of this one"
            yield Fault(record.at(*DECISIONS, position), message)
