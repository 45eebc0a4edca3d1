"""Nodes that TPU-MLIR merges into another operator, so that they need no lowering of their own."""

from __future__ import annotations

from irlint_checks.onnx.graph import Node, Value


def is_fused(node: Node) -> bool:
    if node.op == "If":  # one branch takes its place
        return all(value.constant for value in filter(None, node.inputs))
    return node.op == "Erf" and _in_gelu(node)


def _in_gelu(erf: Node) -> bool:
    """`x * (1 + Erf(x / c))`, halved at the end or at the start, but not in the middle."""
    scaled = erf.source(0, "Div") or erf.source(0, "Mul")
    shift = _reader(erf, "Add")
    gate = shift and _reader(shift, "Mul")
    if not (scaled and shift and gate) or _other(shift, erf).scalar != 1:
        return False
    x, factor = (
        _uncast(next((v for v in scaled.operands if not v.constant), None)),
        _other(gate, shift),
    )
    if _uncast(factor) is x:
        halve = _reader(gate, "Mul")
        return halve is not None and _other(halve, gate).scalar == 0.5
    halve = factor.producer
    if halve is None or halve.op != "Mul":
        return False
    return x in map(_uncast, halve.operands) and any(v.scalar == 0.5 for v in halve.operands)


def _reader(node: Node, op: str) -> Node | None:
    return next((reader for reader in node.readers if reader.op == op), None)


def _other(node: Node, known: Node) -> Value:
    """The operand that does not come from a known node."""
    return next((v for v in node.operands if v.producer is not known), node.operands[0])


def _uncast(value: Value | None) -> Value | None:
    """The importer drops casts between float types."""
    cast = value and value.producer
    return cast.input(0) if cast and cast.op == "Cast" else value
