"""The shapes of a node's operands do not fit its operator.

## What it finds
Whatever ONNX's shape inference rejects: operands that do not broadcast, `MatMul` sizes that differ,
an axis out of range, `Concat` parts that disagree. Each node is inferred by itself, so all faults
are found at once, also after an operator of another domain, where `onnx.checker` goes quiet. It
also finds what loads and then fails on the first run: a `Gemm` bias, a `PRelu` slope or a norm's
scale that does not broadcast, and a window that is larger than its input.

Shapes are followed through `Shape`, `Gather` and `Concat`, and `--input-shape` gives sizes to
dynamic dimensions. In a branch or a loop, which may never run, this is a warning.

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
from math import prod

from irlint_checks.core.rule import Fault, Setup, rule
from irlint_checks.core.wording import listing
from irlint_checks.onnx.graph import Node, Shape
from irlint_checks.onnx.shapes import shown

_WINDOWS = ("Conv", "ConvInteger", "QLinearConv")
_MAX_SHOWN = 4


@rule("onnx/shape-mismatch", Node)
def check(node: Node, setup: Setup) -> Iterator[Fault]:
    if node.conflict and node.op != "Reshape":
        types = [str(value.type) for value in node.inputs if value]
        operands = listing(types) if 0 < len(types) <= _MAX_SHOWN else "its operands"
        reason = node.conflict[:1].lower() + node.conflict[1:]
        message = f"`{node.op}` cannot take {operands}: {reason}"
        yield Fault(node.location, message, guessed=node.graph.conditional)
    elif node.schema and (problem := _at_run_time(node)):
        yield Fault(node.location, problem, guessed=not node.certain)


def _at_run_time(node: Node) -> str | None:
    result = node.outputs[0].shape if node.outputs and node.outputs[0] else None
    own = node.input_type(0).shape
    if node.op in _WINDOWS and own and result:
        if any(isinstance(dim, int) and dim < 1 for dim in result[2:]):
            return f"the window of `{node.op}` is larger than its padded input {shown(own)}"
        return None
    if node.op == "Gemm":
        return _broadcast_to(node, 2, "bias", result)
    if node.op == "PRelu" and (node.opset or 0) >= 7:
        return _broadcast_to(node, 1, "slope", own, one_way=False)
    if node.op in ("LayerNormalization", "RMSNormalization"):
        return _norm_weights(node, own)
    return None


def _norm_weights(node: Node, own: Shape | None) -> str | None:
    """Older runtimes take any shape with the right number of elements."""
    normed = own[node.integer("axis", -1) :] if own else ()
    count = prod(dim if isinstance(dim, int) else 0 for dim in normed)
    for index, role in ((1, "scale"), (2, "bias")):
        sizes = node.input_type(index).sizes
        if (
            sizes
            and count not in (0, prod(sizes))
            and (problem := _broadcast_to(node, index, role, own))
        ):
            return problem
    return None


def _broadcast_to(
    node: Node, index: int, role: str, whole: Shape | None, *, one_way: bool = True
) -> str | None:
    part = node.input_type(index).shape
    if part is None or whole is None:
        return None
    dims = zip(reversed(part), reversed(whole), strict=False)
    clash = any(
        isinstance(a, int) and isinstance(b, int) and a not in (1, b) and (one_way or b != 1)
        for a, b in dims
    )
    if clash or (one_way and len(part) > len(whole)):
        return f"the {role} {shown(part)} of `{node.op}` does not broadcast to {shown(whole)}"
    return None
