"""A loop or a `T.Kernel` binds more or fewer names than it has extents.

## What it finds
Each extent gives one variable. One name for several is legal, until it is used as a number or as an
index. `T.Parallel(4, 64)` is two loops, not a range from 4 to 64.

## What the toolchain says
```text
ValueError: too many values to unpack (expected 2)
ValueError: not enough values to unpack (expected 2, got 1)
```

## Example
```python
with T.Kernel(2, 2, batch, threads=128) as (bx, by):
    ...
```

## Fix
Bind one name for each extent, with `_` for those that are not needed.
"""

from collections.abc import Iterator

from irlint_checks.core.rule import Fault, Setup, rule
from irlint_checks.core.wording import counted
from irlint_checks.tilelang.rule_kinds import fault
from irlint_checks.tilelang.tracing.misuses import Targets


@rule("tilelang/unpack-count", Targets)
def check(misuse: Targets, setup: Setup) -> Iterator[Fault]:
    given = counted(misuse.extents, "extent")
    yield fault(misuse.site, f"{counted(misuse.names, 'name')} for {given}: each needs one")
