"""The changes of TVM 0.27: arithmetic moves to `prim`, blocks to `s_tir`, and loads to `ir`."""

from irlint_checks.tuning import tables
from irlint_checks.tuning.graph import Graph, Node
from irlint_checks.tuning.migrate.steps.building import become, call, of_kind, operator_of
from irlint_checks.tuning.workloads import has_operator

_RELEASE = "0.27"
_OPERATOR_NODES = {
    "bitwise_and": "BitwiseAnd",
    "bitwise_or": "BitwiseOr",
    "bitwise_xor": "BitwiseXor",
    "bitwise_not": "BitwiseNot",
    "shift_left": "LShift",
    "shift_right": "RShift",
}


def make_predicates_calls(graph: Graph) -> None:
    for node in of_kind(graph, "tirx.BufferLoad", "tirx.BufferStore"):
        fields = node.fields
        if mask := fields.pop("predicate", None):
            if node.name == "BufferLoad":
                arguments = [fields["buffer"], *fields["indices"], mask]
                become(node, "ir.Call", **call("tirx.masked_load", arguments, fields["ty"]).fields)
            else:
                arguments = [fields["buffer"], fields["value"], *fields["indices"], mask]
                store = call("tirx.masked_store", arguments, Node("ir.PrimType", dtype=""))
                become(node, "tirx.Evaluate", value=store)


def move_operators(graph: Graph) -> None:
    for node in of_kind(graph, "ir.Call"):
        operator, fields = operator_of(node), node.fields
        if operator in _OPERATOR_NODES:
            operands = dict(zip("ab", fields["args"], strict=False))
            become(node, f"prim.{_OPERATOR_NODES[operator]}", ty=fields["ty"], **operands)
        elif operator == "large_uint_imm":
            low, high = (argument.fields["value"] for argument in fields["args"])
            become(node, "ir.IntImm", ty=fields["ty"], value=high << 32 | low)
        elif has_operator(f"prim.{operator}", _RELEASE):
            fields["op"] = Node("ir.Op", name=f"prim.{operator}")


def move_nodes(graph: Graph) -> None:
    for node in graph.nodes:
        space, _, short = node.kind.partition(".")
        if space != "tirx":
            continue
        fields = node.fields
        if short == "BufferLoad":
            become(node, "ir.TensorLoad", source=fields.pop("buffer"), **fields)
        elif short == "BufferRegion":
            type_ = Node("tirx.BufferRegionType")
            become(
                node, "ir.TensorRegion", ty=type_, source=fields["buffer"], region=fields["region"]
            )
        elif short == "StringImm":
            become(node, "ir.StringImm", ty=Node("ir.StringType"), value=fields["value"])
        for home in ("prim", "s_tir"):
            if tables.members("nodes", f"{home}.{short}", _RELEASE) is not None:
                node.kind = f"{home}.{short}"
