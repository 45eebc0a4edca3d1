"""Lowers a model's opset, where its operators mean the same at the lower one."""

from __future__ import annotations

from collections.abc import Iterator

from irlint_checks.core.finding import Fix, Proposals
from irlint_checks.onnx.fixes.formulas import spelt_out
from irlint_checks.onnx.fixes.rewrite import changes_for, fix
from irlint_checks.onnx.graph import Model, Node
from irlint_checks.onnx.graph.signature import paired, signature
from irlint_grammars.onnx.document import SetNumber

_FIRST_COMPARABLE = 18
"""From this opset on, a new version of an operator adds types, operands or attributes."""
_REDEFINED = ("GridSample", "GroupNormalization", "DFT")
"""But these changed their meaning, as the pools did with `ceil_mode`."""


def lowering(model: Model, index: int, opset: int) -> Proposals:
    """`index` is the place of the domain in `opset_import`."""

    def propose() -> Iterator[Fix]:
        from irlint_checks.onnx.graph.protos import domain_name

        domain = domain_name(model.document.model.opset_import[index].domain)
        newer = [node for node in model.nodes if node.domain == domain and not _holds(node, opset)]
        pairs = [(node, rewrite) for node in newer for rewrite in spelt_out(node)[:1]]
        if len(pairs) == len(newer) and not model.document.model.functions:
            changes = [SetNumber(f"opset_import[{index}].version", opset), *changes_for(pairs)]
            yield from fix(model, f"Import opset {opset}", all(r.safe for _, r in pairs), changes)

    return propose


def _holds(node: Node, opset: int) -> bool:
    from irlint_checks.onnx.graph.protos import find_schema

    if not node.schema or node.schema.since_version <= opset:
        return node.schema is not None
    older = find_schema(node.domain, node.schema.name, opset)
    is_redefined = node.op in _REDEFINED or node.integer("ceil_mode", 0)
    if not older or node.domain or opset < _FIRST_COMPARABLE or is_redefined:
        return False
    formals = signature(older)
    sides = (formals.inputs, node.inputs), (formals.outputs, node.outputs)
    typed = [
        value.type.name in formal.allowed for side in sides for _, formal, value in paired(*side)
    ]
    is_whole = len(typed) == sum(map(bool, (*node.inputs, *node.outputs)))
    return is_whole and all(typed) and node.attributes.keys() <= formals.attributes.keys()
