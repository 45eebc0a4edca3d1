"""A call with side effects in a pure function or a dataflow block.

## What it finds
`R.print`, `R.assert_op`, `R.call_packed` and calls of impure functions need
`@R.function(pure=False)`, and cannot stand in a dataflow block at all. TVM's own error gives
neither the place nor the reason.

## What the toolchain says
```text
Program is not well-formed. If this is deliberate, consider setting check_well_formed in the top-
level decorator to False
```

## Example
```python
@R.function
def main(x: R.Tensor((8,), "float32")):
    R.print(x)
    return x
```

## Fix
Add `pure=False`, which is a safe fix, and move the call out of the block. For a packed function
with no side effects, use `R.call_pure_packed`.
"""

from irlint_checks.core.rule import refusals_only

check = refusals_only("tvmscript/impure-call", __name__)
