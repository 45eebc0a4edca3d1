"""Loops that do not stand as a primitive needs them to.

## What it finds
`fuse` of loops that are not directly nested, in order, with nothing else between them; `reorder` of
one loop twice, of loops in different nests, or across another statement; `split` or `fuse` of a
loop that is bound or annotated; and a list or a block where a loop is needed.

## What the toolchain says
```text
The loops can't be fused because the outer loop is not the parent of the inner loop
The loops are not in a chain
```

## Example
```python
i, j, k = sch.get_loops("C")
sch.fuse(i, k)
```

## Fix
Reorder first. Split and fuse before you bind, and before you move other blocks into the nest.
"""

from irlint_checks.core.rule import refusals_only

check = refusals_only("tvmscript/loop-structure", __name__)
