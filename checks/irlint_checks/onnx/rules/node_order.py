"""A node stands before one whose result it reads.

## What it finds
ONNX wants the nodes of a graph in an order in which they can run; appending a preprocessing step
breaks that. onnxruntime sorts the main graph itself, so there this is a warning unless `onnx` is a
named toolchain. A cycle of nodes, or a function that calls itself, has no order and is always an
error.

## What the toolchain says
```text
Nodes in a graph must be topologically sorted, however input 'hidden' of node: name: skip OpType:
    Add is not output of any previous nodes.
This is an invalid model. Error: the graph is not acyclic.
```

## Example
```onnx
y = Add(hidden, x)
hidden = Relu(x)
```

## Fix
Sort the nodes. The fix is safe, and moves as few as it can, with their comments.
"""

from collections.abc import Iterator

from irlint_checks.core.rule import Fault, Setup, rule
from irlint_checks.core.wording import counted
from irlint_checks.onnx.fixes.order import early_reads
from irlint_checks.onnx.graph import Graph, Node
from irlint_checks.onnx.severities import checker_severity


@rule("onnx/node-order", Graph)
def check(graph: Graph, setup: Setup) -> Iterator[Fault]:
    for node in graph.nodes if graph.owner else ():
        if node.recursive:
            yield Fault(node.location, f"`{node.op}` calls itself, which ONNX does not allow")
    if cycle := _cycle(graph):
        first = min(cycle, key=lambda node: node.index)
        message = (
            f"`{first.op}` depends on its own result, in a cycle of {counted(len(cycle), 'node')}"
        )
        yield Fault(first.location, message)
        return
    for _, _, fault in early_reads(graph):
        fault.severity = None if graph.owner else checker_severity(setup)
        yield fault


def _cycle(graph: Graph) -> list[Node]:
    if len(graph.order) == len(graph.nodes):
        return []
    stuck = set(graph.nodes) - set(graph.order)
    trail: dict[Node, int] = {}
    node = min(stuck, key=lambda node: node.index)
    while node not in trail:
        trail[node] = len(trail)
        node = next(v.producer for v in node.operands if v.producer and v.producer in stuck)
    return list(trail)[trail[node] :]
