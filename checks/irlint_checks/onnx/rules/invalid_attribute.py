"""An attribute is unknown at the model's opset, missing, or of the wrong type or value.

## What it finds
Above all, an attribute that has become an operand, such as `axes` of `ReduceMean` from opset 18 on,
after the opset number was edited. Also a required attribute that is left out, `alpha = 1` where a
float is needed, and values that `onnx.checker` passes but no back end takes, such as
`mode = "bilinear"` on `Resize` or a stride of 0.

## What the toolchain says
```text
Unrecognized attribute: axes for operator ReduceMean
Required attribute 'axis' is missing.
Mismatched attribute type in 'act : alpha'. Expected: 'FLOAT', actual: 'INT'
mode attribute is bilinear. It can only be nearest(default) or linear or cubic.
```

## Example
```onnx
<ir_version: 8, opset_import: ["" : 18]>
net (float[N,8,4] x) => (float[N,1,4] y) {
  y = ReduceMean<axes = [1]>(x)
}
```

## Fix
Write the node as the model's opset defines it. `onnx.version_converter` moves a whole model to
another opset.
"""

from collections import Counter
from collections.abc import Iterator

from irlint_checks.core.rule import Fault, Setup, rule
from irlint_checks.core.wording import nearest_name
from irlint_checks.onnx.graph import Node
from irlint_checks.onnx.graph.attributes import bad_values
from irlint_checks.onnx.graph.signature import Signature, signature
from irlint_checks.onnx.severities import checker_severity, runtime_severity

_REFUSED_SINCE = {"dilations": "1.26", "ConvTranspose.strides": "1.26", "Gelu.approximate": "1.18"}
"""By onnxruntime. It has always refused the other values."""
_TAKES_ANY = "LayerNormalization"
"""Its schema allows attributes that it does not list."""


@rule("onnx/invalid-attribute", Node)
def check(node: Node, setup: Setup) -> Iterator[Fault]:
    if node.schema and not node.schema.deprecated:
        for fault in _faults(node, signature(node.schema)):
            if node.op == "Constant":  # back ends take its value without looking at the opset
                fault.severity = checker_severity(setup)
            else:
                fault.severity = runtime_severity(setup)
            yield fault
        for name, must_be in bad_values(node):
            since = _REFUSED_SINCE.get(name) or _REFUSED_SINCE.get(f"{node.op}.{name}", "0")
            message = f"`{name}` of `{node.op}` must be {must_be}"
            yield Fault(node.at_attribute(name), message, severity=runtime_severity(setup, since))


def _faults(node: Node, formals: Signature) -> Iterator[Fault]:
    if len(node.attributes) < len(node.proto.attribute):
        twice = Counter(each.name for each in node.proto.attribute).most_common(1)[0][0]
        yield Fault(node.at_attribute(twice), f"`{twice}` is given twice")
        return
    for name, attribute in zip(node.attributes, node.proto.attribute, strict=True):
        if name not in formals.attributes:
            if not name.startswith("__") and node.op != _TAKES_ANY:
                yield Fault(node.at_attribute(name), _unknown(node, name, formals))
        elif attribute.type not in (0, formals.attributes[name][0]):
            kinds = (formals.attributes[name][0], attribute.type)
            wanted, given = (attribute.AttributeType.Name(kind).lower() for kind in kinds)
            message = f"`{name}` of `{node.op}` must be of type `{wanted}`, not `{given}`"
            yield Fault(node.at_attribute(name), message)
    for name, (_, required) in formals.attributes.items():
        if required and name not in node.attributes:
            yield Fault(
                node.location, f"`{node.op}` needs the attribute `{name}` at opset {node.opset}"
            )


def _unknown(node: Node, name: str, formals: Signature) -> str:
    message = f"`{node.op}` has no attribute `{name}` at opset {node.opset}"
    if any(formal.name == name for formal in formals.inputs):
        return f"{message}, where it is an operand"
    nearest = nearest_name(name, formals.attributes)
    return f"{message}; did you mean `{nearest}`?" if nearest else message
