"""A buffer is given more or fewer indices than it has dimensions.

## What it finds
Every dimension needs an index or a slice. `X[i]` is not a row of a matrix, and `X[i][j]` is not an
element.

## What the toolchain says
```text
IndexError: Buffer X is 3-dimensional (shape=(2, 32, 32)), but 2 index(es) were provided
```

## Example
```python
tile = T.alloc_shared((16, 128), "float32")
T.copy(X[0, :], tile[0])
```

## Fix
Write all the indices, with `:` for a whole dimension.
"""

from irlint_checks.core.rule import refusals_only

check = refusals_only("tilelang/index-count", __name__)
