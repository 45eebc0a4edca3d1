"""A clause of a block or function that is repeated, misplaced or malformed.

## What it finds
A second `T.reads`, `T.writes`, `T.where` or `T.init` in one block; one of these outside a block, or
under a loop inside it; a buffer with no subscript as a region; `T.where` on the block's own axis;
and a key that `T.func_attr` sets twice. TVM does not check that the regions are right, so neither
does this rule.

## What the toolchain says
```text
ValueError: Duplicate read region declaration
T.reads must be called at the top of a T.sblock()
```

## Example
```python
T.reads(a[v])
T.reads(b[v])
```

## Fix
List all regions in one call, at the top of the block. Write `T.where` in terms of the loop
variables.
"""

from irlint_checks.core.rule import refusals_only

check = refusals_only("tvmscript/block-clause", __name__)
