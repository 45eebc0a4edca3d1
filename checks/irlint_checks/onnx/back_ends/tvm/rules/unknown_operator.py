"""TVM's importer has no converter for an operator.

## What it finds
An operator that is not in the importer's list, which goes by name alone. Missing are the recurrent
layers, `Loop`, `Scan`, `STFT`, `DFT`, most integer operators of quantised models, and the model's
own functions. A node that nothing uses counts too.

## What the toolchain says
```text
The following operators are not supported for frontend ONNX: LSTM
```

## Example
```onnx
y = LSTM<hidden_size = 8>(x, w, r)
```

## Fix
Export the model in float, with such layers unrolled, or use `from_exported_program` on the torch
model.
"""

from collections.abc import Iterator

from irlint_checks.core.rule import Fault, Setup, rule
from irlint_checks.onnx.back_ends.tvm.tables import CONVERTERS
from irlint_checks.onnx.fixes.formulas import spelt_out
from irlint_checks.onnx.fixes.rewrite import rewriting
from irlint_checks.onnx.graph import Node


@rule("tvm/unknown-operator", Node)
def check(node: Node, setup: Setup) -> Iterator[Fault]:
    if node.graph.is_function:
        return
    if (severity := CONVERTERS.missing(node.op.rpartition(".")[2], setup)) is not None:
        yield Fault(
            node.location,
            f"there is no converter for `{node.op}`",
            severity=severity,
            guessed=node.graph.conditional,
            fixes=rewriting(node, spelt_out),
        )
