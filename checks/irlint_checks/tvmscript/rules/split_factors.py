"""Factors that a loop cannot be split by.

## What it finds
Constant factors whose product is below the loop's extent; more than one `None`; a factor that is a
float, zero or negative; and a bare number in place of a list. Factors that do not divide the
extent, or exceed it, are fine: TVM adds a guard.

The tiles of a `transform_layout` must divide the buffer, unless it is given a `pad_value`.

## What the toolchain says
```text
The product of factors is not larger than or equal to the extent of loop
Only one factor can be specified as -1 or none
```

## Example
```python
outer, inner = sch.split(i, factors=[4, 8])  # `i` has 64 iterations
```

## Fix
Make one factor `None`. The fixes are safe.
"""

from irlint_checks.core.rule import refusals_only

check = refusals_only("tvmscript/split-factors", __name__)
