"""An assignment whose names do not match the values.

## What it finds
More or fewer names than `T.grid` has extents, `T.axis.remap` has axes, or `get_loops` and `split`
give loops. A single loop variable or axis comes bare, not in a tuple. In Relax, the tuple that a
call gives can be unpacked only after it has been bound to a name.

Also an index past the end of a list of loops or blocks, and a single one that is taken for a list.

## What the toolchain says
```text
too many values to unpack (expected 2)
```

## Example
```python
q, k, v = R.split(qkv, 3, axis=1)
```

## Fix
Write one name for each value. Binding a Relax result to a name first is a safe fix.
"""

from irlint_checks.core.rule import refusals_only

check = refusals_only("tvmscript/unpack-count", __name__)
