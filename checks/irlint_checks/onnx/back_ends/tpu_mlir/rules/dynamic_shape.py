"""An input has a dynamic dimension, so `model_transform` needs to be told its size.

## What it finds
TPU-MLIR compiles for fixed shapes. Nothing is wrong with the model, but the import stops unless it
is given `--input_shapes`.

## What the toolchain says
```text
AssertionError: Please check --input_shapes formula or check if there is any dynamic dim
```

## Example
```onnx
net (float[N,4] x) => (float[N,4] y) {
  y = Relu(x)
}
```

## Fix
Pass `--input_shapes [[1,4]]` to `model_transform`, and the same sizes to irlint as
`--input-shape x=1,4`, which also lets it check more.
"""

from collections.abc import Iterator

from irlint_checks.core.finding import Severity
from irlint_checks.core.rule import Fault, Setup, rule
from irlint_checks.onnx.back_ends.fixed_shapes import unsized_input
from irlint_checks.onnx.graph import Model


@rule("tpu-mlir/dynamic-shape", Model, Severity.WARNING)
def check(model: Model, setup: Setup) -> Iterator[Fault]:
    return unsized_input(model, setup, "`model_transform` needs `--input_shapes`")
