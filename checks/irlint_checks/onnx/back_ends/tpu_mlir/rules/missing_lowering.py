"""TPU-MLIR imports an operator, but cannot lower it for the chip.

## What it finds
`model_transform` succeeds and `model_deploy` aborts. On cv180x to cv183x that holds for `Sin`,
`Cos` and the other trigonometric functions, `Erf`, `Round`, `Ceil`, `Sign`, `Mod`, comparisons and
logic, `ArgMin`, `ReduceL1`, `ReduceProd`, `Pow` with a tensor exponent, most uses of `Gather`,
group norms as torch exports them, the indices of `TopK`, a `Transpose` of more than four separate
axes, a pool with a stride above 15, a recurrent layer without a bias, and more. What feeds the node
makes no difference. cv184x and cv186x have another lowering, despite their names.

On every chip, `QuantizeLinear` and `DequantizeLinear` of a computed value have no lowering, so a
QDQ model fails: give TPU-MLIR the float model. Where the probe crashed later, as `LRN` and `Loop`
do on bm1684x, the finding is a warning, since sizes may matter.

A node is exempt if all its operands are constant, if no output depends on it, or if it is the `Erf`
of a GELU in a spelling that TPU-MLIR fuses. The table comes from compiling one small model for each
form of each operator: in BF16 for cv181x and F32 for bm1684x, on the oldest and newest known
releases, and on those between where the two differ. The other chips were tried on the newest
release in one quantisation, and give warnings.

## What the toolchain says
```text
unimplemented tpu dialect! UNREACHABLE executed at TopToTpuPass.cpp
CVAddressAssign.cpp: Assertion `op_infos.find(cur_info) != op_infos.end()' failed.
Not support now. UNREACHABLE executed at CompareConst.cpp
Only support ArgMax! UNREACHABLE executed at Arg.cpp
```

## Example
For cv181x:
```onnx
angle = Mul(t, omega)
phase = Cos(angle)
```

## Fix
`ArgMin` and `ReduceL1` have exact rewrites, which are safe. The fixes for `Sin` and `Cos` are
unsafe. Moving one to the host changes the model's inputs or outputs. The polynomial is within 0.002
in float and 0.03 in BF16 from -pi to pi, and diverges outside; do not reduce the range with
`Floor`, which these chips get wrong.
"""

from collections.abc import Iterator

from irlint_checks.core.rule import Fault, Setup, rule
from irlint_checks.onnx.back_ends.tpu_mlir.failures import failure
from irlint_checks.onnx.graph import Node


@rule("tpu-mlir/missing-lowering", Node)
def check(node: Node, setup: Setup) -> Iterator[Fault]:
    yield from failure(node, setup, "lowering", lambda form: f"{form.what} has no lowering")
    yield from failure(node, setup, "other", lambda form: f"{form.what} stops `model_deploy`")
