"""A reduction drops axes that are only known at run time.

## What it finds
A `Reduce` operator with `keepdims = 0` whose `axes` operand is not constant: MIGraphX cannot tell
the shape of its result. The condition was read in MIGraphX's source and never run, so this is
always a warning.

## What the toolchain says
```text
Keepdims not supported with runtime provided axes
```

## Example
```onnx
net (float[2,3] x, int64[1] axes) => (float[?] y) {
  y = ReduceSum<keepdims = 0>(x, axes)
}
```

## Fix
Make the axes a constant, or keep the dimensions and reshape afterwards.
"""

from collections.abc import Iterator

from irlint_checks.core.finding import Severity
from irlint_checks.core.rule import Fault, Setup, rule
from irlint_checks.onnx.graph import Node


@rule("migraphx/dynamic-axes", Node, Severity.WARNING)
def check(node: Node, setup: Setup) -> Iterator[Fault]:
    if not node.op.startswith("Reduce") or node.integer("keepdims", 1):
        return
    axes = node.input(1)
    if axes and axes.path and not axes.constant and axes.shape != (0,):
        message = f"`{node.op}` with `keepdims = 0` needs constant axes, but `{axes.name}` is not"
        yield Fault(node.at("input[1]"), message)
