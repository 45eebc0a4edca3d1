"""How a program configuration divides a matrix product among cores, and where that fails."""

from __future__ import annotations

import math
from collections.abc import Iterator

from irlint_checks.core.wording import by
from irlint_checks.evaluator.values import as_int, as_ints
from irlint_checks.tensors.shapes import differ, volume
from irlint_checks.ttnn.facts import Matmul, Operation
from irlint_checks.ttnn.operators.configs import BATCHED, IN_BANKS, MULTICAST_1D
from irlint_checks.ttnn.operators.products import (
    PRODUCTS,
    Tiles,
    factors,
    is_fused,
    strategy_of,
    tiles_of,
)
from irlint_checks.ttnn.operators.results import interleaved, memory_of
from irlint_checks.ttnn.support import Condition, refusing
from irlint_checks.ttnn.values.constants import TILE_SIZE, member_name
from irlint_checks.ttnn.values.memory import ANY, DRAM, Cores, Memory
from irlint_checks.ttnn.values.options import options_of

_POSITIVE = ("in0_block_w", "out_subblock_h", "out_subblock_w", "per_core_M", "per_core_N")


def product_conditions(
    op: Matmul, config: Operation, grid: tuple[int, ...] | None
) -> Iterator[Condition]:
    if config.name not in PRODUCTS or op.get("output_tile"):
        return
    yield isinstance(op.get("core_grid"), Cores), "a `core_grid` cannot be given as well"
    for name in _POSITIVE:
        yield (
            (config.number(name) or 0) < 0 or config.number(name) == 0,
            f"`{name}` is {config.number(name)}",
        )
    yield from _blocks(op, config)
    fused = is_fused(config)
    tiles, step = tiles_of(op, fused), config.number("in0_block_w")
    if tiles.inner and step:
        yield (
            tiles.inner % step,
            f"an `in0_block_w` of {step} does not divide {tiles.inner} inner tiles",
        )
    if config.name == BATCHED:
        yield from _batched(config, tiles)
        return
    if config.name == IN_BANKS:
        yield from _in_banks(op, config, tiles)
        return
    weights = factors(op)[1]
    batch = as_int(volume(weights[:-2])) if weights else None
    yield fused and differ(batch, 1), f"`fuse_batch` needs one matrix of weights, not {batch}"
    yield from _cores(config, tiles, grid)
    yield from _sharded_input(op, config, tiles, fused)
    yield from _sharded_result(op, config, tiles)


def _blocks(op: Matmul, config: Operation) -> Iterator[Condition]:
    for side, per_core in (("h", "per_core_M"), ("w", "per_core_N")):
        block = f"out_block_{side}" if config.get(f"out_block_{side}") else per_core
        for part, whole in ((f"out_subblock_{side}", block), (block, per_core)):
            if (size := config.number(part)) and (total := config.number(whole)):
                yield total % size, f"an `{part}` of {size} does not divide a `{whole}` of {total}"
    height, width = (config.number(f"out_subblock_{side}") or 0 for side in "hw")
    kernel = options_of(op, "compute_kernel_config")
    if kernel:
        halved, synced = kernel.flag("fp32_dest_acc_en"), kernel.flag("dst_full_sync_en")
    elif op.get("compute_kernel_config"):
        halved, synced = None, None
    else:
        halved, synced = member_name(op.get("dtype"), "DataType") == "FLOAT32", False
    room = 4 if halved else 8
    text = f"a subblock of {height} x {width} is more than the {room} tiles that fit the registers"
    yield height * width > (room if synced is False else 2 * room), text
    yield height * width > room, text, "0.81.1"


def _batched(config: Operation, tiles: Tiles) -> Iterator[Condition]:
    height, width = config.number("per_core_M"), config.number("per_core_N")
    yield differ(width, tiles.columns), f"`per_core_N` is {width}, not all {tiles.columns} tiles"
    if height and tiles.rows:
        uneven = max(height, tiles.rows) % min(height, tiles.rows)
        yield uneven, f"a `per_core_M` of {height} does not fit {tiles.rows} rows of tiles"


def _in_banks(op: Matmul, config: Operation, tiles: Tiles) -> Iterator[Condition]:
    left, right = (op.tensor(f"input_tensor_{side}").memory for side in "ab")
    yield (
        left and left.strategy not in ("WIDTH", ANY),
        "a DRAM-sharded product needs a width-sharded input",
        refusing("weights in banks, with another input"),
    )
    yield (
        right and not right.strategy,
        "a DRAM-sharded product needs width-sharded weights, but these are interleaved",
        refusing("weights that are not in banks"),
    )
    yield (
        interleaved(memory_of(op, DRAM)),
        "a DRAM-sharded product needs a sharded `memory_config` for its result",
        refusing("weights in banks, with an interleaved result"),
    )
    yield (
        differ(tiles.rows, 1),
        f"a DRAM-sharded product takes one row of tiles, not {tiles.rows}",
        refusing("weights in banks, with several rows of tiles"),
    )
    height = config.number("per_core_M")
    yield differ(height, tiles.rows), f"`per_core_M` is {height}, not all {tiles.rows} tiles"
    yield (
        left and left.shard and left.shard.by_columns,
        "a DRAM-sharded product needs its input's shards in `ROW_MAJOR` order",
        refusing("weights in banks, with an input by columns"),
    )


def _cores(config: Operation, tiles: Tiles, grid: tuple[int, ...] | None) -> Iterator[Condition]:
    height, width = config.number("per_core_M"), config.number("per_core_N")
    if not (height and width and tiles.rows and tiles.columns):
        return
    down, across = -(-tiles.rows // height), -(-tiles.columns // width)
    blocks = (
        f"{tiles.rows} x {tiles.columns} tiles make {down} x {across} blocks of {height} x {width}"
    )
    if config.name == MULTICAST_1D:
        wide = config.flag("mcast_in0")
        yield (
            grid and down * across > math.prod(grid),
            f"{blocks}, for {math.prod(grid or ())} cores",
        )
        yield wide and down > 1, f"{blocks}, but `mcast_in0` needs one row of them", "0.72.0"
        yield wide is False and across > 1, f"{blocks}, but one column needs `mcast_in0`", "0.81.1"
        return
    yield (
        height > tiles.rows,
        f"`per_core_M` is {height}, but there are only {tiles.rows} rows of tiles",
        refusing("more rows for a core than there are"),
    )
    if grid and (turned := config.flag("transpose_mcast")) is not None:
        room = grid if turned else grid[::-1]
        yield down > room[0] or across > room[1], f"{blocks}, but the grid holds {by(room)}"


def _sharded_input(
    op: Matmul, config: Operation, tiles: Tiles, fused: bool | None
) -> Iterator[Condition]:
    memory, wanted = op.tensor("input_tensor_a").memory, strategy_of(config)
    if not (memory and memory.strategy and wanted) or op.flag("transpose_a") is not False:
        return
    yield fused is False, "a sharded input needs `fuse_batch`"
    fits = memory.strategy in (wanted, ANY) or (wanted, memory.strategy) == ("BLOCK", "HEIGHT")
    yield not fits, f"the input is {memory.strategy.lower()}-sharded, not {wanted.lower()}-sharded"
    height, step = config.number("per_core_M"), config.number("in0_block_w")
    if memory.shard and (shard := as_ints(memory.shard.shape)):
        rows, columns = (size // TILE_SIZE for size in shard)
        yield differ(height, rows), f"`per_core_M` is {height}, but the input's shards have {rows}"
        yield (
            step and columns % step,
            f"an `in0_block_w` of {step} does not divide a shard's width, {columns} in tiles",
        )
        turned = config.flag("transpose_mcast")
        wrong = None not in (turned, memory.shard.by_columns) and turned != memory.shard.by_columns
        yield wrong, "`transpose_mcast` must be set just if the input's shards are `COL_MAJOR`"


def _sharded_result(op: Matmul, config: Operation, tiles: Tiles) -> Iterator[Condition]:
    memory, wanted = op.get("memory_config"), strategy_of(config)
    if not (isinstance(memory, Memory) and memory.strategy and wanted):
        return
    # A block sharding on one row or column of cores passes for the other two.
    fits = memory.strategy == wanted or (memory.strategy == "BLOCK" and not memory.specless)
    yield (
        not fits,
        f"the result will be {wanted.lower()}-sharded, not {memory.strategy.lower()}-sharded",
    )
    height, width = config.number("per_core_M"), config.number("per_core_N")
    if wanted == "WIDTH":
        yield differ(height, tiles.rows), f"`per_core_M` is {height}, not all {tiles.rows} tiles"
    elif wanted == "HEIGHT":
        yield (
            differ(width, tiles.columns),
            f"`per_core_N` is {width}, not all {tiles.columns} tiles",
        )
    partial = differ(config.number("out_subblock_w"), width)
    tall = differ(config.number("out_subblock_h"), 1)
    yield partial and tall, "a sharded result needs subblocks 1 high, or as wide as `per_core_N`"
