"""One of onnxruntime's own operators is given what it does not take.

## What it finds
For the `com.microsoft` operators, which its optimiser and its quantisers write: a missing attribute
or operand, operands of a wrong type, a width that the heads do not divide, weights of another
width, and a `block_size` that `MatMulNBits` does not have. `onnx.checker` lets all of these pass.

## What the toolchain says
```text
Error Required attribute 'num_heads' is missing.
hidden_size should be divisible by num_heads
```

## Example
```onnx
y = com.microsoft.MultiHeadAttention<num_heads = 3>(q, k, v)  # of width 4
```

## Fix
Give the optimiser the model's real `num_heads` and `hidden_size`, or 0 to let it find them.
"""

from collections.abc import Iterator

from irlint_checks.core.rule import Fault, Setup, rule
from irlint_checks.onnx.back_ends.onnxruntime.tables import beyond
from irlint_checks.onnx.graph import Node, fused
from irlint_checks.onnx.graph.signature import Signature, ill_typed, signature_of


@rule("onnxruntime/fused-operator", Node)
def check(node: Node, setup: Setup) -> Iterator[Fault]:
    if node.schema or not (formals := signature_of(node)):
        return
    malformed = next(_malformed(node, formals), None)
    problem = malformed or fused.conflict(node)
    if problem and not setup.ask(beyond):
        yield Fault(
            node.location, f"`{node.op}`: {problem}", guessed=not (malformed or node.certain)
        )


def _malformed(node: Node, formals: Signature) -> Iterator[str]:
    for name, (_, is_required) in formals.attributes.items():
        if is_required and name not in node.attributes:
            yield f"the attribute `{name}` is missing"
    for index, formal in enumerate(formals.inputs):
        if formal.option == "Single" and not node.input(index):
            yield f"the operand `{formal.name}` is missing"
    for _, formal, value, other in ill_typed(node):
        beside = f" beside {other.type.element}" if other else ""
        yield f"`{formal.name}` cannot be {value.type.element or value.type.name}{beside}"
