"""A `Split` has factors that cannot cover its loop.

## What it finds
At most one factor may be `"None"`, which TVM works out. The others must be positive. With no
`"None"`, their product must reach the loop's extent; a larger product is fine, as TVM adds a bounds
check. The extent is known from the workload file or from an earlier `Split`.

## What the toolchain says
```text
ScheduleError: (not rendered)
```

## Example
```json
["Split",["l1","None","None",32],[1,0],["l2","l3","l4"]]
```

## Fix
For too small a product, let TVM work out the first factor. That is unsafe, as it is not the
schedule that was timed.
"""

from collections.abc import Iterator

from irlint_checks.core.finding import Fix
from irlint_checks.core.rule import Fault, Setup, rule
from irlint_checks.core.wording import by
from irlint_checks.tuning.events import Split
from irlint_checks.tuning.lines import (
    offering,
)
from irlint_checks.tuning.records import Record
from irlint_checks.tuning.steps import (
    INPUTS,
)


@rule("tuning/split-factors", Record)
def check(record: Record, setup: Setup) -> Iterator[Fault]:
    for split in record.replay.splits:
        if fault := _fault(record, split):
            yield fault


def _fault(record: Record, split: Split) -> Fault | None:
    step, open_ended = split.step, False
    for position, factor in enumerate(split.factors, 1):
        if factor is None and open_ended:
            message = 'only one factor of a `Split` can be `"None"`'
            return Fault(record.at(*step.keys(INPUTS, position)), message)
        if factor is None:
            open_ended = True
        elif factor.value is not None and factor.value <= 0:
            message = f"a factor of a `Split` must be positive, but this one is {factor.value:d}"
            return Fault(record.at(*step.keys(INPUTS, position)), message)
    extent, product = split.extent.value, split.product
    if open_ended or not (extent and product and split.factors and product < extent):
        return None
    factors = by(factor.value for factor in split.factors if factor)
    edit = record.set(step.keys(INPUTS, 1), "None")
    return Fault(
        record.at(*step.keys(INPUTS)),
        f"the factors {factors} cover only {product:,} of the loop's {extent:,} iterations",
        guessed=not split.certain,
        fixes=offering(Fix("Let TVM work out the first factor", False, (edit,))),
    )
