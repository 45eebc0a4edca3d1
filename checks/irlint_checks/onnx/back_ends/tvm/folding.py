"""What TVM's importer makes of each value, which decides the operators that can take it.

It does not fold all that is constant. It keeps the result of `Shape` as a list of sizes, and works
out the few operators below on such lists and on constants. Whatever else touches them gives a
tensor, whose elements exist only when the model runs. Source: `onnx_frontend.py` of TVM 0.27.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from enum import Enum, auto

from irlint_checks.onnx.graph import Graph, Node, Value


class Kind(Enum):
    CONSTANT = auto()
    SHAPE = auto()
    SIZE = auto()
    TENSOR = auto()


CONSTANT, SHAPE, SIZE, TENSOR = Kind
TAKE_SHAPES = frozenset((
    "Cast", "CastLike", "Concat", "ConstantOfShape", "Equal", "Expand", "Gather", "Reshape",
    "Resize", "Shape", "Slice", "Squeeze", "Where",
))  # fmt: skip


def kinds_in(graph: Graph) -> dict[Value, Kind]:
    """A value that is left out is unknown."""
    kinds = dict.fromkeys(graph.inputs, TENSOR)
    kinds |= {value: CONSTANT for value in graph.values.values() if value.tensor}
    for node in graph.order:
        given = [kinds[value] for value in node.operands if value in kinds]
        is_known = given and len(given) == len(node.operands)
        if node.op == "Shape":
            kind: Kind | None = SHAPE
        elif node.op not in TAKE_SHAPES and SHAPE in given:
            kind = None  # the import has stopped
        elif is_known and TENSOR not in given and node.op in _FOLDS:
            kind = _FOLDS[node.op](node, given)
        else:
            kind = TENSOR if TENSOR in given and node.op != "CastLike" else None
        if kind and not node.subgraphs and node.op != "Size":
            kinds |= dict.fromkeys(filter(None, node.outputs), kind)
    return kinds


def _if_fixed(node: Node, otherwise: Kind) -> Kind | None:
    """A list of sizes becomes a constant if none of them is dynamic."""
    if node.result and has_name(node.result):
        return otherwise
    return CONSTANT if node.result and node.result.numbers is not None else None


def has_name(value: Value) -> bool:
    """Whether one of its elements is certain to be a dynamic size."""
    names = value.graph.model.dynamic_sizes
    return value.content is not None and not names.isdisjoint(value.content.flat)


def _arithmetic(node: Node, given: Sequence[Kind]) -> Kind | None:
    return CONSTANT if SIZE not in given else SIZE if node.result_type.shape == () else None


def _concat(node: Node, given: Sequence[Kind]) -> Kind | None:
    element, shape = node.result_type[:2]
    if element is None or shape is None or SIZE in given:
        return None
    return SHAPE if element == "int64" and len(shape) == 1 else CONSTANT


def _gather(node: Node, given: Sequence[Kind]) -> Kind | None:
    if list(given) == [SHAPE, CONSTANT] and (indices := node.input_type(1).shape) is not None:
        return TENSOR if indices else SIZE
    return _on_constants(node, given)


def _reshape(node: Node, given: Sequence[Kind]) -> Kind | None:
    if list(given) == [SHAPE, CONSTANT] and (wanted := node.operands[1].numbers):
        return SHAPE if wanted == [-1] else TENSOR
    return _on_constants(node, given)


def _slice(node: Node, given: Sequence[Kind]) -> Kind | None:
    return _if_fixed(node, SHAPE) if given[0] is SHAPE else TENSOR


def _squeeze(node: Node, given: Sequence[Kind]) -> Kind | None:
    is_one_size = given[0] is SHAPE and node.result_type.shape == ()
    return SIZE if is_one_size else _on_constants(node, given)


def _where(node: Node, given: Sequence[Kind]) -> Kind | None:
    are_lists = all(len(each.shape or ()) == 1 for each in node.operands)
    return SHAPE if SHAPE in given and are_lists else _on_constants(node, given)


def _filled(node: Node, given: Sequence[Kind]) -> Kind | None:
    return CONSTANT if len(node.result_type.sizes or ()) == 1 else None


def _on_constants(node: Node, given: Sequence[Kind]) -> Kind | None:
    return CONSTANT if set(given) == {CONSTANT} else None


_FOLDS: dict[str, Callable[[Node, Sequence[Kind]], Kind | None]] = {
    **dict.fromkeys(("Add", "Div", "Mul", "Sub"), _arithmetic),
    "Cast": lambda node, given: _if_fixed(node, TENSOR) if given[0] is SHAPE else given[0],
    "Concat": _concat,
    "ConstantOfShape": _filled,
    "Equal": lambda node, given: None if SIZE in given else CONSTANT,
    "Gather": _gather,
    "Identity": lambda node, given: given[0],
    "Reshape": _reshape,
    "Slice": _slice,
    "Squeeze": _squeeze,
    "Transpose": _on_constants,
    "Unsqueeze": lambda node, given: SHAPE if given[0] is SIZE else _on_constants(node, given),
    "Where": _where,
}
