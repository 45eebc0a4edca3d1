"""Lowers a model's opset, where its operators mean the same at the lower one."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import TYPE_CHECKING

from irlint_checks.core.finding import Fix, Related
from irlint_checks.core.rule import Fault
from irlint_checks.onnx.fixes.formulas import spelt_out
from irlint_checks.onnx.fixes.rewrite import changes_for, fix
from irlint_checks.onnx.graph import Model, Node
from irlint_checks.onnx.graph.signature import paired, signature
from irlint_grammars.onnx.document import SetNumber

if TYPE_CHECKING:
    from onnx.defs import OpSchema

_FIRST_COMPARABLE = 18
"""From this opset on, a new version of an operator with the same description only adds types."""
_ONLY_EXTENDED = {
    "Attention": 24, "AveragePool": 22, "Cast": 24, "DequantizeLinear": 25, "GatherND": 29,
    "Gemm": 29, "MaxPool": 22, "Pad": 25, "QuantizeLinear": 28, "Range": 27, "ReduceMax": 20,
    "ReduceMin": 20, "Resize": 19, "ScatterElements": 29, "ScatterND": 29, "SpaceToDepth": 28,
}  # fmt: skip
"""Up to these versions, a new description adds options and changes none but `ceil_mode`."""


def too_new(model: Model, index: int, message: str, opset: int) -> Fault:
    """The fault of `opset_import[index]`, with the fix that lowers it or the node that bars one."""
    from irlint_checks.onnx.graph.protos import domain_name

    path = f"opset_import[{index}]"
    domain = domain_name(model.document.model.opset_import[index].domain)
    pairs = []
    for node in model.nodes:
        if node.domain != domain or _holds(node, opset):
            continue
        if not (rewrites := spelt_out(node)):
            reason = f"no fix takes this `{node.op}` to opset {opset}"
            return Fault(model.locate(path), message, related=[Related(node.location, reason)])
        pairs.append((node, rewrites[0]))

    def propose() -> Iterator[Fix]:
        if not model.document.model.functions:
            changes = [SetNumber(f"{path}.version", opset), *changes_for(pairs)]
            yield from fix(model, f"Import opset {opset}", all(r.safe for _, r in pairs), changes)

    return Fault(model.locate(path), message, fixes=propose)


def _holds(node: Node, opset: int) -> bool:
    from irlint_checks.onnx.graph.protos import find_schema

    if not node.schema or node.schema.since_version <= opset:
        return node.schema is not None
    older = find_schema(node.domain, node.schema.name, opset)
    if not older or node.domain or opset < _FIRST_COMPARABLE or node.integer("ceil_mode", 0):
        return False
    is_extended = node.schema.since_version <= _ONLY_EXTENDED.get(node.op, 0)
    if not is_extended and (older.doc or "").split() != (node.schema.doc or "").split():
        return False
    formals = signature(older)
    sides = (formals.inputs, node.inputs), (formals.outputs, node.outputs)
    typed = [
        value.type.name in formal.allowed for side in sides for _, formal, value in paired(*side)
    ]
    is_whole = len(typed) == sum(map(bool, (*node.inputs, *node.outputs)))
    return is_whole and all(typed) and all(_knows(older, *each) for each in node.attributes.items())


def _knows(schema: OpSchema, name: str, value: object) -> bool:
    """The words that an attribute takes, such as `wrap` for `Pad`, stand only in descriptions."""
    if name not in schema.attributes:
        return False
    words = re.findall(r"\w+", f"{schema.attributes[name].description} {schema.doc}")
    return not isinstance(value, str) or value in words
