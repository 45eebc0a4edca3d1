"""The shapes of a node's operands do not fit its operator.

## What it finds
Whatever ONNX's shape inference rejects: operands that do not broadcast, `MatMul` sizes that differ,
an axis out of range, `Concat` parts that disagree. Each node is inferred by itself, so all faults
are found at once, also after an operator of another domain, where `onnx.checker` goes quiet. It
also finds what loads and then fails on the first run: a `Gemm` bias, a `PRelu` slope or a norm's
scale that does not broadcast, a window that is larger than its input, recurrent weights or an
initial state of another size, reflection padding as wide as its axis, and the like.

Shapes are followed through `Shape`, `Gather` and `Concat`, and `--input-shape` gives sizes to
dynamic dimensions. In a branch or a loop, which may never run, this is a warning. So it is where
the named back ends may take the model: onnxruntime refuses wide reflection from 1.25 on, negative
`pads` on a convolution or a pool from 1.28 and wrong `LSTM` weights from 1.29, and TPU-MLIR checks
little but `MatMul`. What onnxruntime runs although inference rejects it, such as an `STFT` of a
signal of rank 2, is an error only if `onnx` is named.

## What the toolchain says
```text
Node (fc) Op (MatMul) [ShapeInferenceError] Incompatible dimensions for matrix multiplication
[ShapeInferenceError] Incompatible dimensions
Gemm: Invalid bias shape for broadcast
```

## Example
```onnx
net (float[1,400] x, float[256,10] w) => (float[1,10] y) {
  y = MatMul(x, w)
}
```

## Fix
After a change of input size, export the model again: the sizes of later layers depend on it.
"""

from collections.abc import Iterator

from irlint_checks.core.finding import Severity
from irlint_checks.core.rule import Fault, Setup, rule
from irlint_checks.core.wording import listing
from irlint_checks.onnx.graph import Node
from irlint_checks.onnx.graph.leniency import is_tolerated
from irlint_checks.onnx.graph.run_time import run_time_conflict
from irlint_checks.onnx.severities import checker_severity, is_left_to_runtime, runtime_severity

_MAX_SHOWN = 4
_NEGATIVE_PADS_REFUSED = "1.28"


@rule("onnx/shape-mismatch", Node)
def check(node: Node, setup: Setup) -> Iterator[Fault]:
    if node.conflict and node.op != "Reshape":
        types = [str(value.type) for value in node.inputs if value]
        operands = listing(types) if 0 < len(types) <= _MAX_SHOWN else "its operands"
        message = f"`{node.op}` cannot take {operands}: {node.conflict}"
        cropped = min(node.integers("pads") or [0]) < 0
        severity = runtime_severity(setup, _NEGATIVE_PADS_REFUSED if cropped else "0")
        if node.op == "MatMul" and node.computed:  # compilers check this one too
            severity = Severity.ERROR
        elif is_tolerated(node) and is_left_to_runtime(setup):
            return
        elif is_tolerated(node):
            severity, message = checker_severity(setup), f"{message}; onnxruntime may run it"
        yield Fault(node.location, message, severity=severity, guessed=node.graph.conditional)
    elif not node.conflict and (found := run_time_conflict(node)):
        severity = runtime_severity(setup, found.since, checked=False)
        yield Fault(node.location, found.message, severity=severity, guessed=not node.certain)
