"""A subscript that is not one element of its buffer.

## What it finds
- A load or store with more or fewer indices than the buffer has dimensions, `A[i][j]`, a buffer
  with no subscript, and a subscript on a `T.handle` or a scalar.
- An index map of `transform_layout` for another rank, and an axis of `storage_align` out of range.
- A slice as a value: with another slice or a number from 0.25, and anywhere from 0.27.

On 0.25 and 0.26 a load with too few indices is a vector of the rest, so it passes where the rest
has one element. `T.reads(A[i])` may be short from 0.25.

## What the toolchain says
```text
Check failed: buffer->shape.size() == indices.size() (2 vs. 1)
TensorRegion is not a primitive operand
```

## Example
```python
bias = T.match_buffer(b, (1, 96), "float32")
out[i, j] = x[i, j] + bias[j]
```

## Fix
Give one index for each dimension. `A[i][j]` and a slice have safe fixes: `A[i, j]` and `T.ramp`.
"""

from irlint_checks.core.rule import refusals_only

check = refusals_only("tvmscript/index-count", __name__)
