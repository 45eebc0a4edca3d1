"""`T.set_max_nreg` asks for a number of registers that the hardware cannot give.

## What it finds

The count must be a multiple of 8 from 24 to 256, for `T.inc_max_nreg` and `T.dec_max_nreg` too. All
threads of a block share 65,536 registers: if the groups together ask for more, the last to ask
waits for ever, which is a warning. Groups that make no call are not counted, and the direction of a
call is not checked.

## What the toolchain says

```text
ptxas error   : Argument 1 of instruction 'setmaxnreg.inc': unexpected value '164', expected to be
multiple of 8
ptxas error   : Argument 1 of instruction 'setmaxnreg.inc': value '264' out of range, expected to be
in range [24..256]
```

## Example

```python
if tx < 128:
    T.set_max_nreg(164, 1)
```

## Fix

Use the next lower count that is allowed. The fix is unsafe, as the code may then spill.
"""

from collections.abc import Iterator
from functools import partial

from irlint_checks.core.finding import Fix, Severity
from irlint_checks.core.rule import Fault, Setup
from irlint_checks.evaluator.values import Value, as_int, as_ints
from irlint_checks.evaluator.values.provenance import rewrites
from irlint_checks.python.faults import fault
from irlint_checks.tilelang.ir.kernel import Kernel
from irlint_checks.tilelang.ir.program import RegisterLimit
from irlint_checks.tilelang.passes.registers import IN_A_BLOCK
from irlint_checks.tilelang.rule_kinds import kernel_rule

_ALLOWED = range(24, 257, 8)


@kernel_rule("tilelang/register-limit")
def check(kernel: Kernel, setup: Setup) -> Iterator[Fault]:
    granted: dict[frozenset[int], int] = {}
    for limit in kernel.all(RegisterLimit):
        count, threads = as_int(limit.count), limit.block.entering
        if count is not None and count not in _ALLOWED:
            message = f"a register count must be a multiple of 8 from 24 to 256, not {count}"
            fixes = partial(_allowed, limit.count, count)
            yield fault(limit.site, message, (limit.count,), maybe=limit.maybe, fixes=fixes)
        elif count and threads and as_int(limit.threads) and not limit.maybe:
            if len(as_ints(kernel.threads) or ()) != 1 or any(threads & each for each in granted):
                return  # a group changes its count as it goes
            granted[threads] = count
    if (total := sum(len(threads) * count for threads, count in granted.items())) > IN_A_BLOCK:
        shares = " + ".join(f"{len(threads)} x {count}" for threads, count in granted.items())
        largest = max(kernel.all(RegisterLimit), key=lambda each: as_int(each.count) or 0)
        yield fault(
            largest.site,
            f"the groups ask for {shares} = {total:,} registers, but a block has {IN_A_BLOCK:,}",
            [each.count for each in kernel.all(RegisterLimit)],
            severity=Severity.WARNING,
        )


def _allowed(value: Value, count: int) -> Iterator[Fix]:
    wanted = max((each for each in _ALLOWED if each < count), default=_ALLOWED[0])
    for _, edit in rewrites(value, wanted):
        yield Fix(f"Use {wanted} registers", False, (edit,))
