"""onnxruntime's CPU provider has no kernel for an operator on these types.

## What it finds
ONNX allows far more types than onnxruntime implements. Common gaps are double for `Conv`, the pools
and `Erf`, int64 for `Relu`, bool for `Where`, bfloat16 for nearly everything, int8 weights for
`ConvInteger` before 1.24, and most operators below opset 7. float16 works wherever float does, and
an operator that ONNX defines by a function works if all of that function does. Most such
definitions lapse at opset 19, so `Elu` and `Softplus` in double load at opset 18 and not at 20.

onnxruntime's own `com.microsoft` operators count too: several have kernels only for a GPU.

The kernels are those that each release lists on x86-64; 1.16's stand in for older ones. Other
providers have other kernels, so where the environment has `onnxruntime-gpu` this is a warning.

## What the toolchain says
```text
NOT_IMPLEMENTED : Could not find an implementation for Conv(11) node with name 'conv1'
```

## Example
```onnx
net (double[1,1,4,4] x, double[1,1,3,3] w) => (double[1,1,2,2] y) {
  y = Conv(x, w)
}
```

## Fix
Export in float (`model.float()`), or put a `Cast` on both sides of the node.
"""

from collections.abc import Iterator

from irlint_checks.core.rule import Fault, Setup, rule
from irlint_checks.core.toolchains import Release
from irlint_checks.onnx.back_ends.onnxruntime.kernel_match import need
from irlint_checks.onnx.back_ends.onnxruntime.tables import can_judge, has_gpu, opsets_of
from irlint_checks.onnx.graph import Node
from irlint_checks.onnx.graph.signature import ill_typed, signature_of

_REMOVED = ("Dropout", "Identity")
_MAX_DEPTH = 4


@rule("onnxruntime/missing-kernel", Node)
def check(node: Node, setup: Setup) -> Iterator[Fault]:
    if not _needs_kernel(node):
        return
    wanted = need(node)
    if all(wanted.met(release.known) for release in setup.selection.choice.releases):
        return
    if next(ill_typed(node), None):
        return

    def missing(release: Release) -> str | None:
        if not can_judge(node, release) or node.opset not in opsets_of(node.op, release.known):
            return None
        return None if _runs(node, release.known) else wanted.blame(release.known)

    if (types := setup.ask(missing)) is not None:
        what = f" for {types}" if types else "" if not node.schema else f" at opset {node.opset}"
        yield Fault(node.location, f"`{node.op}` has no CPU kernel{what}", guessed=has_gpu(setup))


def _needs_kernel(node: Node) -> bool:
    if not signature_of(node) or node.op == "Constant":
        return False
    is_measured = node.readers and all(reader.op == "Shape" for reader in node.readers)
    if is_measured and not node.computed and node.result_type.sizes is not None:
        return False  # its shape becomes a constant, and it is dropped
    if node.op == "If" and (condition := node.input(0)) and condition.constant:
        return False  # the branch that is taken takes its place
    return node.op not in _REMOVED or any(value in node.graph.outputs for value in node.outputs)


def _runs(node: Node, release: str, depth: int = 0) -> bool:
    if not _needs_kernel(node) or depth > _MAX_DEPTH or need(node).met(release):
        return True
    if not node.schema:
        return False
    from irlint_checks.onnx.graph.expand import expansion

    parts = expansion(node)
    return parts is not None and all(_runs(part, release, depth + 1) for part in parts)
