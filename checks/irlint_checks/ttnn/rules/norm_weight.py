"""The weight or bias of a norm does not fit its input.

## What it finds
For `layer_norm`, `rms_norm` and their `post_all_gather` forms, on each chip: a tiled weight must be
one row of as many tiles as the input is wide, and a row-major one must be shaped `[width / 32,
32]`. Weight and bias need the same layout, and a residual the input's shape.

`batch_norm` needs an NCHW input, and statistics, weight and bias of `[1, C, 1, 1]`.

## What the toolchain says
```text
RuntimeError: Input and gamma padded widths must match
RuntimeError: Gamma's last padded dim needs to equal tile width
```

## Example
```python
x = ttnn.from_torch(torch.rand(32, 512), mesh_mapper=ttnn.ShardTensorToMesh(mesh, 1), **tiled)
ttnn.rms_norm(x, weight=ttnn.from_torch(torch.rand(1, 512), **tiled))
```

## Fix
Gather the input before the norm, whose statistics need the whole row. Make the weight tiled.
"""

from __future__ import annotations

import math
from collections.abc import Iterator

from irlint_checks.core.rule import Fault, Setup, rule
from irlint_checks.evaluator.values import as_ints
from irlint_checks.tensors.shapes import differ, shown
from irlint_checks.ttnn.explain import decided, fault, sized
from irlint_checks.ttnn.facts import Norm
from irlint_checks.ttnn.values.constants import ROW_MAJOR, TILE, TILE_SIZE, padded
from irlint_checks.ttnn.values.tensor import Tensor


@rule("ttnn/norm-weight", Norm)
def check(op: Norm, setup: Setup) -> Iterator[Fault]:
    if op.name == "batch_norm":
        yield from _by_channel(op)
        return
    tensor, residual = op.tensor("input_tensor"), op.tensor("residual_input_tensor")
    layouts = {op.tensor(name).layout.name for name in ("weight", "bias")}
    for name in ("weight", "bias"):
        weight = op.tensor(name)
        if need := _need((tensor.sizes or [None])[-1], weight):
            message = f"the {name} is {sized(weight)}, but an input of {sized(tensor)} needs {need}"
            related = decided(weight.layout, "it is made here")
            yield fault(op, message, at=op.where(name), tensors=(tensor, weight), related=related)
            return
    if layouts == {TILE, ROW_MAJOR} and not op.name.endswith("gather"):
        yield fault(op, f"the weight and the bias of {op.title} have different layouts")
    elif (
        tensor.sizes
        and residual.sizes
        and any(map(differ, tensor.sizes[::-1], residual.sizes[::-1]))
    ):
        message = f"the residual is {sized(residual)}, but the input is {sized(tensor)}"
        yield fault(op, message, at=op.where("residual_input_tensor"), tensors=(tensor, residual))


def _by_channel(op: Norm) -> Iterator[Fault]:
    tensor = op.tensor("input")
    if tensor.sizes and len(tensor.sizes) < 4:
        yield fault(op, f"{op.title} needs an NCHW input, not {sized(tensor)}", tensors=[tensor])
        return
    channels = tensor.sizes[1] if tensor.sizes else None
    for name in ("running_mean", "running_var", "weight", "bias"):
        given = op.tensor(name)
        if given.sizes and (len(given.sizes) < 4 or differ(given.sizes[1], channels)):
            wanted = f"an NCHW input of {sized(tensor)} needs {shown((1, channels, 1, 1))}"
            message = f"`{name}` is {sized(given)}, but {wanted}"
            yield fault(op, message, at=op.where(name), tensors=(tensor, given))
            return


def _need(width: int | None, weight: Tensor) -> str | None:
    sizes = as_ints(weight.shape)
    if not sizes:
        return None
    if weight.layout.name == TILE and width and padded(sizes[-1]) != padded(width):
        return f"one that is {width} wide"
    if weight.layout.name == TILE and len(sizes) > 1 and sizes[-2] > TILE_SIZE:
        return "one that is a single row"
    if weight.layout.name == ROW_MAJOR and (
        sizes[-1] != TILE_SIZE or (width and math.prod(sizes) != padded(width))
    ):
        rows = padded(width) // TILE_SIZE if width else None
        return f"a tiled one, or a row-major one of {shown((rows, TILE_SIZE))}"
    return None
