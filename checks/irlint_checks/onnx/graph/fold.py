"""Works out small values, above all the shapes that exporters compute with `Shape` and `Concat`.

A dynamic dimension stays in such a value by its name, so that the sizes beside it are still known.
"""

from __future__ import annotations

import operator
from collections.abc import Callable
from math import prod
from typing import Any

import numpy
from numpy.typing import NDArray
from onnx import numpy_helper

from irlint_checks.onnx.graph import Dim, Node, Shape, Type, Value
from irlint_checks.onnx.graph.shapes import dims_in, reshaped
from irlint_checks.onnx.graph.tensors import numpy_type

MAX_ELEMENTS = 128
_Array = NDArray[Any]


def fold(node: Node, result: Value) -> None:
    """Sets the content of a node's result, and what partly known operands say of its shape."""
    if node.op in ("ConstantOfShape", "Expand", "Reshape") and (shape := _shape_from_operand(node)):
        result.type = Type(result.type.element, shape)
    dtype, sizes = numpy_type(result.type.element), result.type.sizes
    if node.op not in _FOLDS or dtype is None or sizes is None or prod(sizes) > MAX_ELEMENTS:
        return
    operands = [value and value.content for value in node.inputs]
    if node.op not in ("Shape", "Size"):
        for index, value in enumerate(node.inputs):
            if value and value.content is None:
                if node.op != "Concat" or value.type.sizes is None or dtype.kind != "i":
                    return
                operands[index] = numpy.full(value.type.sizes, None)
    try:
        with numpy.errstate(all="ignore"):
            content = numpy.asarray(_FOLDS[node.op](node, sizes, *operands)).reshape(sizes)
            if content.dtype != object or all(isinstance(x, int) for x in content.flat):
                content = content.astype(dtype)
    except (ArithmeticError, AttributeError, IndexError, TypeError, ValueError):
        return  # operands that the operator does not take, or that are unknown where it matters
    if content.dtype != object or dtype.kind in "ib":
        result.content = content


def _shape_from_operand(node: Node) -> Shape | None:
    wanted, own = dims_in(node.input(node.op != "ConstantOfShape")), node.input_type(0).shape
    if wanted is None:
        return None
    if node.op == "Reshape":
        return reshaped(own, wanted, allow_zero=bool(node.integer("allowzero", 0)))
    if any(isinstance(dim, int) and dim < 0 for dim in wanted):
        return None
    if node.op == "ConstantOfShape":
        return wanted
    if own is None:
        return None
    rank = max(len(own), len(wanted))
    own, wanted = ((1,) * (rank - len(shape)) + shape for shape in (own, wanted))
    return tuple(map(_broadcast, own, wanted))


def _broadcast(one: Dim, other: Dim) -> Dim:
    if one == 1 or other == 1 or one == other:
        return other if one == 1 else one
    return next((dim for dim in (one, other) if isinstance(dim, int)), None)


def _shape(node: Node, *_: Any) -> _Array:
    shape = node.input_type(0).shape
    return numpy.array(shape, object)[node.integer("start", 0) : node.attributes.get("end")]


def _slice(node: Node, _: object, data: _Array, *bounds: _Array | None) -> _Array:
    given: list[Any] = [None if bound is None else bound.tolist() for bound in bounds]
    given = given or [node.integers(name) for name in ("starts", "ends", "axes")]
    given += [None] * (4 - len(given))
    starts, ends, axes, steps = given
    index = [slice(None)] * data.ndim
    for position, (start, end) in enumerate(zip(starts, ends, strict=True)):
        axis, step = axes[position] if axes else position, steps[position] if steps else 1
        index[axis] = slice(operator.index(start), operator.index(end), operator.index(step))
    return data[tuple(index)]


def _each(function: Callable[..., Any]) -> Callable[..., Any]:
    """An element-wise operator. An element is unknown if one of its operands is."""

    def known(*items: Any) -> Any:
        return (
            None
            if any(item is None or isinstance(item, str) for item in items)
            else function(*items)
        )

    return lambda _, __, *operands: _apply(known, *operands)


def _apply(function: Callable[..., Any], *operands: _Array) -> _Array:
    items = numpy.asarray(numpy.frompyfunc(function, len(operands), 1)(*operands), object)
    partial = any(item is None or isinstance(item, str) for item in items.flat)
    return items if partial else numpy.array(items.tolist())


def _divide(one: Any, other: Any) -> Any:
    if isinstance(one, float):
        return one / other
    return abs(one) // abs(other) * (1 if (one < 0) == (other < 0) else -1)


def _equal(one: Any, other: Any) -> bool | None:
    if isinstance(one, str):  # a size is never the -1 that exporters compare it with
        return False if isinstance(other, int) and other < 0 else None
    return None if one is None or other is None or isinstance(other, str) else bool(one == other)


def _cast(node: Node, _: object, data: _Array) -> _Array | None:
    keeps_sizes = node.result_type.element in ("int32", "int64")
    return data if data.dtype != object or keeps_sizes else None


def _filled(node: Node, sizes: tuple[int, ...], _: object) -> _Array:
    value = node.attributes.get("value")
    if value is not None and value.data_location:
        raise ValueError("the value is in another file")
    return numpy.full(sizes, 0 if value is None else numpy_helper.to_array(value).item())


def _same(_: Node, __: object, data: _Array, *___: object) -> _Array:
    return data


_FOLDS: dict[str, Callable[..., Any]] = {
    **dict.fromkeys(("Flatten", "Identity", "Reshape", "Squeeze", "Unsqueeze"), _same),
    "Add": _each(operator.add),
    "Cast": _cast,
    "Concat": lambda node, _, *parts: numpy.concatenate(parts, node.integer("axis", 0)),
    "ConstantOfShape": _filled,
    "Div": _each(_divide),
    "Equal": lambda _, __, one, other: _apply(_equal, one, other),
    "Expand": lambda _, sizes, data, __: numpy.broadcast_to(data, sizes),
    "Gather": lambda node, _, data, at: numpy.asarray(
        numpy.take(data, at, node.integer("axis", 0)), data.dtype
    ),
    "Mul": _each(operator.mul),
    "Neg": _each(operator.neg),
    "Range": lambda _, sizes, start, __, step: start.item() + numpy.arange(*sizes) * step.item(),
    "Shape": _shape,
    "Size": lambda node, *_: prod(node.input_type(0).sizes),
    "Slice": _slice,
    "Sub": _each(operator.sub),
    "Transpose": lambda node, _, data: data.transpose(node.integers("perm")),
    "Where": lambda _, __, *operands: _apply(
        lambda test, one, other: None if test is None else one if test else other, *operands
    ),
}
