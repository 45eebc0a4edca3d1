"""A node has too few or too many operands or results.

## What it finds
A count that the operator does not allow at the model's opset, and an empty slot for an operand that
is not optional. It often follows from editing the opset number, since attributes become operands in
later opsets. Calls of the model's own functions are checked for surplus operands and results.

## What the toolchain says
```text
Node(squeeze) with schema(::Unsqueeze:13) has input size 1 not in range [min=2, max=2].
Node (add)'s input 1 is marked single but has an empty string in the graph
```

## Example
```onnx
<ir_version: 7, opset_import: ["" : 13]>
net (float[4] x) => (float[1,4] y) {
  y = Unsqueeze(x)
}
```

## Fix
Write the node as the model's opset defines it.
"""

from collections.abc import Iterator, Sequence

from irlint_checks.core.rule import Fault, Setup, rule
from irlint_checks.core.wording import counted
from irlint_checks.onnx.graph import Node
from irlint_checks.onnx.graph.signature import Formal, signature
from irlint_checks.onnx.severities import runtime_severity

_UNBOUNDED = 2**31 - 1


@rule("onnx/operand-count", Node)
def check(node: Node, setup: Setup) -> Iterator[Fault]:
    for fault in _faults(node):
        fault.severity = runtime_severity(setup)
        yield fault


def _faults(node: Node) -> Iterator[Fault]:
    proto, schema = node.proto, node.schema
    if node.function:
        yield from _count(node, "operand", len(proto.input), 0, len(node.function.input))
        yield from _count(node, "result", len(proto.output), 0, len(node.function.output))
    elif schema and not schema.deprecated:
        yield from _count(node, "operand", len(proto.input), schema.min_input, schema.max_input)
        yield from _count(node, "result", len(proto.output), schema.min_output, schema.max_output)
        if not all(node.inputs):
            yield from _empty_slots(node, proto.input, signature(schema).inputs)


def _count(node: Node, noun: str, given: int, least: int, most: int) -> Iterator[Fault]:
    if least <= given <= most:
        return
    if least == most:
        allowed = counted(most, noun)
    elif most == _UNBOUNDED:
        allowed = f"at least {counted(least, noun)}"
    else:
        allowed = f"{least} to {most} {noun}s" if least else f"at most {counted(most, noun)}"
    where = "" if node.function else f" at opset {node.opset}"
    yield Fault(node.location, f"`{node.op}` has {allowed}{where}, not {given}")


def _empty_slots(node: Node, names: Sequence[str], formals: Sequence[Formal]) -> Iterator[Fault]:
    for name, formal in zip(names, formals, strict=False):
        if not name and formal.option == "Single":
            yield Fault(node.location, f"operand `{formal.name}` of `{node.op}` is not optional")
