"""Operations that give the same elements another shape, often without copying them."""

from __future__ import annotations

import math
from dataclasses import replace

from irlint_checks.evaluator.values import Value, as_int, as_ints
from irlint_checks.tensors.shapes import (
    ONE,
    Shape,
    Sizes,
    differ,
    fills,
    inserted,
    reshaped,
    sizes_of,
)
from irlint_checks.ttnn.facts import Operation, Reshape
from irlint_checks.ttnn.operators.registry import handles
from irlint_checks.ttnn.operators.results import alias, interleaved, maybe_alias, memory_of
from irlint_checks.ttnn.values.buffers import Buffer
from irlint_checks.ttnn.values.constants import ROW_MAJOR, TILE, TILE_SIZE, padded
from irlint_checks.ttnn.values.memory import Memory
from irlint_checks.ttnn.values.shapes import in_tiles, shape_of
from irlint_checks.ttnn.values.spread import Spread
from irlint_checks.ttnn.values.tensor import DEVICE, Tensor


def asked_shape(op: Reshape) -> Shape | None:
    """With any -1 still in it."""
    return shape_of(op.call.get(1, "shape", "logical_shape"))


def may_change_volume(op: Reshape) -> bool:
    """Given a padded shape as well, a reshape that needs no copy only relabels the memory."""
    given, tensor = op.call.get(2, "padded_shape"), op.tensor()
    if given is None:
        return False
    old, new = tensor.shape and sizes_of(in_tiles(tensor.shape)), sizes_of(shape_of(given))
    return not (old and new and tensor.layout.name == TILE and view_obstacle(old, new, TILE))


def new_shape(op: Reshape) -> Shape | None:
    """None if it is unknown, or if the elements do not fit."""
    asked, old = asked_shape(op), op.tensor().shape
    if asked is None:
        return None
    misfits = -1 not in map(as_int, asked) and fills(old, asked) is False
    return None if misfits and not may_change_volume(op) else reshaped(old, asked)


def view_obstacle(old: Sizes, new: Sizes, layout: str | None) -> int | None:
    """The dim, -1 or -2, whose change is known to need a copy."""
    (old_height, old_width), (height, width) = (1, 1, *old)[-2:], (1, 1, *new)[-2:]
    if differ(old_width, width):
        return -1
    ragged = any(size and size % TILE_SIZE for size in (old_height, height))
    return -2 if layout == TILE and differ(old_height, height) and ragged else None


@handles(Reshape, "reshape", "Tensor.reshape", "view")
def _reshape(op: Reshape) -> Value:
    return _reshaped(op, new_shape(op))


@handles(Operation, "unsqueeze")
def _unsqueeze(op: Operation) -> Value:
    tensor = op.tensor()
    axis = op.axis(op.call.get(1, "dim"), "dim", tensor.sizes, more=1)
    if tensor.shape is None or axis is None:
        return _reshaped(op, None)
    return _reshaped(op, inserted(tensor.shape, axis))


@handles(Operation, "unsqueeze_to_4D")
def _to_rank_4(op: Operation) -> Value:
    shape = op.tensor().shape
    return _reshaped(op, None if shape is None or len(shape) > 4 else (*(ONE,) * 4, *shape)[-4:])


@handles(Operation, "squeeze")
def _squeeze(op: Operation) -> Value:
    tensor = op.tensor()
    if not op.call.get(1, "dim") and tensor.shape and as_ints(tensor.shape):
        return _reshaped(op, tuple(size for size in tensor.shape if as_int(size) != 1) or None)
    axis = op.axis(op.call.get(1, "dim"), "dim", tensor.sizes or None)
    size = None if tensor.sizes is None or axis is None else tensor.sizes[axis]
    if tensor.shape is None or axis is None or size is None:
        return _reshaped(op, None)
    return _reshaped(op, tensor.shape[:axis] + tensor.shape[axis + (size == 1) :])


def _reshaped(op: Operation, shape: Shape | None) -> Tensor:
    tensor = op.tensor()
    old, new = as_ints(tensor.shape), as_ints(shape)
    kept = interleaved(tensor.memory)
    # A call that changes no size ignores its memory configuration.
    memory = memory_of(op, kept)
    known = memory is kept or (old is not None and new is not None and old != new)
    made = replace(
        maybe_alias(op, tensor, shape),
        spread=_spread(tensor, sizes_of(shape)),
        memory=memory if known and not (memory and memory.shard) else None,
    )
    if old is None or new is None or tensor.place.name != DEVICE or op.name == "Tensor.reshape":
        return made
    if not kept and not op.get("memory_config"):
        return replace(made, memory=_resharded(tensor, old, new))
    if not kept or made.memory is not kept or not (old and new and all(old)):
        return made
    if old == new:
        return alias(op, tensor)
    if tensor.layout.name in (TILE, ROW_MAJOR) and not view_obstacle(old, new, tensor.layout.name):
        return replace(made, buffer=Buffer(source=tensor.buffer))
    return made


def _resharded(tensor: Tensor, old: tuple[int, ...], new: tuple[int, ...]) -> Memory | None:
    """Where the rows of a sharded tensor in tiles are only grouped in another way."""
    memory = tensor.memory
    if not memory or tensor.layout.name != TILE or min(len(old), len(new)) < 2:
        return None
    if old[-1] != new[-1] or math.prod(old) != math.prod(new):
        return None
    if not view_obstacle(old, new, TILE):
        return memory
    if memory.strategy != "HEIGHT":
        return None
    if math.prod(new[:-2]) * padded(new[-2]) > TILE_SIZE:
        return Memory(memory.buffer, "HEIGHT")
    moved = padded(new[-1]) > TILE_SIZE and math.prod(old[:-2]) > 1
    return Memory(memory.buffer, "WIDTH") if moved else None


def _spread(tensor: Tensor, new: Sizes | None) -> Spread:
    """A split dim is followed if everything before it, or after it, stays as it is."""
    old = tensor.sizes or ()

    def place(dim: int) -> int | None:
        if new is None or None in old or None in new:
            return None
        if old[dim:] == new[dim:]:
            return dim
        leading = len(old) + dim + 1
        return leading - 1 - len(new) if old[:leading] == new[:leading] else None

    return tensor.spread.moved(place)
