"""The changes of TVM 0.26: every expression has a type, and a buffer is a typed variable."""

from irlint_checks.tuning.graph import Graph, GraphError, Node, reachable
from irlint_checks.tuning.migrate.steps.building import become, call, named, of_kind, operator_of

_NO_BROADCAST = 1
_BUFFER_FIELDS = (
    "shape", "strides", "elem_offset", "data_alignment", "offset_factor", "layout",
    "allocated_addr",
)  # fmt: skip


def make_returns_statements(graph: Graph) -> None:
    for node in of_kind(graph, "tirx.Evaluate"):
        if operator_of(node.fields["value"]) == "ret":
            become(node, "tirx.Return", value=node.fields["value"].fields["args"][0])


def type_expressions(graph: Graph) -> None:
    for node in graph.nodes:
        if "struct_info_" in node.fields and node.name in ("PrimFunc", "GlobalVar"):
            # The type of a function takes no part in a comparison.
            del node.fields["struct_info_"]
            node.fields["ty"] = Node("ir.Type")
        elif node.name == "PointerType":
            node.fields["storage_scope"] = node.fields["storage_scope"] or "global"
        elif node.name == "AttrStmt" and getattr(node.fields["node"], "name", "") == "IntImm":
            node.fields["node"] = node.fields["node"].fields["value"]
    for node in graph.nodes:
        if isinstance(node.fields.get("dtype"), str) and node.name not in ("PrimType", "Buffer"):
            node.fields["ty"] = _type_of(node, node.fields.pop("dtype"))
            if node.name in ("Var", "SizeVar"):
                become(node, "ir.Var", ty=node.fields["ty"], name=node.fields["name"])
            elif node.name == "Call":
                become(node, "ir.Call", ty_args=[], **node.fields)


def _type_of(node: Node, dtype: str) -> Node:
    if node.name == "StringImm":
        return _primitive("")
    if dtype != "handle":
        return _primitive(dtype)
    declared: Node | None = node.fields.get("type_annotation")
    if declared and declared.name == "PointerType":
        return declared
    if operator_of(node) == "address_of" and (
        buffer := node.fields["args"][0].fields.get("buffer")
    ):
        return _pointer(buffer.fields["dtype"], _scope(buffer))
    return _pointer("", "global")


def make_buffers_variables(graph: Graph) -> None:
    """There is no variable for a buffer's memory: that is asked of the buffer that owns it."""
    buffers = list(of_kind(graph, "tirx.Buffer"))
    if not any("buffer_map" in function.fields for function in named(graph, "PrimFunc")):
        return
    owners = _owners(graph)
    declared = {node.fields["buffer"]: node for node in of_kind(graph, "tirx.DeclBuffer")}
    for buffer in buffers:
        _check(buffer, owners.get(buffer.fields["data"]) is buffer or buffer in declared)
    for buffer, declaration in declared.items():
        declaration.fields["data"] = buffer.fields["data"]
    for buffer, scope in [(buffer, _scope(buffer)) for buffer in buffers]:
        fields = {field: buffer.fields[field] for field in _BUFFER_FIELDS}
        dtype = _primitive(buffer.fields["dtype"])
        type_ = Node("tirx.BufferType", dtype=dtype, storage_scope=scope, **fields)
        become(buffer, "ir.Var", ty=type_, name=buffer.fields["name"])
    for data, owner in owners.items():
        become(data, "ir.Call", **call("tirx.buffer_data", [owner], data.fields["ty"]).fields)
    for function in named(graph, "PrimFunc"):
        bound = function.fields.pop("buffer_map")
        if any(node in bound for node in reachable(function.fields["body"])):
            raise GraphError("uses the handle of a buffer parameter, which TVM 0.26 removed")
        function.fields["params"] = [bound.get(p, p) for p in function.fields["params"]]


def _owners(graph: Graph) -> dict[Node, Node]:
    """The buffer that brings each data variable into being."""
    buffers = []
    for node in graph.nodes:
        if node.name == "PrimFunc":
            buffers += node.fields["buffer_map"].values()
        elif node.name == "Block":
            buffers += node.fields["alloc_buffers"]
        elif node.name in ("MatchBufferRegion", "AllocBuffer"):
            buffers.append(node.fields["buffer"])
    return {buffer.fields["data"]: buffer for buffer in reversed(buffers)}


def _check(buffer: Node, defined: bool) -> None:
    subject = f"has a buffer `{buffer.fields['name']}`"
    if buffer.fields["axis_separators"]:
        raise GraphError(f"{subject} with axis separators, which TVM 0.26 removed")
    if buffer.fields["buffer_type"] != _NO_BROADCAST:
        raise GraphError(f"{subject} that broadcasts, which TVM 0.26 removed")
    if not defined:
        raise GraphError(f"{subject} on other memory with no declaration, which TVM 0.26 needs")


def _scope(buffer: Node) -> str:
    data = buffer.fields["data"].fields
    return (data.get("ty") or data["type_annotation"]).fields.get("storage_scope") or "global"


def _primitive(dtype: str) -> Node:
    return Node("ir.PrimType", dtype=dtype)


def _pointer(dtype: str, scope: str) -> Node:
    return Node("ir.PointerType", element_type=_primitive(dtype), storage_scope=scope)
