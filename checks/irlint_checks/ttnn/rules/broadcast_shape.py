"""The operands of an elementwise operation do not broadcast.

## What it finds
The shapes that each chip holds break NumPy's rules, as when a replicated bias meets a sharded
activation. Also an in-place result that is larger than its first operand, and `expand` of a dim
whose size is not 1.

## What the toolchain says
```text
RuntimeError: Broadcasting rule violation at dimension index -1, dim a: 64, dim b: 128
RuntimeError: Invalid subtile broadcast type
```

## Example
```python
x = ttnn.from_torch(torch.rand(32, 128), mesh_mapper=ttnn.ShardTensorToMesh(mesh, 1), **tiled)
x + ttnn.from_torch(torch.rand(1, 128), **tiled)
```

## Fix
Shard both operands alike, or gather the sharded one first.
"""

from __future__ import annotations

from collections.abc import Iterator
from itertools import combinations

from irlint_checks.core.rule import Fault, Setup, rule
from irlint_checks.tensors.shapes import clash, differ, shown, sizes_of
from irlint_checks.ttnn.explain import fault, per_chip, sized
from irlint_checks.ttnn.facts import Elementwise, Operation
from irlint_checks.ttnn.operators.arithmetic import inputs_of
from irlint_checks.ttnn.values.shapes import shape_of
from irlint_checks.ttnn.values.tensor import Tensor


@rule("ttnn/broadcast-shape", Operation)
def check(op: Operation, setup: Setup) -> Iterator[Fault]:
    if op.name == "expand":
        yield from _expand(op)
    if not isinstance(op, Elementwise):
        return
    tensors = [each for each in inputs_of(op) if isinstance(each, Tensor)]
    for left, right in combinations(tensors, 2):
        dim = clash(left.sizes or (), right.sizes or ())
        if dim is not None and left.shape and right.shape:
            shapes = f"{shown(left.sizes)} with {shown(right.sizes)}{per_chip(left, right)}"
            values = (left.shape[dim], right.shape[dim])
            yield fault(
                op, f"{op.title} cannot broadcast {shapes}", tensors=(left, right), values=values
            )
            return
    if op.name.endswith("_") and len(tensors) == 2 and tensors[0].sizes and tensors[1].sizes:
        pairs = zip(tensors[0].sizes[::-1], tensors[1].sizes[::-1], strict=False)
        if any(differ(*pair) and pair[0] == 1 for pair in pairs):
            message = f"{op.title} cannot write {sized(tensors[1])} into {sized(tensors[0])}"
            yield fault(op, message, tensors=tensors)


def _expand(op: Operation) -> Iterator[Fault]:
    tensor, asked = op.tensor(), sizes_of(shape_of(op.call.get(1, "output_shape")))
    if tensor.sizes and asked and len(asked) == len(tensor.sizes):
        pairs = zip(tensor.sizes, asked, strict=True)
        if any(differ(old, new) and old != 1 and new != -1 for old, new in pairs):
            message = f"`expand` stretches only 1s: {sized(tensor)} cannot become {shown(asked)}"
            yield fault(op, message, tensors=[tensor])
