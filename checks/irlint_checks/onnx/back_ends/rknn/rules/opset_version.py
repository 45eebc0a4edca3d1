"""The model's opset is newer than RKNN takes.

## What it finds
An opset above 19. torch's default exporter writes 20.

## What the toolchain says
```text
Unsupport onnx opset 20, need <= 19!
```

## Example
```onnx
<ir_version: 9, opset_import: ["" : 20]>
```

## Fix
Export with `opset_version=18`. If each operator means the same at 19, or can be written out as
`Gelu` can, the fix lowers the opset.
"""

from collections.abc import Iterator

from irlint_checks.core.rule import Fault, Setup, rule
from irlint_checks.onnx.fixes.opset import too_new
from irlint_checks.onnx.graph import Model

_NEWEST = 19


@rule("rknn/opset-version", Model)
def check(model: Model, setup: Setup) -> Iterator[Fault]:
    for index, entry in enumerate(model.document.model.opset_import):
        is_newer = entry.domain in ("", "ai.onnx") and entry.version > _NEWEST
        if is_newer and not setup.stands_in:
            message = f"the model imports opset {entry.version}, but {_NEWEST} is the highest"
            yield too_new(model, index, message, _NEWEST)
