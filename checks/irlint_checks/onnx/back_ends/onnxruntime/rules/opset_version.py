"""The model imports an opset that is newer than onnxruntime supports.

## What it finds
An opset of the default domain or of `ai.onnx.ml` beyond the release's limit.
`onnx.helper.make_model` imports the newest one by default, and `onnx` 1.24 is ahead of every
runtime.

| onnxruntime | 1.14 | 1.15 | 1.17 | 1.18 | 1.21 | 1.23 | 1.24 | 1.25 | 1.32 |
|---|---|---|---|---|---|---|---|---|---|
| Highest opset from then on | 18 | 19 | 20 | 21 | 22 | 23 | 25 | 26 | 28 |

## What the toolchain says
```text
ONNX Runtime only *guarantees* support for models stamped with official released onnx opset
    versions.
Opset 24 is under development and support for this is limited.
```

## Example
```onnx
<ir_version: 9, opset_import: ["" : 24]>
```

## Fix
Export at a lower opset, or convert with `onnx.version_converter`. If each operator of the model
means the same at the limit, or can be written out, the fix lowers the opset.
"""

from collections.abc import Iterator

from irlint_checks.core.rule import Fault, Setup, rule
from irlint_checks.onnx.back_ends.onnxruntime.tables import beyond, limits
from irlint_checks.onnx.fixes.opset import too_new
from irlint_checks.onnx.graph import Model


@rule("onnxruntime/opset-version", Model)
def check(model: Model, setup: Setup) -> Iterator[Fault]:
    release = setup.release
    for index, entry in enumerate(model.document.model.opset_import):
        domain = "" if entry.domain == "ai.onnx" else entry.domain
        highest = limits(release.known).opsets.get(domain)
        if highest and entry.version > highest and not beyond(release):
            name = f"`{domain}` opset" if domain else "opset"
            message = f"the model imports {name} {entry.version}, but {highest} is the highest"
            lowest = limits(setup.selection.choice.oldest.known).opsets[domain]
            yield too_new(model, index, message, lowest)
