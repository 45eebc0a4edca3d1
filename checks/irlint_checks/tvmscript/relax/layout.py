"""Relax's operators that rearrange a tensor."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from functools import partial, reduce
from itertools import accumulate, pairwise, zip_longest

from irlint_checks.core.wording import counted
from irlint_checks.evaluator.limits import MAX_ITEMS
from irlint_checks.evaluator.site import Call, Site
from irlint_checks.evaluator.values import UNKNOWN, Const, Value, as_int, as_ints
from irlint_checks.evaluator.values.containers import List, Tuple
from irlint_checks.tensors.shapes import inserted, permuted, reshaped, resized
from irlint_checks.tvmscript.primfunc.buffers import shown
from irlint_checks.tvmscript.primfunc.expressions import Var
from irlint_checks.tvmscript.primfunc.ranges import Resolver
from irlint_checks.tvmscript.refusals import NOT_A_TENSOR, TENSOR_DTYPE, TENSOR_SHAPE
from irlint_checks.tvmscript.relax.arguments import (
    axes_of,
    common_dtype,
    data,
    is_number,
    need_rank,
    shape_argument,
    tensor,
    warn_unproven,
)
from irlint_checks.tvmscript.relax.types import (
    Fields,
    Shape,
    Tensor,
    combined,
    differ,
    same,
    size_of,
    written,
)


def _reshape(call: Call) -> Value:
    value, wanted = data(call), shape_argument(call, 1, "shape")
    if wanted is None:
        return Tensor(None, value.dtype)
    old = value.shape
    asked = [
        (old[i] if old and i < len(old) else UNKNOWN) if as_int(extent) == 0 else extent
        for i, extent in enumerate(wanted)
    ]
    if sum(as_int(extent) == -1 for extent in asked) > 1:
        raise TENSOR_SHAPE.error(call.site, "only one extent of a new shape can be -1")
    total = UNKNOWN if old is None else size_of(old)
    shape = reshaped(old, asked, _quotient)
    if old is not None and _never_equal(total, size_of(shape)):
        message = f"{written(old)} has {shown(total)} elements, which do not fill {written(wanted)}"
        raise TENSOR_SHAPE.error(call.site, message, *old, *wanted)
    return Tensor(shape, value.dtype)


def _quotient(whole: Shape, part: Shape) -> Value:
    """The extent that `part` lacks to have as many elements as `whole`."""
    sizes = [extent for extent in whole if as_int(extent) is None]
    for extent in (each for each in part if as_int(each) is None):
        if not isinstance(extent, Var) or extent not in sizes:
            return UNKNOWN
        sizes.remove(extent)
    total, rest = (size_of([e for e in each if as_int(e) is not None]) for each in (whole, part))
    is_symbolic = as_ints(whole) is None
    if is_symbolic and (as_int(total) or 1) % (as_int(rest) or 2):
        return UNKNOWN
    return size_of([*sizes, combined("//", total, rest)])


def _never_equal(left: Value, right: Value) -> bool:
    """As `n * 8` and 30 are."""
    resolve = Resolver()
    ours, theirs = resolve.linear(left), resolve.linear(right)
    if ours is None or theirs is None:
        return False
    gap = ours.plus(theirs, -1)
    if len(gap.factors) > 1 or any(symbol.op != "var" for symbol in gap.factors):
        return False
    stride = math.gcd(*gap.factors.values())
    return bool(gap.constant % stride if stride else gap.constant)


def _permute(call: Call) -> Value:
    value, given = data(call), call.get(1, "axes")
    if value.shape is None or given is None or given.is_none():
        return Tensor(value.shape and value.shape[::-1], value.dtype)
    count, rank = given.items(), len(value.shape)
    if count is not None and len(count) != rank:
        message = f"{counted(len(count), 'axis', 'axes')} cannot permute {written(value.shape)}"
        raise TENSOR_SHAPE.error(call.site, message)
    axes = axes_of(given, rank, call.site)
    return Tensor(permuted(value.shape, axes) if axes else None, value.dtype)


def _flatten(call: Call) -> Value:
    value = data(call)
    return Tensor([UNKNOWN if value.shape is None else size_of(value.shape)], value.dtype)


def _expand(call: Call) -> Value:
    value, given = data(call), call.require(1, "axis")
    added = len(given.items() or "?")
    axes = None if value.shape is None else axes_of(given, len(value.shape) + added, call.site)
    if value.shape is None or not axes:
        return Tensor(None, value.dtype)
    shape = list(value.shape)
    for axis in sorted(axes):
        shape.insert(axis, Const(1))
    return Tensor(shape, value.dtype)


def _squeeze(call: Call) -> Value:
    value, given = data(call), call.get(1, "axis")
    extents = as_ints(value.shape)
    axes = None
    if value.shape is not None and given and not given.is_none():
        axes = axes_of(given, len(value.shape), call.site)
    elif extents is not None:
        axes = [axis for axis, extent in enumerate(extents) if extent == 1]
    if value.shape is None or axes is None or as_ints(value.shape[a] for a in axes) is None:
        return Tensor(None, value.dtype)
    # The releases that accept an axis that is not 1 keep it.
    kept = [each for axis, each in enumerate(value.shape) if axis not in axes or as_int(each) != 1]
    return Tensor(kept, value.dtype)


def _concat(call: Call) -> Value:
    given = call.require(0, "tensors")
    if isinstance(given, Tensor):
        raise NOT_A_TENSOR.error(call.site, "`R.concat` takes its tensors in one list")
    listed = given.values if isinstance(given, Fields) else given.items()
    tensors = [each if isinstance(each, Tensor) else Tensor() for each in listed or ()]
    dtype = common_dtype("concat", tensors, call.site)
    shapes = [each.shape for each in tensors if each.shape is not None]
    if not shapes or len(shapes) < len(tensors):
        return Tensor(None, dtype)
    axes = axes_of(call.get(1, "axis") or Const(0), len(shapes[0]), call.site)
    return Tensor(reduce(partial(_joined, axes[0], call.site), shapes) if axes else None, dtype)


def _joined(axis: int, site: Site, left: Shape, right: Shape) -> Shape:
    others = [pair for i, pair in enumerate(zip(left, right, strict=False)) if i != axis]
    if len(left) != len(right) or any(differ(*pair) for pair in others):
        message = f"{written(left)} and {written(right)} cannot be joined along axis {axis}"
        raise TENSOR_SHAPE.error(site, message, *left, *right)
    if unequal := next((pair for pair in others if not same(*pair)), None):
        warn_unproven(f"{written(left)} and {written(right)} can be joined", *unequal, site)
        return [UNKNOWN] * len(left)
    return resized(left, axis, combined("+", left[axis], right[axis]))


def _stack(call: Call) -> Value:
    listed = call.require(0, "tensors").items()
    tensors = [each if isinstance(each, Tensor) else Tensor() for each in listed or ()]
    dtype = common_dtype("stack", tensors, call.site)
    first, *others = [each.shape for each in tensors] or [None]
    if first is None or None in others:
        return Tensor(None, dtype)
    for other in filter(None, others):
        if len(other) != len(first) or any(map(differ, first, other)):
            message = f"{written(first)} and {written(other)} cannot be stacked"
            raise TENSOR_SHAPE.error(call.site, message, *first, *other)
    axes = axes_of(call.get(1, "axis") or Const(0), len(first) + 1, call.site)
    if not axes or not all(all(map(same, first, other or ())) for other in others):
        return Tensor(None, dtype)
    return Tensor(inserted(first, axes[0], Const(len(tensors))), dtype)


def _repeat(call: Call) -> Value:
    value, count, given = data(call), call.require(1, "repeats"), call.get(2, "axis")
    if value.shape is None:
        return Tensor(None, value.dtype)
    if given is None or given.is_none():
        return Tensor([size_of([*value.shape, count])], value.dtype)
    axes = axes_of(given, len(value.shape), call.site)
    shape = [
        combined("*", each, count) if [i] == axes else each for i, each in enumerate(value.shape)
    ]
    return Tensor(shape if axes else None, value.dtype)


def _tile(call: Call) -> Value:
    value, given = data(call), call.require(1, "repeats")
    counts = given.items() if as_int(given) is None else (given,)
    if value.shape is None or counts is None:
        return Tensor(None, value.dtype)
    pairs = zip_longest(value.shape[::-1], counts[::-1], fillvalue=Const(1))
    return Tensor([combined("*", *pair) for pair in pairs][::-1], value.dtype)


def _flip(call: Call) -> Value:
    value = data(call)
    if value.shape:
        axes_of(call.require(1, "axis"), len(value.shape), call.site)
    return Tensor(value.shape, value.dtype)


def _split(call: Call) -> Value:
    value, cuts = data(call), call.require(1, "indices_or_sections")
    count = as_int(cuts)
    if isinstance(cuts, (Tuple, List)) and (listed := cuts.items()) is not None:
        count = len(listed) + 1
    if count is None or not 1 < count <= MAX_ITEMS:
        return UNKNOWN
    shape, given = value.shape, call.get(2, "axis") or Const(0)
    if shape is None or not (axes := axes_of(given, len(shape), call.site)):
        return Fields([Tensor(None, value.dtype)] * count, is_call=True)
    axis = axes[0]
    lengths = _lengths(shape[axis], cuts, count, call.site)
    shapes = ([*shape[:axis], length, *shape[axis + 1 :]] for length in lengths)
    return Fields([Tensor(each, value.dtype) for each in shapes], is_call=True)


def _lengths(extent: Value, cuts: Value, count: int, site: Site) -> Sequence[Value]:
    whole, indices = as_int(extent), as_ints(cuts.items())
    if whole is not None and indices is None and as_int(cuts) and whole % count == 0:
        return [combined("//", extent, cuts)] * count
    if indices and any(low >= high for low, high in pairwise((0, *indices))):
        message = f"the positions to split at must rise from above 0, and are {list(indices)}"
        if sum(indices) == whole:
            message += f"; for torch's sizes, write {list(accumulate(indices[:-1]))}"
        raise TENSOR_SHAPE.error(site, message)
    ends = [0, *(indices or ()), whole or 0]
    if whole is not None and indices is not None and ends == sorted(ends):
        return [Const.computed(high - low, (extent,)) for low, high in pairwise(ends)]
    return [UNKNOWN] * count


def _broadcast_to(call: Call) -> Value:
    value, wanted = data(call), shape_argument(call, 1, "shape")
    if value.shape is not None and wanted is not None:
        pairs = zip(value.shape[::-1], wanted[::-1], strict=False)
        clash = any(as_int(old) not in (1, None) and differ(old, new) for old, new in pairs)
        if clash or len(wanted) < len(value.shape):
            message = f"{written(value.shape)} cannot be broadcast to {written(wanted)}"
            raise TENSOR_SHAPE.error(call.site, message, *value.shape, *wanted)
    return Tensor(wanted, value.dtype)


def _indices(call: Call) -> Tensor:
    indices = Tensor(()) if is_number(call.require(1, "indices")) else tensor(call, 1, "indices")
    if indices.dtype and not indices.dtype.is_integer:
        raise TENSOR_DTYPE.error(call.site, f"indices must be integers, and are {indices.dtype}")
    return indices


def _gather(call: Call) -> Value:
    value, indices = data(call), _indices(call)
    if value.shape is not None:
        need_rank("gather_elements", indices, len(value.shape), call.site)
    return Tensor(indices.shape, value.dtype)


def _take(call: Call) -> Value:
    value, indices, given = data(call), _indices(call), call.get(2, "axis")
    if given is None or given.is_none():
        need_rank("take", value, 1, call.site)
        given = Const(0)
    axes = None if value.shape is None else axes_of(given, len(value.shape), call.site)
    if value.shape is None or indices.shape is None or not axes:
        return Tensor(None, value.dtype)
    return Tensor(
        [*value.shape[: axes[0]], *indices.shape, *value.shape[axes[0] + 1 :]], value.dtype
    )


def _strided_slice(call: Call) -> Value:
    value = data(call)
    axes = (
        None
        if value.shape is None
        else axes_of(call.require(1, "axes"), len(value.shape), call.site)
    )
    if value.shape is None or axes is None:
        return Tensor(None, value.dtype)
    given = [call.get(i, name) for i, name in enumerate(("begin", "end", "strides"), 2)]
    lists = [
        each.items() if each and not each.is_none() else [Const(1)] * len(axes) for each in given
    ]
    if any(each is not None and len(each) != len(axes) for each in lists):
        raise TENSOR_SHAPE.error(call.site, "`begin`, `end` and `strides` need one entry per axis")
    clamps = (call.get(5, "assume_inbound") or Const(False)).truth() is False
    shape = [UNKNOWN if axis in axes else extent for axis, extent in enumerate(value.shape)]
    for axis, *bounds in zip(axes, *(each or () for each in lists), strict=False) if clamps else ():
        whole, numbers = as_int(value.shape[axis]), as_ints(bounds)
        if whole and whole < 1 << 62 and numbers and numbers[2] > 0:
            taken = range(whole)[slice(*numbers)]
            shape[axis] = Const(len(taken)) if taken else UNKNOWN
    return Tensor(shape, value.dtype)


HANDLERS: dict[str, Callable[[Call], Value]] = {
    "reshape": _reshape,
    "permute_dims": _permute,
    "flatten": _flatten,
    "expand_dims": _expand,
    "squeeze": _squeeze,
    "concat": _concat,
    "split": _split,
    "broadcast_to": _broadcast_to,
    "take": _take,
    "gather_elements": _gather,
    "stack": _stack,
    "repeat": _repeat,
    "tile": _tile,
    "flip": _flip,
    "strided_slice": _strided_slice,
}
