"""Dtypes that a Relax operator, or a built function, cannot take.

## What it finds
Relax never converts. The operands of arithmetic, `where`, `concat` and normalisations must have one
dtype, and so must those of `matmul`, `linear` and convolutions unless `out_dtype` is given. Only a
bool operand of arithmetic, as in `x * mask`, may differ. `R.const(2)` is int32 and `R.const(2.0)`
float32. `exp`, `softmax` and their kin need floats, `take` needs integer indices, and `where` a
bool condition. Logical operators on numbers, `power` on integers and `bitwise_not` on floats parse
but do not build, and are warnings.

Nor does a built function convert the arrays that it is called with. NumPy's default is float64.

Older releases print `out_dtype="void"` to mean the dtype of the operands. From 0.26 the result is
really void: an error under an annotation, and otherwise a warning.

## What the toolchain says
```text
Binary operators must have the same datatype for both operands.
```

## Example
```python
y = R.multiply(x, R.const(0.5))  # `x` is float16
```

## Fix
Give the constant a dtype, or convert with `R.astype`.
"""

from irlint_checks.core.rule import refusals_only

check = refusals_only("tvmscript/tensor-dtype", __name__)
