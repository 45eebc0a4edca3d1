"""Functions and methods that join, cut, repeat, multiply and reduce torch tensors."""

from __future__ import annotations

from collections.abc import Callable
from functools import reduce
from typing import cast

from irlint_checks.evaluator.site import Call
from irlint_checks.evaluator.values import UNKNOWN, Const, Value, as_int, as_str, join
from irlint_checks.evaluator.values.containers import List, Tuple, tuple_of
from irlint_checks.tensors.shapes import axis_of, broadcast, inserted, resized, total
from irlint_checks.tensors.torch.tensor import Shape, Tensor, TorchDType, count_of, matmul, sizes

_MAX_PARTS = 256


def literal(call: Call) -> Tensor:
    """`torch.tensor` of nested lists."""
    data, shape = call.require(0, "data"), list[Value]()
    while isinstance(data, (Tuple, List)) and (items := data.items()) and len(shape) < 8:
        shape.append(Const(len(items)))
        data = items[0] if len(items) == 1 or isinstance(items[0], (Tuple, List)) else _kind(items)
    if not isinstance(data, Const):
        return Tensor(None, UNKNOWN)
    return Tensor(shape, TorchDType("int64") if as_int(data) is not None else UNKNOWN)


def joined(stacks: bool, call: Call) -> Value:
    """`torch.stack` or `torch.cat`."""
    items = call.require(0, "tensors").items() or ()
    parts = [each for each in items if isinstance(each, Tensor)]
    shapes = [part.shape for part in parts if part.shape is not None]
    if not items or len(shapes) < len(items) or len(set(map(len, shapes))) > 1:
        return Tensor(None, UNKNOWN)
    first, dtype = shapes[0], join(part.dtype for part in parts)
    axis = axis_of(call.get(1, "dim", "axis") or Const(0), len(first) + stacks)
    if axis is None:
        return Tensor(None, dtype)
    if stacks:
        return Tensor(inserted(first, axis, Const(len(parts))), dtype)
    return Tensor(resized(first, axis, total([shape[axis] for shape in shapes])), dtype)


def padded(call: Call) -> Value:
    """`torch.nn.functional.pad`, which counts its pairs from the last dim."""
    tensor, pads = call.require(0, "input"), call.require(1, "pad").items()
    if not isinstance(tensor, Tensor):
        return UNKNOWN
    shape = list(tensor.shape or ())
    if not shape or not pads or len(pads) % 2 or len(pads) > 2 * len(shape):
        return tensor.reshaped(None)
    for back in range(len(pads) // 2):
        shape[-1 - back] = total((shape[-1 - back], *pads[2 * back : 2 * back + 2]))
    return tensor.reshaped(shape)


def chosen(call: Call) -> Value:
    """`torch.where`."""
    if len(call.args) != 3 or not all(isinstance(each, (Tensor, Const)) for each in call.args):
        return UNKNOWN
    shapes = (each.shape for each in call.args if isinstance(each, Tensor))
    return Tensor(reduce(broadcast, shapes, cast("Shape | None", ())), UNKNOWN)


def einsum(call: Call) -> Value:
    inputs, arrow, output = (as_str(call.get(0)) or "").replace(" ", "").partition("->")
    lengths: dict[str, Value] = {}
    for letters, operand in zip(inputs.split(","), call.args[1:], strict=False):
        shape = operand.shape if isinstance(operand, Tensor) else None
        if shape is None or len(shape) != len(letters) or "." in letters:
            return UNKNOWN
        for letter, size in zip(letters, shape, strict=True):
            lengths[letter] = (broadcast([lengths.get(letter, size)], [size]) or [size])[0]
    known = arrow and call.complete and lengths.keys() >= set(output)
    return Tensor([lengths[letter] for letter in output], UNKNOWN) if known else UNKNOWN


def _kind(items: Shape) -> Value:
    """A stand-in for numbers of one type."""
    kinds = {type(item.value) if isinstance(item, Const) else None for item in items}
    return items[0] if len(kinds) == 1 else UNKNOWN


def _flatten(tensor: Tensor, call: Call) -> Value:
    shape = tensor.shape or ()
    first = axis_of(call.get(0, "start_dim") or Const(0), len(shape))
    last = axis_of(call.get(1, "end_dim") or Const(-1), len(shape))
    if first is None or last is None:
        return tensor.reshaped(None)
    merged = count_of(shape[first : last + 1], call.site)
    return tensor.reshaped([*shape[:first], merged, *shape[last + 1 :]])


def _stretched(expands: bool) -> Callable[[Tensor, Call], Value]:
    def stretch(tensor: Tensor, call: Call) -> Value:
        shape, given = tensor.shape, sizes(call, "size", "repeats")
        if shape is None or given is None or len(given) < len(shape):
            return tensor.reshaped(None)
        pairs = zip([Const(1)] * (len(given) - len(shape)) + list(shape), given, strict=True)
        if expands:
            return tensor.reshaped([old if as_int(new) == -1 else new for old, new in pairs])
        return tensor.reshaped([count_of(pair, call.site) for pair in pairs])

    return stretch


def _repeat_interleave(tensor: Tensor, call: Call) -> Value:
    shape, times = tensor.shape or (), call.require(0, "repeats")
    axis = axis_of(call.get(1, "dim"), len(shape))
    if axis is None or as_int(times) is None:
        return tensor.reshaped(None)
    return tensor.reshaped(resized(shape, axis, count_of((shape[axis], times), call.site)))


def _cut(by_count: bool) -> Callable[[Tensor, Call], Value]:
    def cut(tensor: Tensor, call: Call) -> Value:
        shape, given = tensor.shape or (), call.require(0, "chunks", "split_size")
        axis = axis_of(call.get(1, "dim") or Const(0), len(shape))
        if axis is None:
            return UNKNOWN
        lengths, each, whole = given.items(), as_int(given) or 0, as_int(shape[axis]) or 0
        if each > 0 and whole > 0:
            each = -(-whole // each) if by_count else each
            starts = range(0, whole, each)[: _MAX_PARTS + 1]
            lengths = [Const.computed(min(each, whole - at), (shape[axis], given)) for at in starts]
        if lengths is None or len(lengths) > _MAX_PARTS:
            return UNKNOWN
        return tuple_of(tensor.reshaped(resized(shape, axis, length)) for length in lengths)

    return cut


def _reduce(tensor: Tensor, call: Call) -> Value:
    shape, keep = tensor.shape or (), (call.get(1, "keepdim", "keepdims") or Const(False)).truth()
    axis = axis_of(call.get(0, "dim"), len(shape))
    if axis is None or keep is None:
        return Tensor(None, UNKNOWN)
    return Tensor([*shape[:axis], *[Const(1)] * keep, *shape[axis + 1 :]], UNKNOWN)


def _outer(tensor: Tensor, call: Call) -> Value:
    other = call.require(0, "vec2")
    known = tensor.shape and isinstance(other, Tensor) and other.shape
    return Tensor([*(tensor.shape or ()), *known] if known else None, UNKNOWN)


def _multinomial(tensor: Tensor, call: Call) -> Value:
    shape = tensor.shape and resized(
        tensor.shape, len(tensor.shape) - 1, call.require(0, "num_samples")
    )
    return Tensor(shape, TorchDType("int64"))


SHAPING: dict[str, Callable[[Tensor, Call], Value]] = {
    "flatten": _flatten,
    "expand": _stretched(expands=True),
    "repeat": _stretched(expands=False),
    "repeat_interleave": _repeat_interleave,
    "chunk": _cut(by_count=True),
    "split": _cut(by_count=False),
    "multinomial": _multinomial,
    "outer": _outer,
    "matmul": lambda tensor, call: matmul(tensor, call.require(0, "other")),
    **dict.fromkeys(("sum", "mean", "argmax"), _reduce),
}
