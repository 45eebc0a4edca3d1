"""A node stands before one whose result it reads, which TPU-MLIR does not put right.

## What it finds
onnxruntime sorts a graph's nodes, but `model_transform` takes them as they stand. So a model with a
preprocessing step appended to its nodes runs on the host and fails to import. A late `Cast`, such
as a float16 converter appends, does no harm unless it is between float and int32 or int64.

## What the toolchain says
```text
KeyError: 'operand image not found'
```

## Example
```onnx
y = Relu(image)
image = Div(frame, scale)
```

## Fix
Sort the nodes. The fix is safe.
"""

from collections.abc import Iterator

from irlint_checks.core.rule import Fault, Setup, rule
from irlint_checks.onnx.fixes.order import early_reads
from irlint_checks.onnx.graph import Graph, Node, Value


@rule("tpu-mlir/node-order", Graph)
def check(graph: Graph, setup: Setup) -> Iterator[Fault]:
    for node, value, fault in early_reads(graph):
        if not _is_dropped_cast(value, node):
            fault.guessed = value.constant or not node.computed or node.op == "Cast"
            yield fault


def _is_dropped_cast(value: Value, reader: Node) -> bool:
    cast = value.producer
    source = cast.input(0) if cast and cast.op == "Cast" else None
    if not source or (source.producer and source.producer.index > reader.index):
        return False
    kinds = {source.type.element, value.type.element}
    return "float" not in kinds or kinds.isdisjoint(("int32", "int64"))
