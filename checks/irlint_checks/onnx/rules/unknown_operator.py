"""An operator is not in the opset that the model imports.

## What it finds
A standard operator that is misspelt, came in a later opset or was withdrawn, and a domain that is
missing from `opset_import`. Back ends add operators of their own, so this is a warning unless
`onnx` is a named toolchain, and each back end has a rule of the same name. The normalisations that
onnxruntime takes at any opset are reported only if `onnx` is named.

## What the toolchain says
```text
No Op registered for LayerNormalization with domain_version of 16
Op registered for Upsample is deprecated in domain_version of 13
No opset import for domain 'com.microsoft'
```

## Example
```onnx
<ir_version: 8, opset_import: ["" : 16]>
net (float[N,4] x, float[4] g) => (float[N,4] y) {
  y = LayerNormalization(x, g)
}
```

## Fix
Export at an opset that has the operator, or convert with `onnx.version_converter`. Editing the
number alone changes the meaning of other nodes.
"""

from collections.abc import Iterator

from irlint_checks.core.rule import Fault, Setup, rule
from irlint_checks.onnx.graph import Node
from irlint_checks.onnx.graph.signature import signature_of
from irlint_checks.onnx.severities import checker_severity

_EXPERIMENTAL = (
    "ATen", "Affine", "ConstantFill", "Crop", "DynamicSlice", "GRUUnit", "GivenTensorFill",
    "ImageScaler", "ParametricSoftplus", "Scale", "ScaledTanh",
)  # fmt: skip
"""Early operators that the checker lets pass."""


@rule("onnx/unknown-operator", Node)
def check(node: Node, setup: Setup) -> Iterator[Fault]:
    if (node.schema and not node.schema.deprecated) or node.op in _EXPERIMENTAL:
        return
    from irlint_checks.onnx.graph.opsets import why_absent

    if node.opset is None and node.graph.opsets:
        message = f"`opset_import` lacks the domain `{node.domain or 'ai.onnx'}` of `{node.op}`"
        yield Fault(node.location, message, severity=checker_severity(setup))
    elif signature_of(node) and not (node.schema or setup.selection.requested):
        return  # onnxruntime has it, and each other back end says so if it has not
    elif reason := why_absent(node):
        yield Fault(node.location, reason, severity=checker_severity(setup))
