"""onnxruntime's fusion of a spelt-out norm crashes, or drops its exponent.

## What it finds
The chain `Pow`, `ReduceMean` over the last axis, `Add`, `Sqrt`, `Div`, `Mul` is fused into
`SimplifiedLayerNormalization` at the default optimisation level. Up to 1.27 that fusion cannot cope
with an exponent that a node produces, and never looks at the exponent's value.

- In float16, from 1.23 to 1.27, the CPU provider casts an exponent that has several readers, and
  loading fails. Equal constants are merged first, so any model with two such norms has it. A full
  layer norm is affected only below opset 17.
- In float, an exponent that is computed at run time fails in the same way.
- In float, any exponent other than 2 is silently taken as 2.

## What the toolchain says
```text
Attempting to get index by a name which does not
    exist:InsertedPrecisionFreeCast_/n0/Constant_output_0for node:
    /n0/Mul/SimplifiedLayerNormFusion/
```

## Example
Twice in a float16 model:
```onnx
p = Pow(x, two)
v = ReduceMean<axes = [-1]>(p)
e = Add(v, eps)
s = Sqrt(e)
n = Div(x, s)
y = Mul(n, gain)
```

## Fix
Write the square as `Mul(x, x)`, which is a safe fix. Or use onnxruntime 1.28, or pass
`disabled_optimizers={"SimplifiedLayerNormFusion"}` to the session and ignore this rule.
"""

from collections.abc import Iterator

from irlint_checks.core.rule import Fault, Setup, rule
from irlint_checks.onnx.back_ends.onnxruntime.norms import fused_as_rms_norm, is_cast
from irlint_checks.onnx.back_ends.onnxruntime.tables import has_gpu
from irlint_checks.onnx.fixes.rewrite import Builder, Rewrite, rewriting
from irlint_checks.onnx.graph import Node


@rule("onnxruntime/norm-fusion", Node)
def check(node: Node, setup: Setup) -> Iterator[Fault]:
    if node.op != "Pow" or not (exponent := node.input(1)) or not fused_as_rms_norm(node):
        return
    if exponent.type.element == "float16":
        if is_cast(exponent) and setup.since("1.23") and setup.before("1.28"):
            how = "shares" if exponent.tensor else "is given"
            message = f"this float16 norm {how} its exponent `{exponent.name}`"
            fixes = rewriting(node, _as_product)
            yield Fault(
                node.location,
                f"{message}, which crashes its fusion",
                guessed=has_gpu(setup),
                fixes=fixes,
            )
    elif node.input_type(0).element != "float" or setup.since("1.28"):
        return
    elif exponent.producer and not exponent.constant:
        message = f"the exponent `{exponent.name}` is computed, which crashes this norm's fusion"
        yield Fault(node.location, message)
    elif exponent.scalar not in (None, 2):
        message = f"the fusion of this norm takes the exponent {exponent.scalar:g} as 2"
        yield Fault(node.location, message)


def _as_product(node: Node) -> list[Rewrite]:
    def build(new: Builder) -> None:
        new.add("Mul", new.operand(0), new.operand(0))

    exponent = node.input(1)
    if not exponent or exponent.scalar != 2 or not fused_as_rms_norm(node):
        return []
    same_shape = len(exponent.shape or ()) <= len(node.input_type(0).shape or (1,))
    single = exponent.numbers == [2]
    return [Rewrite("Write the square as `Mul`", True, build)] if same_shape and single else []
