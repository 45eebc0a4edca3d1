"""A form of a Relax operator that parses, but that TVM cannot lower.

## What it finds
A transposed convolution in any layout but channels first, and a convolution or pool whose
`out_layout` differs from its input's. It is a warning, since a pass may convert the layout or hand
the operator to another code generator.

## What the toolchain says
```text
CodeGenVM cannot emit this Relax operator directly.
```

## Example
```python
up = R.nn.conv2d_transpose(x, w, data_layout="NHWC")
```

## Fix
Put `R.permute_dims` around the operator, or run `relax.transform.ConvertLayout` before the build.
"""

from irlint_checks.core.rule import refusals_only

check = refusals_only("tvmscript/unlowered-operator", __name__)
