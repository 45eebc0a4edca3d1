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

from irlint_checks.core.rule import refusals_only

check = refusals_only("tilelang/unpack-count", __name__)
