"""The bytes that tensors take."""

from __future__ import annotations

import math

from irlint_checks.evaluator.values import as_ints
from irlint_checks.ttnn.values.constants import TILE, TILE_SIZE, padded
from irlint_checks.ttnn.values.tensor import Tensor

_TILE_BYTES = {
    "BFLOAT4_B": 576, "BFLOAT8_B": 1088, "UINT8": 1024, "BFLOAT16": 2048, "UINT16": 2048,
    "FLOAT32": 4096, "INT32": 4096, "UINT32": 4096,
}  # fmt: skip
_ALIGNMENT = 16
_AREA = TILE_SIZE**2


def tile_bytes(dtype: str | None) -> int:
    """For an unknown dtype, the least of any."""
    return _TILE_BYTES.get(dtype or "", min(_TILE_BYTES.values()))


def buffer_of(tensor: Tensor) -> str | None:
    """`L1` or `DRAM`."""
    return tensor.memory.buffer if tensor.memory else None


def bytes_per_bank(tensor: Tensor, banks: int = 1) -> int:
    """In L1 each core is a bank, and all of them reserve the space, even for a shard on one."""
    sizes, tile = as_ints(tensor.shape), tile_bytes(tensor.dtype.name)
    if not sizes or min(sizes) < 1:
        return 0
    shard = tensor.memory.shard if tensor.memory and banks > 1 else None
    if shard and (each := as_ints(shard.shape)):
        return math.prod(each) * tile // _AREA
    if tensor.layout.name == TILE:
        sides = map(padded, (1, *sizes)[-2:])
        pages, page = math.prod((*sizes[:-2], *sides)) // _AREA, tile
    elif tensor.layout.name and tensor.memory and not tensor.memory.strategy:
        pages, page = (
            math.prod(sizes[:-1]),
            -(-sizes[-1] * tile // _AREA // _ALIGNMENT) * _ALIGNMENT,
        )
    else:
        return math.prod(sizes) * tile // _AREA // banks
    return -(-pages // banks) * page
