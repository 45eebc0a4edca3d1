"""A constant index is outside the tensor that it indexes.

## What it finds
A `Gather` or `Scatter` operator of any kind with known indices beyond the size of their axis,
as when position numbers outgrow an embedding table. The model passes `onnx.checker`, loads, and
fails on its first run. Indices of more than 1 KiB count as weights and are not read.

## What the toolchain says
```text
Non-zero status code returned while running Gather node. indices element out of data bounds, idx=4
    must be within the inclusive range [-4,3]
```

## Example
```onnx
net (float[N,4] x) => (float[N] y) <int64 last = {4}> {
  y = Gather<axis = 1>(x, last)
}
```

## Fix
Indices count from 0, and from -1 at the end.
"""

from collections.abc import Iterable, Iterator
from itertools import cycle

from irlint_checks.core.rule import Fault, Setup, rule
from irlint_checks.onnx.graph import Node, Shape
from irlint_checks.onnx.severities import runtime_severity

_ALONG_AN_AXIS = ("Gather", "GatherElements", "ScatterElements")
_BY_COORDINATES = ("GatherND", "ScatterND")


@rule("onnx/index-range", Node)
def check(node: Node, setup: Setup) -> Iterator[Fault]:
    if node.op not in (*_ALONG_AN_AXIS, *_BY_COORDINATES) or node.conflict:
        return
    shape, indices = node.input_type(0).shape, node.input(1)
    if not shape or not indices:
        return
    for index, axis in zip(indices.numbers or (), cycle(_axes(node, indices.shape))):
        size = shape[axis] if -len(shape) <= axis < len(shape) else None
        if isinstance(size, int) and not -size <= index < size:
            message = f"index {index} is outside axis {axis} of {node.input_type(0)}"
            severity = runtime_severity(setup, checked=False)
            yield Fault(node.at("input[1]"), message, severity=severity, guessed=not node.certain)
            return


def _axes(node: Node, indices: Shape | None) -> Iterable[int]:
    """Those that the indices refer to, in turn."""
    if node.op in _ALONG_AN_AXIS:
        return [node.integer("axis", 0)]
    first, count = node.integer("batch_dims", 0), indices[-1] if indices else None
    return range(first, first + count) if isinstance(count, int) else ()
