"""Operations that reorder, repeat, join and cut tensors."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from irlint_checks.evaluator.values import UNKNOWN, Const, Value, as_int, as_ints
from irlint_checks.evaluator.values.containers import Slice, Tuple
from irlint_checks.tensors.shapes import (
    ONE,
    Shape,
    derived,
    differ,
    permuted,
    quotient,
    resized,
    sizes_of,
    swapped,
    total,
    volume,
)
from irlint_checks.ttnn.facts import Concat, Operation, Repeat, Slicing
from irlint_checks.ttnn.operators.registry import handles
from irlint_checks.ttnn.operators.results import joint_spread, result, unknown_result
from irlint_checks.ttnn.values.shapes import shape_of
from irlint_checks.ttnn.values.tensor import Tensor, Trait
from irlint_checks.ttnn.values.unpacking import Parts

_MAX_PARTS = 256
_ZERO = Const(0)


@handles(Operation, "permute")
def _permute(op: Operation) -> Value:
    tensor = op.tensor()
    order = shape_of(op.get("dims")) or ()
    fits = len(order) == tensor.rank
    return _reordered(op, [op.axis(dim, "dims", tensor.sizes) for dim in order] if fits else [])


@handles(Operation, "transpose")
def _transpose(op: Operation) -> Value:
    tensor = op.tensor()
    sizes = tensor.sizes if (tensor.rank or 0) > 1 else None
    first, second = (op.axis(op.get(name), name, sizes) for name in ("dim1", "dim2"))
    if first is None or second is None:
        return result(op, None)
    return _reordered(op, swapped(len(sizes or ()), first, second))


def _reordered(op: Operation, order: Sequence[int | None]) -> Tensor:
    tensor, rank = op.tensor(), len(order)
    if not (shape := permuted(tensor.shape or (), order)):
        return result(op, None)
    spread = tensor.spread.moved(lambda dim: order.index(dim + rank) - rank)
    return result(op, shape, spread=spread)


def repeat_counts(op: Repeat) -> Shape | None:
    """How often each dim is repeated. `expand` gives sizes, which it turns into counts."""
    given, shape = shape_of(op.call.get(1, "repeat_dims", "output_shape")), op.tensor().shape
    if op.name == "repeat" or given is None:
        return given
    if shape is None or len(shape) > len(given):
        return None
    pairs = zip(given, _widened(shape, len(given)), strict=True)
    return tuple(ONE if as_int(new) == -1 else quotient(new, old) for new, old in pairs)


@handles(Repeat, "repeat", "expand")
def _repeat(op: Repeat) -> Value:
    shape, counts = op.tensor().shape, repeat_counts(op)
    if shape is None or counts is None:
        return result(op, None)
    rank = max(len(shape), len(counts))
    pairs = zip(_widened(shape, rank), _widened(counts, rank), strict=True)
    return _resized(op, [volume(pair) for pair in pairs])


@handles(Operation, "repeat_interleave")
def _repeat_interleave(op: Operation) -> Value:
    tensor = op.tensor()
    if op.number("repeats") == 1:  # the dim is not looked at
        return result(op, tensor.shape, spread=tensor.spread.moved(lambda dim: dim))
    axis = op.axis(op.get("dim"), "dim", tensor.sizes)
    if tensor.shape is None or axis is None:
        return result(op, None)
    size = volume((tensor.shape[axis], op.get("repeats") or UNKNOWN))
    return result(op, resized(tensor.shape, axis, size), spread=tensor.spread.moved(lambda d: d))


@handles(Concat, "concat")
def _concat(op: Concat) -> Value:
    parts = [
        each if isinstance(each, Tensor) else Tensor() for each in shape_of(op.get("tensors")) or ()
    ]
    first = parts[0] if parts else Tensor()
    if len(parts) == 1:
        return result(op, first.shape, spread=first.spread, first=first)
    axis = op.axis(op.get("dim") or _ZERO, "dim", first.sizes or None)
    shape = None
    if first.shape and axis is not None and all(part.rank == first.rank for part in parts):
        lengths = [part.shape[axis] for part in parts if part.shape]
        shape = resized(first.shape, axis, total(lengths))
        columns = zip(
            *(resized(part.shape, axis, ONE) for part in parts if part.shape), strict=True
        )
        if any(differ(as_int(column[0]), as_int(size)) for column in columns for size in column):
            shape = None
    joined = None if axis is None else axis - (first.rank or 0)
    spread = joint_spread(op).moved(lambda dim: None if joined in (None, dim) else dim)
    made = result(op, shape, spread=spread, first=first)
    alike = len({(part.dtype.name, part.layout.name) for part in parts}) == 1
    return made if alike else replace(made, dtype=Trait(), layout=Trait())


@handles(Concat, "stack")
def _stack(op: Concat) -> Value:
    parts = [each.tensor for each in op.operands]
    whole = parts and len(parts) == len(shape_of(op.call.get(0, "input_tensors")) or ())
    if not whole or parts[0].shape is None or len({part.sizes for part in parts}) > 1:
        return unknown_result(op)
    shape, axis = parts[0].shape, op.axis(op.call.get(1, "dim"), "dim", parts[0].sizes, more=1)
    stacked = None if axis is None else (*shape[:axis], Const(len(parts)), *shape[axis:])
    return replace(result(op, stacked, first=parts[0]), memory=None)


@handles(Operation, "gather", "scatter")
def _by_index(op: Operation) -> Value:
    tensor = op.tensor("input")
    op.axis(op.get("dim"), "dim", tensor.sizes or None)
    shape = op.tensor("index").shape if op.name == "gather" else tensor.shape
    return result(op, shape if op.tensor("index").rank == tensor.rank else None, first=tensor)


@handles(Slicing, "slice")
def _slice(op: Slicing) -> Value:
    call = op.call
    starts = shape_of(call.get(1, "slice_start", "starts"))
    ends = shape_of(call.get(2, "slice_end", "ends"))
    given = call.get(3, "slice_step", "steps")
    if starts is None or ends is None or len(starts) != len(ends):
        return result(op, None)
    op.bounds = list(zip(starts, ends, strict=True))
    steps = shape_of(given) if given and not given.is_none() else (ONE,) * len(starts)
    return _resized(op, _sliced(op, steps))


@handles(Slicing, "Tensor.__getitem__")
def _subscript(op: Slicing) -> Value:
    tensor, index = op.tensor(), op.call.args[1]
    indices = list(index.values if isinstance(index, Tuple) else (index,))
    like_slice = replace(op, name="slice")
    shape = tensor.shape or ()
    whole = Slice(Const(None), Const(None), Const(None))
    dots = [i for i, each in enumerate(indices) if isinstance(each, Const) and each.value is ...]
    at = dots[0] if dots else len(indices)
    indices[at : at + 1] = [whole] * (len(shape) - len(indices) + len(dots))
    plain = all(isinstance(each, Slice) or as_int(each) is not None for each in indices)
    if not shape or not plain or len(indices) != len(shape):
        return result(like_slice, None)
    op.bounds = [_bounds(each, size) for each, size in zip(indices, shape, strict=True)]
    steps = [each.step if isinstance(each, Slice) else ONE for each in indices]
    sliced = _sliced(op, [ONE if step.is_none() else step for step in steps])
    kept = (
        size for size, each in zip(sliced or (), indices, strict=False) if isinstance(each, Slice)
    )
    return _resized(like_slice, sliced and list(kept))


def slice_range(start: Value, end: Value, size: int | None) -> tuple[int | None, int | None]:
    """The bounds counted from 0. Unlike torch, ttnn does not clip them."""
    first, last = (
        bound if bound is None or bound >= 0 else None if size is None else bound + size
        for bound in map(as_int, (start, end))
    )
    return first, last


def _bounds(index: Value, size: Value) -> tuple[Value, Value]:
    if isinstance(index, Slice):
        return _ZERO if index.start.is_none() else index.start, (
            size if index.stop.is_none() else index.stop
        )
    position = as_int(index) or 0
    return index, size if position == -1 else derived(position + 1, index)


def _sliced(op: Slicing, steps: Sequence[Value] | None) -> Shape | None:
    shape, bounds = op.tensor().shape, op.bounds or ()
    if shape is None or steps is None or not len(shape) == len(bounds) == len(steps):
        return None
    sizes: list[Value] = []
    for (start, end), step, size in zip(bounds, map(as_int, steps), shape, strict=True):
        first, last = slice_range(start, end, as_int(size))
        if first is None or last is None or not step or step < 0:
            sizes.append(UNKNOWN)
        else:
            inside = 0 <= first <= last <= (as_int(size) or last)
            sizes.append(derived(-((first - last) // step) if inside else None, start, end))
    return tuple(sizes)


@handles(Operation, "split", "chunk")
def _split(op: Operation) -> Value:
    tensor, given = op.tensor(), op.call.require(1, "split_size", "chunks")
    axis = op.axis(op.get("dim") or _ZERO, "dim", tensor.sizes or None)
    size = None if tensor.sizes is None or axis is None else tensor.sizes[axis]
    lengths, each = shape_of(given), as_int(given)
    if each and each > 0 and size:
        each = -(-size // each) if op.name == "chunk" else each
        starts = range(0, size, each)
        if starts[_MAX_PARTS:]:
            tensor.escape(op.site)
            return Parts(op.title, -(-size // each), op.guessed)
        lengths = tuple(derived(min(each, size - start), given) for start in starts)
    if tensor.shape is None or axis is None or lengths is None or len(lengths) > _MAX_PARTS:
        tensor.escape(op.site)
        return UNKNOWN
    parts = [_resized(op, resized(tensor.shape, axis, length)) for length in lengths]
    return Parts(op.title, parts, op.guessed)


@handles(Operation, "pad")
def _pad(op: Operation) -> Value:
    shape, padding = op.tensor().shape, shape_of(op.get("padding"))
    pairs = [as_ints(shape_of(pair)) for pair in padding or ()]
    if shape is None or not pairs or len(pairs) > len(shape):
        return result(op, None)
    sizes = []
    for size, pair in zip(shape, [(0, 0)] * (len(shape) - len(pairs)) + pairs, strict=True):
        before = as_int(size)
        sizes.append(derived(None if before is None or not pair else before + sum(pair), size))
    return _resized(op, sizes)


def _resized(op: Operation, shape: Sequence[Value] | None) -> Tensor:
    """The first operand with other sizes. A split dim is followed if its own size stays."""
    tensor = op.tensor()
    old, new = tensor.sizes or (), sizes_of(shape) or ()
    same = {-back for back in range(1, len(old) + 1) if old[-back:][:1] == new[-back:][:1]}
    spread = tensor.spread.moved(lambda dim: dim if dim in same and len(new) >= len(old) else None)
    return result(op, shape, spread=spread)


def _widened(shape: Shape, rank: int) -> Shape:
    return (ONE,) * (rank - len(shape)) + shape
