"""`reduce_scatter` or `mesh_partition` cannot divide a dim among the chips.

## What it finds
The size is not a multiple of the number of chips that take part. On the last two dims of a tiled
tensor, `reduce_scatter` goes by whole tiles: if those divide, it passes and drops the remainder,
which is a warning. `mesh_partition` of a tiled tensor also needs each part to be whole tiles.

## What the toolchain says
```text
RuntimeError: Dimension 1 must be divisible by ring_size
RuntimeError: Number of tiles at dimension 3 must be divisible by ring_size
```

## Example
```python
ttnn.set_fabric_config(ttnn.FabricConfig.FABRIC_1D)
mesh = ttnn.open_mesh_device(ttnn.MeshShape(2, 4))
x = ttnn.ones([1, 6, 32, 128], layout=ttnn.TILE_LAYOUT, device=mesh)
ttnn.reduce_scatter(x, dim=1, cluster_axis=1)
```

## Fix
Pad the dim, scatter another one, or use `all_reduce`, which takes any size.
"""

from __future__ import annotations

from collections.abc import Iterator

from irlint_checks.core.finding import Severity
from irlint_checks.core.rule import Fault, Setup, rule
from irlint_checks.evaluator.values import as_int
from irlint_checks.evaluator.values.provenance import is_guessed
from irlint_checks.ttnn.explain import fault, per_chip
from irlint_checks.ttnn.facts import Collective
from irlint_checks.ttnn.values.constants import TILE, TILE_SIZE, padded


@rule("ttnn/uneven-scatter", Collective)
def check(op: Collective, setup: Setup) -> Iterator[Fault]:
    tensor, dim, chips = op.tensor(), op.number("dim"), as_int(op.chips)
    shape = tensor.shape or ()
    if op.name not in ("reduce_scatter", "mesh_partition") or dim is None or not chips:
        return
    if not -len(shape) <= dim < len(shape) or not (size := as_int(shape[dim])) or chips == 1:
        return
    in_tiles = dim % len(shape) >= len(shape) - 2
    message, severity = f"dim {dim} has size {size}{per_chip(tensor)}, which ", None
    if size % chips:
        message += f"does not divide among {chips} chips"
        refused = tensor.layout.name == TILE and padded(size) // TILE_SIZE % chips
        if op.name == "reduce_scatter" and in_tiles and not refused:
            severity = Severity.WARNING
    elif (
        op.name == "mesh_partition"
        and in_tiles
        and tensor.layout.name == TILE
        and size // chips % TILE_SIZE
    ):
        message += f"leaves each of {chips} chips {size // chips}, not whole tiles"
    else:
        return
    found = fault(op, message, values=[shape[dim]], tensors=[tensor], severity=severity)
    # With a mapper's grid of its own, or shards on only some chips, ttnn may count other chips.
    found.guessed |= not tensor.device or tensor.spread.shards != as_int(tensor.device.chips)
    found.guessed |= is_guessed(op.chips)
    yield found
