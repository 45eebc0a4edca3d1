"""A node stands before one whose result it reads, which TPU-MLIR does not put right.

## What it finds
onnxruntime sorts a graph's nodes, but `model_transform` takes them as they stand. So a model with a
preprocessing step appended to its nodes runs on the host and fails to import.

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
from irlint_checks.onnx.graph import Graph
from irlint_checks.onnx.order import early_reads


@rule("tpu-mlir/node-order", Graph)
def check(graph: Graph, setup: Setup) -> Iterator[Fault]:
    for node, value, fault in early_reads(graph):
        fault.guessed = value.constant or not node.computed
        yield fault
