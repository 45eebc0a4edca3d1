"""A `T.const` name gets no value.

## What it finds
Each name must stand alone as an extent or a stride of some tensor. Its value then comes from that
argument, or from a keyword of the same name. `2 * N` in a shape does not bind `N`, and neither does
the shape of a `T.empty`, unless `N` is passed by keyword.

## What the toolchain says
```text
ValueError: Cannot find value for constexpr variable `N`
RuntimeError: Constexpr variable `N` is not used in any buffer shape or stride.
```

## Example
```python
N = T.const("N")
X: T.Tensor((2 * N,), T.float32)
```

## Fix
Declare a constant for the extent itself, and compute the others from it.
"""

from irlint_checks.core.rule import refusals_only

check = refusals_only("tilelang/unbound-const", __name__)
