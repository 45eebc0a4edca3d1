"""An input of the model has an element type that RKNN does not take.

## What it finds
An input in int16, uint16, uint32 or uint64.

## What the toolchain says
```text
ValueError: Not support input data type 'int16'!
```

## Example
```onnx
net (int16[1,8] x) => (float[1,8] y) {
  y = Cast<to = 1>(x)
}
```

## Fix
Convert it on the host, to int32 or float.
"""

from collections.abc import Iterator

from irlint_checks.core.rule import Fault, Setup, rule
from irlint_checks.onnx.graph import Model

_REFUSED = ("int16", "uint16", "uint32", "uint64")


@rule("rknn/input-type", Model)
def check(model: Model, setup: Setup) -> Iterator[Fault]:
    for value in model.main.inputs:
        is_refused = value.type.element in _REFUSED and value.readers and not value.tensor
        if is_refused and not setup.stands_in:
            yield Fault(value.location, f"input `{value.name}` cannot be {value.type.element}")
