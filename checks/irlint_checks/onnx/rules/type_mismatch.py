"""An operand has an element type that its operator does not take.

## What it finds
Operands that must agree and do not, such as a float16 tensor times a float constant or a NumPy
double beside a float, and a type that the operator does not define at the model's opset, such as an
int32 shape for `Reshape`. The branches of an `If` must agree too. ONNX never converts by itself.
TPU-MLIR does, so where only a compiler is named this is a warning.

## What the toolchain says
```text
Type Error: Type parameter (T) of Optype (Mul) bound to different types (tensor(float16) and
    tensor(float)
Type Error: Type 'tensor(int32)' of input parameter (shape) of operator (Reshape) in node () is
    invalid.
(op_type:Mul, node name: scale): B has inconsistent type tensor(float)
```

## Example
```onnx
net (float16[4] x) => (float16[4] y) <float k = {0.5}> {
  y = Mul(x, k)
}
```

## Fix
Store the constant in the right type, or add a `Cast`.
"""

from collections.abc import Iterator

from irlint_checks.core.finding import Related
from irlint_checks.core.rule import Fault, Setup, rule
from irlint_checks.core.wording import listing
from irlint_checks.onnx.graph import Node, Value
from irlint_checks.onnx.graph.signature import ill_typed
from irlint_checks.onnx.severities import runtime_severity

_MAX_LISTED = 6


@rule("onnx/type-mismatch", Node)
def check(node: Node, setup: Setup) -> Iterator[Fault]:
    if node.op == "If" and len(node.subgraphs) == 2:
        for one, two in zip(*(branch.outputs for branch in node.subgraphs.values()), strict=False):
            if one.type.element and two.type.element not in (None, one.type.element):
                message = f"the branches of `If` give {_kind(one)} and {_kind(two)} for one result"
                yield Fault(node.location, message, severity=runtime_severity(setup))
    for index, formal, value, other in ill_typed(node) if node.schema else ():
        if other:
            message = (
                f"`{node.op}` needs operands of one type, "
                f"but `{other.name}` is {_kind(other)} and `{value.name}` is {_kind(value)}"
            )
        else:
            message = f"`{node.op}` does not take {_kind(value)} for `{formal.name}`"
            message += f" at opset {node.opset}"
            if len(formal.allowed) <= _MAX_LISTED:
                names = (name.removeprefix("tensor(").removesuffix(")") for name in formal.allowed)
                message += f", only {listing(sorted(names), 'or')}"
        related = [Related(value.location, f"`{value.name}` is defined here")] if value.path else []
        severity = runtime_severity(setup)
        yield Fault(node.at(f"input[{index}]"), message, severity=severity, related=related)
        return


def _kind(value: Value) -> str | None:
    return value.type.element or value.type.name
