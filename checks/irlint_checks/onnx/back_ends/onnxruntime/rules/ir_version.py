"""The model's IR version is newer than onnxruntime reads.

## What it finds
`onnx.helper.make_model` stamps a model with the newest IR version of the installed `onnx`, which is
often ahead of the runtime, whatever the model holds.

| onnxruntime | 1.14 | 1.15 to 1.17 | 1.18 to 1.22 | 1.23 | 1.24 to 1.31 | 1.32 |
|---|---|---|---|---|---|---|
| Highest IR version | 8 | 9 | 10 | 11 | 13 | 14 |

## What the toolchain says
```text
Unsupported model IR version: 13, max supported IR version: 10
```

## Example
```onnx
<ir_version: 13, opset_import: ["" : 17]>
```

## Fix
Lower the number. The fix is safe, and is offered only if the model uses no newer type or field.
"""

from collections.abc import Iterator

from irlint_checks.core.rule import Fault, Setup, rule
from irlint_checks.onnx.back_ends.onnxruntime.tables import beyond, limits
from irlint_checks.onnx.fixes.ir_version import lowering
from irlint_checks.onnx.graph import Model


@rule("onnxruntime/ir-version", Model)
def check(model: Model, setup: Setup) -> Iterator[Fault]:
    release = setup.release
    highest = limits(release.known).ir_version
    if model.ir_version > highest and not beyond(release):
        # One fix has to serve every release in force.
        lowest = limits(setup.selection.choice.oldest.known).ir_version
        message = f"the model has IR version {model.ir_version}, but {highest} is the highest"
        yield Fault(model.locate("ir_version"), message, fixes=lowering(model, lowest))
