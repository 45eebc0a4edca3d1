"""TPU-MLIR has no converter for an operator.

## What it finds
An operator that is not in the release's list of about 120, which goes by name alone. Missing are
`Gelu` and `Mish`, as torch's default exporter writes them, and `Asin`, `Selu`, `Celu`, `IsNaN`,
`RNN`, `ReduceSumSquare`, `CastLike` and the model's own functions, among others.

A node that no output depends on is dropped first, and one with constant operands is folded. That
folding needs onnxruntime to load the model, and the release that TPU-MLIR pins stops at IR version
9 and opset 19. In a newer model a constant node is therefore a warning.

## What the toolchain says
```text
RuntimeError: Op not support:{'Gelu'}
```

## Example
```onnx
<ir_version: 9, opset_import: ["" : 20]>
net (float[1,16] x) => (float[1,16] y) {
  y = Gelu(x)
}
```

## Fix
Export at opset 17, which spells `Gelu` and `Mish` out. The fixes do that too, and are safe.
"""

from collections.abc import Iterator

from irlint_checks.core.rule import Fault, Setup, rule
from irlint_checks.onnx.back_ends.tpu_mlir.forms import folds
from irlint_checks.onnx.back_ends.tpu_mlir.tables import KNOWN, RELEASES, has
from irlint_checks.onnx.fixes.formulas import spelt_out
from irlint_checks.onnx.fixes.rewrite import rewriting
from irlint_checks.onnx.graph import Node


@rule("tpu-mlir/unknown-operator", Node)
def check(node: Node, setup: Setup) -> Iterator[Fault]:
    name = node.op.rpartition(".")[2]
    if has("converters.tsv", name, KNOWN[0]) or not node.live or node.graph.is_function:
        return
    if not node.computed and folds(node.model) and node.op != "Size":
        return
    severity = RELEASES.severity_if(lambda each: not has("converters.tsv", name, each), setup)
    if severity is not None and not setup.ask(lambda r: r.stands_in and r.known == KNOWN[-1]):
        yield Fault(
            node.location,
            f"there is no converter for `{node.op}`",
            severity=severity,
            guessed=not (node.computed or node.op == "Size") or node.graph.conditional,
            fixes=rewriting(node, spelt_out),
        )
