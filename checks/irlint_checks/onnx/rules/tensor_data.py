"""A tensor holds more or less data than its shape and type call for.

## What it finds
An initializer or a `Constant` whose list of numbers or `raw_data` has the wrong length, as when the
`data_type` or `dims` was changed without converting the bytes. Only the length is looked at, so
weights are not loaded. `onnx.checker` lets surplus data pass, but back ends do not.

## What the toolchain says
```text
TensorProto (tensor name: w) float_data size (3) is too small for the declared shape and type (4
    required).
UnpackTensor: the pre-allocated size does not match the raw data size, expected 16, got 32
```

## Example
```onnx
net (float[4] x) => (float[4] y) <float[4] w = {1, 2, 3}> {
  y = Mul(x, w)
}
```

## Fix
Make tensors with `onnx.numpy_helper.from_array`, which keeps type, shape and data together.
"""

from collections.abc import Iterator

from irlint_checks.core.finding import Severity
from irlint_checks.core.rule import Fault, Setup, rule
from irlint_checks.core.wording import counted
from irlint_checks.onnx.graph import Tensor, element_bits
from irlint_checks.onnx.severities import checker_severity


@rule("onnx/tensor-data", Tensor)
def check(tensor: Tensor, setup: Setup) -> Iterator[Fault]:
    stored, needed, bits = tensor.stored, tensor.needed, element_bits(tensor.type.element)
    if not tensor.proto.data_type:
        yield Fault(tensor.location, f"`{tensor.name}` has no element type")
    elif tensor.type.sizes is None:
        yield Fault(tensor.location, f"`{tensor.name}` has a negative dimension")
    if stored is None or needed is None or not bits or stored == needed:
        return
    if tensor.proto.HasField("segment"):
        return
    if stored * 8 % bits or bits < 8:
        message = f"{counted(stored, 'byte')}, but {tensor.type} needs {needed:,}"
    else:
        held = counted(stored * 8 // bits, "element")
        message = f"data for {held}, but {tensor.type} needs {needed * 8 // bits:,}"
    severity: Severity | None = None
    if not tensor.used:
        severity = checker_severity(setup) if stored < needed else Severity.WARNING
    yield Fault(tensor.location, f"`{tensor.name}` has {message}", severity=severity)
