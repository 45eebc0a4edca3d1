"""Arithmetic on shapes in which some dimensions are dynamic."""

from __future__ import annotations

from collections import Counter
from math import prod

from irlint_checks.onnx.graph import Node, Shape, Value


def dims_in(value: Value | None) -> Shape | None:
    """The sizes that a value lists, as far as they are known."""
    if not value or value.type.element != "int64" or value.content is None:
        return None
    return tuple(value.content.tolist()) if value.content.ndim == 1 else None


def reshaped(own: Shape | None, wanted: Shape, *, allow_zero: bool) -> Shape:
    """The result of `Reshape`, in which 0 copies a dimension and -1 takes what is left."""
    dims = with_copies(own, wanted, allow_zero=allow_zero)
    rest = None
    if own is not None and dims.count(-1) == 1:
        ratio = element_ratio(own, tuple(dim for dim in dims if dim != -1))
        if ratio and ratio[1] and ratio[0] % ratio[1] == 0:
            rest = ratio[0] // ratio[1]
    return tuple(rest if isinstance(dim, int) and dim < 0 else dim for dim in dims)


def with_copies(own: Shape | None, wanted: Shape, *, allow_zero: bool) -> Shape:
    def copied(index: int) -> int | str | None:
        return own[index] if own and index < len(own) else None

    return tuple(copied(i) if dim == 0 and not allow_zero else dim for i, dim in enumerate(wanted))


def element_ratio(one: Shape, other: Shape) -> tuple[int, int] | None:
    """The products of the fixed sizes of two shapes whose dynamic dimensions cancel out."""
    dynamic = [Counter(d for d in shape if not isinstance(d, int)) for shape in (one, other)]
    if dynamic[0] != dynamic[1] or None in dynamic[0]:
        return None
    first, second = (prod(d for d in shape if isinstance(d, int)) for shape in (one, other))
    return first, second


def reduced_axes(node: Node) -> tuple[int, ...] | None:
    """The axes of a `Reduce...` node, counted from 0 and sorted, if they are known and valid."""
    shape, operand = node.input_type(0).shape, node.input(1)
    axes = operand.numbers if operand else node.integers("axes") or ()
    if shape is None or axes is None or not all(isinstance(axis, int) for axis in axes):
        return None
    if not axes:
        return () if node.integer("noop_with_empty_axes", 0) else tuple(range(len(shape)))
    if not all(-len(shape) <= axis < len(shape) for axis in axes):
        return None
    return tuple(sorted({axis % len(shape) for axis in axes}))


def shown(shape: Shape) -> str:
    return f"[{','.join('?' if dim is None else str(dim) for dim in shape)}]"
