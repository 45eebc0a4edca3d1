"""A Relax annotation that is malformed, or contradicts its value.

## What it finds
A shape that is not a tuple, as in `R.Tensor((8), ...)`, or that follows the dtype; a size in quotes
outside the signature; a size that is not int64; an output of `R.call_tir` with no shape; and, from
0.18, a variable whose annotation cannot be the type of its value. TVM ignores a contradicting
return annotation, so that is a warning.

## What the toolchain says
```text
object of type 'int' has no len()
String-defined shape expr is only allowed when parsing function parameters and return annotations
```

## Example
```python
def main(x: R.Tensor((8), "float32")):
```

## Fix
Correct the annotation, or leave it to be inferred. Adding the comma is a safe fix.
"""

from irlint_checks.core.rule import refusals_only

check = refusals_only("tvmscript/invalid-annotation", __name__)
