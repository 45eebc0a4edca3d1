"""A tensor does not fit the shard spec of its memory configuration.

## What it finds
Where a tensor is made in, or moved to, sharded memory, or an elementwise result is put there:

- A tiled tensor's shard is not a multiple of 32 x 32.
- A height shard is not as wide as the tensor, or a width shard not as high.
- There are more shards than cores. A partly filled last shard is fine.
- From ttnn 0.81, the cores lie outside the chip: at most 8 x 10 on Wormhole, 14 x 10 on Blackhole.
- The configuration has no shard spec at all. That also fails for a norm, `softmax` or `typecast` of
  an interleaved tensor, which has none to copy.

The tensor's size is that on each chip, padded to tiles.

## What the toolchain says
```text
RuntimeError: Physical shard shape (16, 64) must be tile {32, 32} sized!
RuntimeError: Number of shards along height 8 must not exceed number of cores 2
RuntimeError: Shard width 64 must match physical width 128 for height sharded
```

## Example
```python
grid = ttnn.CoreGrid(y=1, x=4)
memory = ttnn.create_sharded_memory_config((64, 64), grid, ttnn.ShardStrategy.HEIGHT)
ttnn.to_memory_config(ttnn.ones([64, 64], layout=ttnn.TILE_LAYOUT, device=device), memory)
```

## Fix
Build the configuration from the per-chip shape, with a grid that leaves each core whole tiles.
"""

from __future__ import annotations

import math
from collections.abc import Iterator

from irlint_checks.core.finding import Related, Severity
from irlint_checks.core.rule import Fault, Setup, rule
from irlint_checks.core.wording import by, counted
from irlint_checks.evaluator.values import as_int, as_ints
from irlint_checks.ttnn.explain import fault, per_chip
from irlint_checks.ttnn.facts import Creation, Elementwise, Operation
from irlint_checks.ttnn.operators.configs import grid_of
from irlint_checks.ttnn.support import first_failure
from irlint_checks.ttnn.values.constants import TILE, TILE_SIZE, padded
from irlint_checks.ttnn.values.memory import Memory, Shard, off_chip
from irlint_checks.ttnn.values.tensor import DEVICE, Tensor

_MOVES = ("to_memory_config", "to_device", "interleaved_to_sharded", "reshard")
_COPY_THE_SPEC = ("layer_norm", "rms_norm", "softmax", "typecast")
_PARAMETERS = ("memory_config", "sharded_memory_config", "output_memory_config")


@rule("ttnn/shard-spec", Operation)
def check(op: Operation, setup: Setup) -> Iterator[Fault]:
    places = isinstance(op, (Creation, Elementwise)) or op.name in _MOVES
    if not places and op.name not in _COPY_THE_SPEC:
        return
    memory, tensor, at = op.get(*_PARAMETERS), op.result, op.where(*_PARAMETERS)
    if not isinstance(memory, Memory) or not isinstance(tensor, Tensor):
        return
    source = op.tensor().memory
    if memory.specless and (
        op.name in ("from_torch", "as_tensor")
        or (op.name in (*_MOVES, *_COPY_THE_SPEC) and source and not source.strategy)
    ):
        yield fault(op, f"{op.title} needs a shard spec, which this configuration lacks", at=at)
    elif places and memory.shard and (failure := _failure(tensor, memory, setup)):
        related = [Related(memory.shard.site.location, "the shard spec is made here")]
        yield fault(
            op,
            failure[0],
            at=at,
            related=related,
            tensors=[tensor],
            values=memory.shard.shape,
            severity=failure[1],
        )


def _failure(tensor: Tensor, memory: Memory, setup: Setup) -> tuple[str, Severity] | None:
    assert memory.shard
    problem = _problem(tensor, memory.strategy, memory.shard)
    outside = (
        tensor.place.name == DEVICE
        and memory.buffer == "L1"
        and off_chip(grid_of(memory.shard.cores), setup)
    )
    return first_failure([(problem, problem or ""), (outside, outside or "", "0.81.1")], setup)


def _problem(tensor: Tensor, strategy: str | None, shard: Shard) -> str | None:
    each, sizes, tiled = as_ints(shard.shape), as_ints(tensor.shape), tensor.layout.name == TILE
    if not each or min(each) < 1 or tensor.layout.name is None:
        return None
    if tiled and any(size % TILE_SIZE for size in each):
        return f"a shard of {by(each)} is not whole 32 x 32 tiles"
    if not sizes or len(sizes) < 2:
        return None
    rows, width = map(padded, sizes[-2:]) if tiled else sizes[-2:]
    height = math.prod(sizes[:-2]) * rows
    down, across = -(-height // each[0]), -(-width // each[1])
    fit = f"a shard of {by(each)} does not fit a tensor of {by((height, width))}{per_chip(tensor)}"
    # A row-major tensor is padded to the shard's width.
    if strategy == "HEIGHT" and (across > 1 or (tiled and each[1] != width)):
        return f"{fit}: it must be as wide"
    if strategy == "WIDTH" and (down > 1 or (tiled and each[0] != height)):
        return f"{fit}: it must be as high"
    grid = as_ints((shard.cores.y, shard.cores.x)) if shard.cores else None
    if (cores := shard.cores and as_int(shard.cores.count)) and down * across > cores:
        return f"{fit}: that makes {down * across} shards for {counted(cores, 'core')}"
    if (
        grid
        and strategy == "BLOCK"
        and shard.by_columns is False
        and (down > grid[0] or across > grid[1])
    ):
        return f"{fit}: that makes {by((down, across))} shards for {by(grid)} cores"
    return None
