"""The circular buffers in which each core works, for the configurations that decide their size.

Source: the sizes that ttnn 0.81.1 reports on the mock cluster, as `benchmarks/ttnn_memory.py`
compares them. Small buffers, and those that only some calls have, are left out.
"""

from __future__ import annotations

from collections.abc import Mapping
from typing import NamedTuple

from irlint_checks.ttnn.budget.sizes import tile_bytes
from irlint_checks.ttnn.facts import Matmul, Operation, Window
from irlint_checks.ttnn.operators.attention import DECODE, PAGED_DECODE, PREFILL
from irlint_checks.ttnn.operators.configs import BATCHED, CHUNKED, MULTICAST_1D, MULTICAST_2D
from irlint_checks.ttnn.operators.layers import pair, slides
from irlint_checks.ttnn.operators.products import is_fused, tiles_of
from irlint_checks.ttnn.operators.results import interleaved
from irlint_checks.ttnn.values.constants import BLOCK_FLOATS, TILE_SIZE, member_name, padded
from irlint_checks.ttnn.values.options import option, options_of

_HALF, _FULL = tile_bytes("BFLOAT16"), tile_bytes("FLOAT32")


class Buffers(NamedTuple):
    parts: Mapping[str, int]
    """The bytes, by what they hold."""
    config: Operation
    steps: tuple[str, ...] = ()
    """The options that can be halved to make them smaller."""


def circular_buffers(op: Operation) -> Buffers | None:
    config = options_of(op, "conv_config" if isinstance(op, Window) else "program_config")
    if config is None:
        return None
    if isinstance(op, Matmul) and config.name in (MULTICAST_2D, MULTICAST_1D, BATCHED):
        return Buffers(_product(op, config), config, ("in0_block_w",))
    if config.name == CHUNKED and op.name == PREFILL:
        return Buffers(_attention(op, config), config, ("k_chunk_size", "q_chunk_size"))
    if config.name == CHUNKED and op.name in (DECODE, PAGED_DECODE):
        return Buffers(_attention(op, config), config, ("k_chunk_size",))
    if isinstance(op, Window) and op.name == "conv2d":
        return Buffers(_convolution(op, config), config)
    return None


def _product(op: Matmul, config: Operation) -> dict[str, int]:
    """A sharded operand or result may be worked on where it lies."""
    height = config.number("out_block_h", "per_core_M") or 0
    width = config.number("out_block_w", "per_core_N") or 0
    step, tiles = config.number("in0_block_w") or 0, tiles_of(op, is_fused(config))
    if (
        min(height, width, step) < 1
        or op.get("output_tile")
        or config.flag("gather_in0") is not False
    ):
        return {}
    left, right = (op.tensor(f"input_tensor_{side}") for side in "ab")
    passes = (tiles.inner or 0) // step
    depth = step * (2 if passes > 1 else 1)
    rows = min(height, tiles.rows or 1) if config.name == BATCHED else height
    parts = {
        "inputs": rows * depth * tile_bytes(left.dtype.name) * bool(interleaved(left.memory)),
        "weights": width * depth * tile_bytes(right.dtype.name) * bool(interleaved(right.memory)),
    }
    if interleaved(op.made.memory):
        result = op.made.dtype.name
        parts["results"] = height * width * tile_bytes(result)
        if _asks(op, "fp32_dest_acc_en") and result not in (None, "FLOAT32"):
            parts["sums"] = height * width * _FULL
        elif result in BLOCK_FLOATS and passes > 1 and _asks(op, "packer_l1_acc", default=True):
            parts["sums"] = height * width * _HALF
    return parts


def _attention(op: Operation, config: Operation) -> dict[str, int]:
    query, key, value = (op.tensor(f"input_tensor_{name}") for name in "qkv")
    rows = _tiles(config.number("q_chunk_size")) if op.name == PREFILL else 1
    keys, size = _tiles(config.number("k_chunk_size")), _tiles((query.sizes or [None])[-1])
    if not (rows and keys and size):
        return {}
    scores = _FULL if op.name == PREFILL and _asks(op, "fp32_dest_acc_en") else _HALF
    copies, more = 1, 0
    if op.name == PREFILL:
        # Causal attention gives each core its chunks of queries in pairs.
        chunks = -(-_tiles((None, None, *(query.sizes or ()))[-2]) // rows)
        copies = 2 if op.flag("is_causal", True) and chunks and not chunks % 2 else 1
        more = min(rows, 4) * size + 3
    mask = op.tensor("attn_mask")
    is_masked = op.name == PREFILL and mask.place.name is not None
    return {
        "masks": 2 * rows * keys * tile_bytes(mask.dtype.name) * is_masked,
        "keys and values": 2 * keys * size * sum(tile_bytes(t.dtype.name) for t in (key, value)),
        "scores": rows * keys * scores,
        "queries": copies * rows * size * tile_bytes(query.dtype.name),
        "results": (rows * (2 * size + 5) + more) * _HALF,
    }


def _convolution(op: Window, config: Operation) -> dict[str, int]:
    """With height sharding, each core holds one row of the kernel for all the channels."""
    layout = member_name(config.get("shard_layout"), "TensorMemoryLayout")
    kernel, memory = pair(op, "kernel_size"), op.tensor("input_tensor").memory
    inputs, outputs = op.number("in_channels"), op.number("out_channels")
    if layout != "HEIGHT_SHARDED" or not (kernel and inputs and outputs and slides(op)):
        return {}
    if kernel[0] == 1 or not (interleaved(memory) or op.tensor("input_tensor").device is None):
        return {}
    given = config.get("weights_dtype")
    dtype = member_name(given, "DataType") if given else op.tensor("weight_tensor").dtype.name
    depth, copies = (
        _tiles(inputs * kernel[1]),
        1 + bool(config.flag("enable_weights_double_buffer")),
    )
    return {
        "weights": copies * depth * _tiles(outputs) * tile_bytes(dtype),
        "inputs": 2 * depth * tile_bytes(op.tensor("input_tensor").dtype.name),
    }


def _asks(op: Operation, name: str, *, default: bool = False) -> bool:
    """Whether the compute kernel's configuration is known to have an option on."""
    if not op.get("compute_kernel_config"):
        return default
    given = option(op, "compute_kernel_config", name)
    return bool(given and given.truth())


def _tiles(size: int | None) -> int:
    return padded(max(size or 0, 0)) // TILE_SIZE
