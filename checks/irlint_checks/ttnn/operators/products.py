"""Matrix products."""

from __future__ import annotations

from dataclasses import replace
from typing import NamedTuple

from irlint_checks.evaluator.values import UNKNOWN, Const, Value, as_int
from irlint_checks.tensors.shapes import (
    Shape,
    clash,
    contracted,
    differ,
    matmul,
    sizes_of,
    volume,
)
from irlint_checks.ttnn.facts import Matmul, Operation
from irlint_checks.ttnn.operators.configs import BATCHED, IN_BANKS, MULTICAST_1D, MULTICAST_2D
from irlint_checks.ttnn.operators.registry import handles
from irlint_checks.ttnn.operators.results import (
    joint_spread,
    result,
)
from irlint_checks.ttnn.values.constants import TILE_SIZE, padded
from irlint_checks.ttnn.values.memory import DRAM, SHARDED, Cores, Memory, Shard
from irlint_checks.ttnn.values.options import options_of
from irlint_checks.ttnn.values.spread import Spread, combined

PRODUCTS = (MULTICAST_2D, MULTICAST_1D, BATCHED, IN_BANKS)
_SIDES = {"a": ("input_tensor_a", "input_tensor"), "b": ("input_tensor_b", "weight_tensor")}


class Tiles(NamedTuple):
    """The sides of a product. The rows include the batch where that is fused."""

    rows: int | None
    inner: int | None
    columns: int | None


def factors(op: Matmul) -> tuple[Shape | None, Shape | None]:
    """The shapes of the two operands as they are multiplied."""
    shapes = []
    for side in "ab":
        shape, transposed = op.tensor(*_SIDES[side]).shape, op.flag(f"transpose_{side}")
        if shape and len(shape) > 1 and transposed:
            shape = (*shape[:-2], shape[-1], shape[-2])
        shapes.append(shape if shape and transposed is not None else None)
    return shapes[0], shapes[1]


def product_shape(op: Matmul) -> Shape | None:
    """Before any bias."""
    left, right = factors(op)
    if left is None or right is None or min(len(left), len(right)) < 2:
        return None
    if differ(*map(as_int, contracted(left, right))):
        return None
    if clash(sizes_of(left[:-2]) or (), sizes_of(right[:-2]) or ()) is not None:
        return None
    return matmul(left, right)


@handles(Matmul, "matmul", "linear", "experimental.minimal_matmul")
def _matmul(op: Matmul) -> Value:
    shape, first = product_shape(op), op.tensor(*_SIDES["a"])
    if op.get("bias"):
        # A bias of a higher rank adds dims on some releases only.
        bias = op.tensor("bias").sizes
        fits = shape and bias is not None and len(bias) <= len(shape) and set(bias[:-1]) <= {1}
        shape = shape if fits else None
    made = result(op, shape, spread=_product_spread(op), first=first)
    if op.name not in ("matmul", "linear"):
        return made
    memory = made.memory if op.get("memory_config") else DRAM if made.memory else None
    return replace(made, memory=_sharded(op, memory) if memory and memory.strategy else memory)


def _sharded(op: Matmul, memory: Memory) -> Memory:
    """Each core keeps the block that it computes, whatever shard spec the call gives."""
    config = options_of(op, "program_config")
    # Blocks on one row or column of cores become a width or height sharding on some releases.
    vague = SHARDED if memory.strategy == "BLOCK" else memory
    if not config or config.name == BATCHED or strategy_of(config) != memory.strategy:
        return vague
    height, width = config.number("per_core_M"), config.number("per_core_N")
    rows, _, columns = tiles_of(op, is_fused(config))
    plain = config.flag("gather_in0") is False and not op.get("output_tile")
    if not (plain and height and width and rows and columns) or min(height, width) < 1:
        return vague
    down, across = -(-rows // height), -(-columns // width)
    if memory.strategy == "BLOCK" and 1 in (down, across):
        return vague
    shape = tuple(
        volume((config.get(f"per_core_{side}") or UNKNOWN, Const(TILE_SIZE))) for side in "MN"
    )
    cores = Cores("CoreRangeSet", UNKNOWN, UNKNOWN, Const(down * across))
    shard = Shard(shape, cores, config.flag("transpose_mcast"), config.site)
    return Memory(memory.buffer, memory.strategy, shard, guessed=op.guessed)


def _product_spread(op: Matmul) -> Spread:
    """Splitting both operands along the inner dim leaves partial sums."""
    shards = joint_spread(op).shards
    sides = []
    for side, inner in (("a", -1), ("b", -2)):
        tensor, transposed = op.tensor(*_SIDES[side]), op.flag(f"transpose_{side}")
        if tensor.spread.splits is None or transposed is None or (tensor.rank or 0) < 2:
            return Spread(shards)
        swap = {-1: -2, -2: -1} if transposed else {}
        dims = ((split, swap.get(split.dim or 0, split.dim)) for split in tensor.spread.splits)
        splits = tuple(split._replace(dim=None if dim == inner else dim) for split, dim in dims)
        sides.append(Spread(tensor.spread.shards, splits))
    return Spread(shards, combined(sides).splits)


def tiles_of(op: Matmul, fused: bool | None) -> Tiles:
    left, right = factors(op)
    if not left or not right or min(len(left), len(right)) < 2:
        return Tiles(None, None, None)
    sides = (as_int(each) for each in (left[-2], left[-1], right[-1]))
    rows, inner, columns = (size and padded(size) // TILE_SIZE for size in sides)
    batch = None if fused is None else as_int(volume(left[:-2])) if fused else 1
    return Tiles(rows and batch and rows * batch, inner, columns)


def is_fused(config: Operation) -> bool | None:
    """Whether a configuration takes the batch for further rows."""
    return config.flag("fuse_batch", config.name in (MULTICAST_2D, IN_BANKS))


def strategy_of(config: Operation) -> str | None:
    """How a configuration shards its result."""
    if config.name == MULTICAST_2D:
        return "BLOCK"
    if config.name == IN_BANKS:
        return "WIDTH"
    return {True: "WIDTH", False: "HEIGHT", None: None}[config.flag("mcast_in0")]
