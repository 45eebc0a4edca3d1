"""A constant index is outside the tensor that it indexes.

## What it finds
`Gather`, `GatherElements` and `ScatterElements` with known indices beyond the size of their axis,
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

from collections.abc import Iterator

from irlint_checks.core.rule import Fault, Setup, rule
from irlint_checks.onnx.graph import Node

_INDEXED = ("Gather", "GatherElements", "ScatterElements")


@rule("onnx/index-range", Node)
def check(node: Node, setup: Setup) -> Iterator[Fault]:
    if node.op not in _INDEXED or node.conflict:
        return
    shape, indices, axis = node.input_type(0).shape, node.input(1), node.integer("axis", 0)
    if not shape or not indices or not -len(shape) <= axis < len(shape):
        return
    size = shape[axis]
    if not isinstance(size, int):
        return
    for index in indices.numbers or ():
        if not -size <= index < size:
            message = f"index {index} is outside axis {axis} of {node.input_type(0)}"
            yield Fault(node.at("input[1]"), message, guessed=not node.certain)
            return
