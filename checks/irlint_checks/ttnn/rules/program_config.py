"""A program configuration does not fit itself, the operands or the chip.

## What it finds
All sizes are in tiles, of the shapes that each chip holds.

- Matrix products with a 2-D multicast, 1-D multicast or reuse configuration: blocks that do not
  divide; a subblock above 8 tiles, or 4 with float32 accumulation; more blocks than the grid has
  cores; a sharded operand or result that is not sharded as the configuration says; `fuse_batch`
  with a batch of weights; more rows for a core than there are; and a `core_grid` as well.
- DRAM-sharded products: an input that is not one row of tiles, width-sharded in row-major order;
  weights that are not width-sharded; an interleaved result; and blocks that do not divide.
- Attention: chunks that are not whole tiles. In decode also a `k_chunk_size` that is no power of 2
  or does not divide the cache, and fewer cores than the batch.
- Sharded norms: an interleaved input, or blocks that are not the input's shards.
- A grid that no chip of the target has: above 8 x 10 on Wormhole, or 14 x 10 on Blackhole.

## What the toolchain says
```text
RuntimeError: Kt (8) must be divisible by in0_block_w (3)
RuntimeError: Number of blocks exceeds number of cores: 8 blocks > 4 cores
RuntimeError: User provided k_chunk_size must be power of 2, got: 96
```

## Example
```python
config = ttnn.SDPAProgramConfig(
    compute_with_storage_grid_size=(8, 8), q_chunk_size=48, k_chunk_size=64
)
ttnn.transformer.scaled_dot_product_attention(q, k, v, program_config=config)
```

## Fix
Work the configuration out from the per-chip shapes, or leave it out and let ttnn choose.
"""

from __future__ import annotations

import math
from collections.abc import Iterator

from irlint_checks.core.finding import Related
from irlint_checks.core.rule import Fault, Setup, rule
from irlint_checks.core.wording import by
from irlint_checks.evaluator.values import as_ints
from irlint_checks.tensors.shapes import differ
from irlint_checks.ttnn.blocking import product_conditions
from irlint_checks.ttnn.explain import fault
from irlint_checks.ttnn.facts import Matmul, Operation
from irlint_checks.ttnn.operators.attention import DECODE, PAGED_DECODE, PREFILL
from irlint_checks.ttnn.operators.configs import CHUNKED, SHARDED_NORM, grid_of
from irlint_checks.ttnn.operators.results import interleaved
from irlint_checks.ttnn.support import Condition, first_failure
from irlint_checks.ttnn.values.constants import TILE_SIZE, padded
from irlint_checks.ttnn.values.memory import Cores, off_chip
from irlint_checks.ttnn.values.options import options_of


@rule("ttnn/program-config", Operation)
def check(op: Operation, setup: Setup) -> Iterator[Fault]:
    config = options_of(op, "program_config")
    if config and (failure := first_failure(_conditions(op, config, setup), setup)):
        yield fault(
            op,
            failure[0],
            at=op.where("program_config"),
            related=[Related(config.site.location, "the configuration is made here")],
            tensors=[operand.tensor for operand in op.operands],
            severity=failure[1],
        )


def _conditions(op: Operation, config: Operation, setup: Setup) -> Iterator[Condition]:
    grid = grid_of(given := config.get("compute_with_storage_grid_size"))
    if any(map(config.get, ("sub_core_grids", "allowed_worker_cores"))):
        grid = None
    own = isinstance(given, Cores) and given.most
    outside = None if own else off_chip(grid, setup)
    if isinstance(op, Matmul) and config.flag("gather_in0") is False:
        yield from product_conditions(op, config, grid)
        yield outside, outside or "", "0.72.0"
    elif op.name == PREFILL and config.name == CHUNKED:
        for name in ("q_chunk_size", "k_chunk_size"):
            size = config.number(name)
            yield size == 0 or (size or 0) % TILE_SIZE, f"a `{name}` of {size} is not whole tiles"
        yield outside, outside or "", "0.76.0"
    elif op.name in (DECODE, PAGED_DECODE) and config.name == CHUNKED:
        yield from _decode(op, config, grid)
        # Only the number of cores counts here.
        yield outside and math.prod(grid or ()) > 80, outside or ""
    elif op.name in ("layer_norm", "rms_norm") and config.name == SHARDED_NORM:
        yield from _norm(op, config, grid)


def _decode(op: Operation, config: Operation, grid: tuple[int, ...] | None) -> Iterator[Condition]:
    queries, keys = (op.tensor(f"input_tensor_{name}").sizes or () for name in "qk")
    if size := config.number("k_chunk_size"):
        wrong = size & (size - 1) or size % TILE_SIZE
        yield wrong, f"a `k_chunk_size` of {size} is not a power of 2 from 32 up"
        if op.name == DECODE and len(keys) == 4 and keys[2]:
            yield (
                padded(keys[2]) % size,
                f"a `k_chunk_size` of {size} does not divide {keys[2]} keys",
            )
    if grid and len(queries) == 4 and queries[1] and not op.get("share_cache"):
        yield (
            math.prod(grid) < queries[1],
            f"{by(grid)} cores are too few for a batch of {queries[1]}",
        )


def _norm(op: Operation, config: Operation, grid: tuple[int, ...] | None) -> Iterator[Condition]:
    memory = op.tensor("input_tensor").memory
    yield (
        interleaved(memory),
        "the configuration is for a sharded input, but this one is interleaved",
    )
    width, part = config.number("block_w"), config.number("subblock_w")
    if width and part is not None:
        yield not part or width % part, f"a `subblock_w` of {part} does not divide {width}"
    if not (memory and memory.shard and memory.strategy in ("WIDTH", "BLOCK")):
        return
    for name, size in zip(("block_h", "block_w"), as_ints(memory.shard.shape) or (), strict=False):
        tiles, given = size // TILE_SIZE, config.number(name)
        yield (
            differ(given, tiles),
            f"`{name}` is {given}, but the input's shards have {tiles} tiles",
        )
    if grid and (used := grid_of(memory.shard.cores)):
        beyond = used[0] > grid[0] or used[1] > grid[1]
        yield beyond, f"the input lies on {by(used)} cores, but the grid is {by(grid)}"
