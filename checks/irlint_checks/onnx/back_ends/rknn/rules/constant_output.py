"""No output of the model depends on the values of its inputs.

## What it finds
RKNN folds what follows from constants and from the inputs' shapes, and then has nothing left to
build.

## What the toolchain says
```text
All outputs ['y'] of model are constants, so model is invalid
```

## Example
```onnx
net (float[2,3] x) => (int64[2] y) {
  y = Shape(x)
}
```

## Fix
Compute such values on the host.
"""

from collections.abc import Iterator

from irlint_checks.core.rule import Fault, Setup, rule
from irlint_checks.onnx.graph import Model


@rule("rknn/constant-output", Model)
def check(model: Model, setup: Setup) -> Iterator[Fault]:
    outputs = model.main.outputs
    makers = [value.producer for value in outputs if value.constant and value.producer]
    if outputs and len(makers) == len(outputs) and all(each.op != "Size" for each in makers):
        yield Fault(outputs[0].location, "every output is a constant, so nothing is left to build")
