"""A symbolic size that nothing gives a value.

## What it finds
A variable made by `T.int64()` or its kin gets its value by standing alone in the shape of a
parameter, a `T.match_buffer` or an `R.match_cast`. Appearing only as `n * 2` does not bind it. From
0.16 the verifier, or else the build, refuses any use of one that is unbound.

## What the toolchain says
```text
Invalid use of undefined variable m
```

## Example
```python
n, m = T.int64(), T.int64()
x = T.match_buffer(a, (n,), "float32")
for i in range(m):
```

## Fix
Put the size in a matched shape, or make it a parameter.
"""

from irlint_checks.core.rule import refusals_only

check = refusals_only("tvmscript/unbound-size", __name__)
