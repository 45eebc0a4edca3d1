"""TVM builds a node without complaint, and it computes something else.

## What it finds
A form whose small model gave other results on the CPU than both onnxruntime and ONNX's reference
implementation. The importer ignores `antialias` of `Resize`, and gives zeros for the mean of
`LayerNormalization`. Whether it matters may depend on your inputs, so this is a warning.

## What the toolchain says
```text
Nothing. `irlint validate --run` compares the results.
```

## Example
```onnx
y = Resize<mode = "linear", antialias = 1>(x, "", halves)
```

## Fix
Do that step outside the model, or export without the attribute.
"""

from collections.abc import Iterator

from irlint_checks.core.rule import Fault, Setup, rule
from irlint_checks.onnx.back_ends.tvm.tables import WRONG
from irlint_checks.onnx.graph import Node


@rule("tvm/wrong-result", Node)
def check(node: Node, setup: Setup) -> Iterator[Fault]:
    if node.computed and not node.graph.is_function:
        yield from WRONG.faults(node, setup, "builds, but gives wrong results", sure=False)
