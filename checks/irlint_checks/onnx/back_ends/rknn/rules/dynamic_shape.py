"""An input has a dynamic dimension, so `load_onnx` needs to be told its size.

## What it finds
RKNN builds for fixed shapes. Nothing is wrong with the model, but loading stops without
`input_size_list`.

## What the toolchain says
```text
The input shape ['N', 4] of 'x' is not support!
```

## Example
```onnx
net (float[N,4] x) => (float[N,4] y) {
  y = Relu(x)
}
```

## Fix
Pass `inputs=["x"], input_size_list=[[1, 4]]` to `load_onnx`, and the same sizes to irlint as
`--input-shape x=1,4`.
"""

from collections.abc import Iterator

from irlint_checks.core.finding import Severity
from irlint_checks.core.rule import Fault, Setup, rule
from irlint_checks.onnx.back_ends.fixed_shapes import unsized_input
from irlint_checks.onnx.graph import Model


@rule("rknn/dynamic-shape", Model, Severity.WARNING)
def check(model: Model, setup: Setup) -> Iterator[Fault]:
    return unsized_input(model, setup, "`load_onnx` needs `input_size_list`")
