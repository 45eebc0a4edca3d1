"""A node reads a value before the node that produces it, which TVM's importer cannot follow.

## What it finds
The importer takes the nodes as they are written. onnxruntime's converter to float16 leaves them out
of order, which onnxruntime itself does not mind.

## What the toolchain says
```text
KeyError: 'graph_input_cast_0'
```

## Example
```onnx
y = Relu(h)
h = Neg(x)
```

## Fix
Sort the nodes, which is a safe fix.
"""

from collections.abc import Iterator

from irlint_checks.core.rule import Fault, Setup, rule
from irlint_checks.onnx.fixes.order import early_reads
from irlint_checks.onnx.graph import Graph


@rule("tvm/node-order", Graph)
def check(graph: Graph, setup: Setup) -> Iterator[Fault]:
    if not graph.is_function:
        yield from (fault for _, _, fault in early_reads(graph))
