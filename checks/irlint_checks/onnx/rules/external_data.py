"""The file that holds a model's weights is missing or too short.

## What it finds
torch's default exporter writes the weights to `NAME.onnx.data` beside the model. This finds such a
file left behind in a copy, renamed, cut short or still a Git LFS pointer, and a key that
onnxruntime does not know. From 1.24 it also refuses a location, or a link, that leads out of the
model's folder. Each file is reported once, on the first node that needs it. Only its size is read.

## What the toolchain says
```text
External data path validation failed for initializer: actor.0.weight
filesystem error: cannot get file size: No such file or directory
Data of TensorProto ( tensor name: w) should be stored in model.onnx.data, but it is not regular
    file.
```

## Example
```onnx
net (float[4] x) => (float[4] y) <float[4] w = ["location": "net.onnx.data"]> {
  y = Mul(x, w)
}
```

## Fix
Put the file beside the model under the name that the model gives. Renaming the model does not
change that name. `torch.onnx.export(..., external_data=False)` writes a single file.
"""

from collections.abc import Iterator

from irlint_checks.core.rule import Fault, Setup, rule
from irlint_checks.core.wording import counted
from irlint_checks.onnx.graph import Model, Tensor
from irlint_checks.onnx.severities import checker_severity, runtime_severity


@rule("onnx/external-data", Model)
def check(model: Model, setup: Setup) -> Iterator[Fault]:
    by_file: dict[str, list[Tensor]] = {}
    for tensor in model.tensors:
        if tensor.external and tensor.external.problem:
            by_file.setdefault(tensor.external.file, []).append(tensor)
    for file, tensors in by_file.items():
        first = next((tensor for tensor in tensors if tensor.used), tensors[0])
        assert first.external is not None
        others = f" and {counted(len(tensors) - 1, 'more tensor')}" if len(tensors) > 1 else ""
        message = f"`{file}`, which holds `{first.name}`{others}, {first.external.problem}"
        severity = runtime_severity(setup, since) if (since := first.external.since) else None
        yield Fault(
            first.location, message, severity=severity if first.used else checker_severity(setup)
        )
