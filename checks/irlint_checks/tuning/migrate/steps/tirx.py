"""The changes of TVM 0.24 and 0.25."""

from typing import Any

from irlint_checks.tuning.graph import Graph, GraphError, Node
from irlint_checks.tuning.migrate.steps.building import (
    attributes_of,
    become,
    named,
    of_kind,
    set_attributes,
)

_NEW_NAMES = {"Block": "SBlock", "BlockRealize": "SBlockRealize", "LetStmt": "Bind"}


def merge_allocations(graph: Graph) -> None:
    """One statement allocates a buffer, where one allocated memory and others put buffers on it."""
    declared = {node.fields["buffer"] for node in of_kind(graph, "tir.DeclBuffer")}
    for node in of_kind(graph, "tir.Allocate"):
        fields, body = node.fields, node.fields["body"]
        if fields["condition"].fields.get("value") != 1:
            raise GraphError("allocates memory under a condition, which TVM 0.24 removed")
        on_it = [
            b for b in of_kind(graph, "tir.Buffer") if b.fields["data"] is fields["buffer_var"]
        ]
        views = [buffer for buffer in on_it if buffer not in declared]
        if body.kind == "tir.DeclBuffer" and _fills(body.fields["buffer"], node):
            buffer, body = body.fields["buffer"], body.fields["body"]
        else:
            buffer = next((view for view in views if _fills(view, node)), None) or _buffer(node)
        for view in views:
            if view is not buffer:
                body = Node("tir.DeclBuffer", buffer=view, body=body)
        become(node, "tir.AllocBuffer", buffer=buffer, annotations=fields["annotations"], body=body)


def _fills(buffer: Node, allocation: Node) -> bool:
    own, wanted = buffer.fields, allocation.fields
    return (
        own["data"] is wanted["buffer_var"]
        and own["dtype"] == wanted["dtype"]
        and list(map(_size, own["shape"])) == list(map(_size, wanted["extents"]))
        and _size(own["elem_offset"]) == 0
        and not own["strides"]
    )


def _size(node: Node) -> object:
    return node.fields["value"] if node.name == "IntImm" else node


def _buffer(allocation: Node) -> Node:
    data, shape = allocation.fields["buffer_var"], allocation.fields["extents"]
    index_type = shape[0].fields["dtype"] if shape else "int32"
    return Node(
        "tir.Buffer",
        data=data,
        name=data.fields["name"],
        dtype=allocation.fields["dtype"],
        shape=shape,
        strides=[],
        axis_separators=[],
        elem_offset=Node("ir.IntImm", dtype=index_type, value=0),
        data_alignment=64,
        offset_factor=1,
        buffer_type=1,
    )


def flatten_scopes(graph: Graph) -> None:
    """Bindings, allocations and assertions hold for what follows them, where they had a body."""
    scopes = list(
        of_kind(graph, "tir.LetStmt", "tir.AllocBuffer", "tir.DeclBuffer", "tir.AssertStmt")
    )
    for node in scopes:
        head = Node(node.kind, **node.fields)
        if "message" in head.fields:
            error = Node("tir.StringImm", dtype="handle", value="RuntimeError")
            head.fields |= {"error_kind": error, "message_parts": [head.fields.pop("message")]}
        body = [head.fields.pop("body")] if "body" in head.fields else []
        become(node, "tir.SeqStmt", seq=[head, *body])
    for node in list(of_kind(graph, "tir.SeqStmt")) if scopes else ():
        statements = _statements(node)
        if len(statements) == 1:
            become(node, statements[0].kind, **statements[0].fields)
        elif statements:
            node.fields["seq"] = statements


def _statements(sequence: Node) -> list[Node]:
    """Those of nested sequences in order, without the ones that do nothing."""
    found, pending = [], [sequence]
    while pending:
        node = pending.pop()
        if node.name == "SeqStmt":
            pending += reversed(node.fields["seq"])
        elif not (node.name == "Evaluate" and _size(node.fields["value"]) == 0):
            found.append(node)
    return found


def move_into_tirx(graph: Graph) -> None:
    for node in graph.nodes:
        if node.kind.startswith("tir."):
            short = node.kind.removeprefix("tir.")
            node.kind = f"tirx.{_NEW_NAMES.get(short, short)}"
        if node.name == "Op":
            node.fields["name"] = in_tirx(node.fields["name"])
        elif node.name == "PrimFunc":
            set_attributes(node, _keys_in_tirx(attributes_of(node)))
        elif "annotations" in node.fields:
            node.fields["annotations"] = _keys_in_tirx(node.fields["annotations"] or {})


def in_tirx(name: str) -> str:
    return f"tirx.{name.removeprefix('tir.')}" if name.startswith("tir.") else name


def _keys_in_tirx(items: dict[str, Any]) -> dict[str, Any]:
    return {in_tirx(key): value for key, value in items.items()}


def add_layouts(graph: Graph) -> None:
    for node in of_kind(graph, "tirx.Buffer"):
        node.fields = {"layout": None, "allocated_addr": []} | node.fields
    for node in of_kind(graph, "tirx.Call"):
        node.fields.setdefault("attrs", None)


def mark_schedulable(graph: Graph) -> None:
    """Every function with blocks says so, and a lookup compares attributes."""
    for node in named(graph, "PrimFunc"):
        set_attributes(node, attributes_of(node) | {"s_tir": True})
