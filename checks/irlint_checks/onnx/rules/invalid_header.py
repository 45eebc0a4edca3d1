"""The model's IR version or opset list is missing, or does not allow what the model holds.

## What it finds
A model with no `ir_version` or no `opset_import`, which no runtime loads. Also what only
`onnx.checker` rejects, which is a warning unless `onnx` is a named toolchain: an IR version newer
than that release of `onnx`, a graph with no name, and an initializer that is not an input before IR
version 4.

## What the toolchain says
```text
The model does not have an ir_version set properly.
Missing opset in the model. All ModelProtos MUST have at least one entry
Your model ir_version 13 is higher than the checker's (10).
w in initializer but not in graph input
```

## Example
```onnx
<ir_version: 8>
net (float[4] x) => (float[4] y) {
  y = Relu(x)
}
```

## Fix
Write the header: `<ir_version: 8, opset_import: ["" : 17]>`.
"""

from collections.abc import Iterator

from irlint_checks.core.rule import Fault, Setup, rule
from irlint_checks.onnx.fixes.ir_version import lowering
from irlint_checks.onnx.graph import Model
from irlint_checks.onnx.severities import checker_severity, runtime_severity

# fmt: off
_NEWEST_IR = {
    "1.14": 9, "1.15": 9, "1.16": 10, "1.17": 10, "1.18": 11, "1.19": 12, "1.20": 13, "1.21": 13,
    "1.22": 13, "1.23": 14, "1.24": 14,
}
# fmt: on


@rule("onnx/invalid-header", Model)
def check(model: Model, setup: Setup) -> Iterator[Fault]:
    main, severity = model.main, checker_severity(setup)
    if model.ir_version < 1:
        message = "the model has no `ir_version`"
        yield Fault(model.locate("graph"), message, severity=runtime_severity(setup))
        return
    if not main.opsets:
        message = "the model has no `opset_import`"
        yield Fault(model.locate("graph"), message, severity=runtime_severity(setup))
    elif not main.proto.name:
        message = "the graph has no name, which `onnx.checker` requires"
        yield Fault(model.locate("graph"), message, severity=severity)
    if model.ir_version < 4:
        for value in main.values.values():
            if value.tensor and not value.producer and value not in main.inputs:
                message = f"before IR version 4, initializer `{value.name}` must also be an input"
                yield Fault(value.location, message, severity=severity)
                break
    if setup.selection.requested and model.ir_version > min(_NEWEST_IR.values()):
        newest = setup.ask(lambda release: 0 if release.stands_in else _NEWEST_IR[release.known])
        if 0 < newest < model.ir_version:
            message = f"the model has IR version {model.ir_version}, but {newest} is the highest"
            yield Fault(model.locate("ir_version"), message, fixes=lowering(model, newest))
