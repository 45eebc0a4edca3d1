"""A primitive that would break a reduction.

## What it finds
- `parallel`, `vectorize`, or `bind` to anything but `threadIdx`, on a loop that feeds a reduce
  axis.
- Any of these on any loop around a reduction that has no `T.init`, as after `decompose_reduction`.
- `decompose_reduction` of a block that is no reduction, or at a loop below a reduction loop.
- `rfactor` of a loop that is spatial, is not serial or holds several blocks, or with a
  `factor_axis` out of range.
- `rfactor`, or `bind` of a reduction loop to `threadIdx`, when `T.init` does not store the
  identity: 0 for a sum, `T.min_value` for a maximum (not `-inf`), `T.max_value` for a minimum.

A block that updates a buffer in place, or indexes its output by a reduce axis, counts as a broken
reduction too.

## What the toolchain says
```text
The "vectorize" cannot be fulfilled with regard to block ... because some block iter whose block
binding contains the loop var is not a data parallel block iter
The queried subtree root ... does not have compact dataflow
```

## Example
```python
i, k = sch.get_loops("sum")
sch.vectorize(k)
```

## Fix
Vectorize a spatial loop, or make one with `rfactor`. Call `decompose_reduction` last.
"""

from irlint_checks.core.rule import refusals_only

check = refusals_only("tvmscript/reduction-loop", __name__)
