"""A declaration of block axes that TVM cannot take.

## What it finds
`T.axis.remap` with more or fewer letters than variables, a letter other than `S` and `R`, or an
entry that is not a loop variable; one name for several axes; and any axis that is declared outside
a block, or under a loop or an `if` inside it.

## What the toolchain says
```text
TypeError: Only Var is supported in T.axis.remap
```

## Example
```python
vi, vj = T.axis.remap("SS", [i, j + 1])
```

## Fix
Bind an expression with `T.axis.spatial(extent, value)`, at the top of the block.
"""

from irlint_checks.core.rule import refusals_only

check = refusals_only("tvmscript/block-axis", __name__)
