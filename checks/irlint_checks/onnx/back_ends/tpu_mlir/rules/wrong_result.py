"""TPU-MLIR compiles a node without complaint, and it computes something else.

## What it finds
On cv180x to cv183x in BF16, `Floor` gives zeros, `k / x` with a constant `k` gives `1 / x`, and
`Clip` with no lower bound can give the lowest float. On every chip the importer ignores a bound of
`Clip` that is not constant, `transB` of `Gemm` on an operand that is not constant, `dilations` of
`MaxPool`, `antialias` of `Resize`, and `reverse` and `exclusive` of `CumSum`; up to 1.26 `Clip`
with no upper bound is wrong too. Each was seen in TPU-MLIR's own simulator, not on a chip.

## What the toolchain says
```text
Nothing, unless model_deploy is given --test_input and --test_reference to compare with.
```

## Example
For cv181x:
```onnx
net (float[1,16] disparity) => (float[1,16] depth) <float baseline = {8.0}> {
  depth = Div(baseline, disparity)
}
```

## Fix
Write `k / x` as `Reciprocal(x) * k`, which is a safe fix. Move `Floor` to the host.
"""

from collections.abc import Iterator

from irlint_checks.core.rule import Fault, Setup, rule
from irlint_checks.onnx.back_ends.tpu_mlir.failures import failure
from irlint_checks.onnx.back_ends.tpu_mlir.forms import Form
from irlint_checks.onnx.graph import Node

_INSTEAD = {"Div/scalar-numerator": "computes `1 / x`", "Floor": "gives zeros"}


@rule("tpu-mlir/wrong-result", Node)
def check(node: Node, setup: Setup) -> Iterator[Fault]:
    return failure(node, setup, "wrong", _say)


def _say(form: Form) -> str:
    return f"{form.what} compiles, but {_INSTEAD.get(form.probe, 'gives wrong results')}"
