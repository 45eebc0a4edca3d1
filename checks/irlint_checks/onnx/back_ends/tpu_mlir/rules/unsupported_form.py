"""TPU-MLIR knows an operator, but its importer fails on this form of it.

## What it finds
`model_transform` stops, for every chip. The common case is `ReduceMean` with its axes as an
operand, which is how every exporter writes it from opset 18 on, torch's default one included.
Others are an `Einsum` equation outside the release's short list, an omitted `kernel_shape`, `axis`
or `perm`, `Gemm` with `transA`, `sequence_lens` on `LSTM` and `GRU`, `Max` of three operands,
`ReduceLogSumExp` with `keepdims`, a `Constant` with `value_ints`, and parameters that are not
constant. Two more come from torch's default exporter: `reduction = "none"` on `ScatterND`, and a
constant named `k_1` beside a `k` with several readers, whose copies take such names. Unused nodes
are exempt, and so are constant ones up to IR version 9 and opset 19, where they are folded. Above
that, as at the older exporter's default opset of 20, a function of a weight and a `Pad` or `Slice`
with computed bounds fail too, with the onnxruntime that each release pins; from IR version 10, so
does an `Identity` of a weight. Some are warnings, since its simplifier may remove the node. Each
form was compiled on the oldest and newest known releases, and on those between where they differ.

An output needs an operator that stays: an input that reaches it only through `Identity`, `Dropout`
or a `Cast` between floats fails, and so does a `Shape`.

## What the toolchain says
```text
RuntimeError: Unsupport opset for ReduceMean
'top.Einsum' op attribute 'mode' failed to satisfy constraint
KeyError: 'kernel_shape'
```

## Example
```onnx
<ir_version: 8, opset_import: ["" : 18]>
net (float[1,8,4,4] x) => (float[1,8,1,1] y) <int64[2] axes = {2, 3}> {
  y = ReduceMean(x, axes)
}
```

## Fix
Export at opset 17 or lower, with `dynamo=False` in torch. The fixes, which write the same
computation in a form that imports, are safe.
"""

from collections.abc import Iterator

from irlint_checks.core.rule import Fault, Setup, rule
from irlint_checks.onnx.back_ends.tpu_mlir.failures import failure
from irlint_checks.onnx.back_ends.tpu_mlir.forms import normal_equation
from irlint_checks.onnx.back_ends.tpu_mlir.tables import RELEASES, has
from irlint_checks.onnx.fixes.formulas import spelt_out
from irlint_checks.onnx.fixes.rewrite import rewriting
from irlint_checks.onnx.graph import Node


@rule("tpu-mlir/unsupported-form", Node)
def check(node: Node, setup: Setup) -> Iterator[Fault]:
    if node.op == "Einsum" and node.computed and not node.graph.is_function:
        equation = normal_equation(node)
        severity = RELEASES.severity_if(lambda r: not has("equations.tsv", equation, r), setup)
        if severity is not None:
            message = f"`Einsum` with the equation `{node.text('equation')}` cannot be imported"
            yield Fault(node.location, message, severity=severity, fixes=rewriting(node, spelt_out))
    else:
        yield from failure(node, setup, "import", lambda form: f"{form.what} cannot be imported")
