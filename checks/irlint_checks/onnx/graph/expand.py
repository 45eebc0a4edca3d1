"""The nodes that ONNX defines an operator by, which a back end may use for want of a kernel."""

from __future__ import annotations

from onnx import FunctionProto

from irlint_checks.onnx.graph import UNKNOWN, Node, protos
from irlint_checks.onnx.graph.infer import infer_body
from irlint_checks.onnx.graph.link import Linker
from irlint_checks.onnx.graph.operators import Inference


def expansion(node: Node) -> list[Node] | None:
    """None if the operator is no function at the model's opset, and empty if that is unknown."""
    schema, opset = node.schema, node.opset or 0
    assert schema is not None
    plain = [v for v in schema.function_opset_versions if v <= opset]  # type: ignore[attr-defined]
    typed = [v for v in schema.context_dependent_function_opset_versions if v <= opset]  # type: ignore[attr-defined]
    if plain:
        data = schema.get_function_with_opset_version(max(plain))  # type: ignore[attr-defined]
        if _outdated(FunctionProto.FromString(data), max(plain), opset):
            return None
    elif not typed:
        return None
    elif node.conflict or any(value.type == UNKNOWN for value in node.operands):
        return []
    else:
        types = [
            protos.type_proto(v.type if v else UNKNOWN).SerializeToString() for v in node.inputs
        ]
        try:
            data = schema.get_context_dependent_function_with_opset_version(  # type: ignore[attr-defined]
                max(typed), node.proto.SerializeToString(), types
            )
        except Exception:  # it raises a kind of its own for each thing that it cannot build
            return []
    function = FunctionProto.FromString(data)
    del function.opset_import[:]
    function.attribute_proto.extend(
        attribute.default_value
        for attribute in schema.attributes.values()
        if attribute.default_value.name
    )
    linker = Linker(node.model.document, lambda path: None)
    infer_body(node, linker.inline(node, function, node.path), Inference(node.model.ir_version))
    return linker.model.nodes


def _outdated(function: FunctionProto, written_at: int, opset: int) -> bool:
    """A definition holds only until one of the operators in it gets a new version."""
    for part in function.node:
        old, new = (protos.find_schema(part.domain, part.op_type, at) for at in (written_at, opset))
        if old and new and old.since_version != new.since_version:
            return True
    return False
