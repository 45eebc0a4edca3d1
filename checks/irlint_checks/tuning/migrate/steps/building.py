"""What the steps share."""

from collections.abc import Iterator
from typing import Any

from irlint_checks.tuning.graph import Graph, Node


def of_kind(graph: Graph, *kinds: str) -> Iterator[Node]:
    return (node for node in graph.nodes if node.kind in kinds)


def named(graph: Graph, *names: str) -> Iterator[Node]:
    """The nodes of some types, in whichever namespace."""
    return (node for node in graph.nodes if node.name in names)


def become(node: Node, kind: str, /, **fields: Any) -> None:
    """Changes a node for all that refer to it."""
    node.kind, node.fields = kind, fields


def operator_of(node: Node) -> str | None:
    """The name of the operator that a node calls, without its namespace."""
    callee = node.fields["op"] if node.name == "Call" else None
    return callee.fields["name"].partition(".")[2] if callee and callee.name == "Op" else None


def call(operator: str, arguments: list[Node], result: Node) -> Node:
    """A call as it is from TVM 0.26 on."""
    callee = Node("ir.Op", name=operator)
    return Node("ir.Call", ty=result, op=callee, args=arguments, attrs=None, ty_args=[])


def attributes_of(function: Node) -> dict[str, Any]:
    attributes = function.fields["attrs"]
    return dict(attributes.fields["__dict__"] or {}) if attributes else {}


def set_attributes(function: Node, attributes: dict[str, Any]) -> None:
    function.fields["attrs"] = Node("ir.DictAttrs", __dict__=attributes)
