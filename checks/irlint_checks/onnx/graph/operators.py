"""The output types of one standard operator, from ONNX's own inference."""

from __future__ import annotations

import re

from onnx import TensorProto, checker, helper, numpy_helper, shape_inference

from irlint_checks.onnx.graph import UNKNOWN, Node, Type, Value, fused, protos
from irlint_checks.onnx.graph.attributes import bad_values
from irlint_checks.onnx.graph.leniency import is_disputed
from irlint_checks.onnx.graph.signature import ill_typed, paired, signature_of

_MAX_SIZE = 1 << 40
_MAX_RANK = 64
_NOISE = re.compile(r"\[\w+Error\]\s*|Inference error\(s\):\s*|\(op_type:[^)]*\):\s*")


class Inference:
    """Remembers its answers, since a model's layers repeat."""

    def __init__(self, ir_version: int) -> None:
        self._ir_version = min(max(ir_version, 3), 1000)
        self._answers: dict[object, tuple[list[Type], str | None]] = {}

    def output_types(self, node: Node) -> list[Type]:
        """Also sets the node's `conflict`."""
        if node.schema is None:
            shapes = fused.shapes_of(node) if signature_of(node) else {}
            return [Type(t.element, shapes.get(i)) for i, t in enumerate(_elements(node))]
        if next(ill_typed(node), None):
            return _elements(node)
        if node.op == "Constant" and any(value and value.tensor for value in node.outputs):
            return []
        key = (
            node.schema,
            tuple(attribute.SerializeToString() for attribute in node.proto.attribute),
            tuple(value and (value.type, _integers(value)) for value in node.inputs),
            tuple(map(bool, node.outputs)),
        )
        if key not in self._answers:
            self._answers[key] = self._infer(node)
        types, node.conflict = self._answers[key]
        return [t._replace(shape=None) for t in types] if is_disputed(node) else types

    def _infer(self, node: Node) -> tuple[list[Type], str | None]:
        assert node.schema is not None
        if not _fit_to_ask(node):
            return _elements(node), None
        inputs = [f"in{i}" if value else "" for i, value in enumerate(node.inputs)]
        outputs = [f"out{i}" if value else "" for i, value in enumerate(node.outputs)]
        proto = helper.make_node(node.schema.name, inputs, outputs, domain=node.domain)
        proto.attribute.extend(node.proto.attribute)
        given = {name: value for name, value in zip(inputs, node.inputs, strict=True) if value}
        try:
            types = shape_inference.infer_node_outputs(
                node.schema,
                proto,
                {name: protos.type_proto(value.type) for name, value in given.items()},
                {name: data for name, value in given.items() if (data := _data(value))},
                opset_imports=[helper.make_opsetid(node.domain, node.opset or 1)],
                ir_version=self._ir_version,
            )
        except shape_inference.InferenceError as error:
            reason = _NOISE.sub("", " ".join(str(error).split())).rstrip(".")
            return _elements(node), reason[:1].lower() + reason[1:]
        except (checker.ValidationError, IndexError, RuntimeError, ValueError):
            return _elements(node), None  # the rules on attributes and operands say what it is
        found = [protos.read_type(types[name]) if name in types else UNKNOWN for name in outputs]
        known = zip(found, _elements(node), strict=True)
        return [ours if theirs == UNKNOWN else theirs for theirs, ours in known], None


def _fit_to_ask(node: Node) -> bool:
    """ONNX's inference fails on unknown types, and can crash or hang on absurd numbers."""
    for value in filter(None, node.inputs):
        shape = value.shape or ()
        if not (value.type.element or value.type.container) or len(shape) > _MAX_RANK:
            return False
        if any(isinstance(dim, int) and dim > _MAX_SIZE for dim in shape):
            return False
    return next(bad_values(node), None) is None


def _elements(node: Node) -> list[Type]:
    """The element types that follow from the operator's signature alone."""
    if not (formals := signature_of(node)):
        return []
    bound: dict[str, str | None] = {}
    for _, formal, value in paired(formals.inputs, node.inputs):
        if value.type.name in formal.allowed:
            bound.setdefault(formal.variable, value.type.element)
    if node.op == "Cast":
        bound[formals.outputs[0].variable] = protos.ELEMENTS.get(node.integer("to", 0))
    types = [UNKNOWN] * len(node.outputs)
    for index, formal, _ in paired(formals.outputs, node.outputs):
        only = re.fullmatch(r"tensor\((\w+)\)", " ".join(formal.allowed))
        if formal.uniform:
            types[index] = Type(only[1] if only else bound.get(formal.variable))
    return types


def _integers(value: Value) -> tuple[object, ...] | None:
    """What of a value's content can bear on a shape: sizes, axes, scales and the ends of ranges."""
    if value.content is None or value.content.ndim > 1 or value.content.size > _MAX_RANK:
        return None
    numbers = value.numbers
    return None if numbers is None else tuple(numbers)


def _data(value: Value) -> TensorProto | None:
    if value.content is None or _integers(value) is None:
        return None
    return numpy_helper.from_array(value.content)
