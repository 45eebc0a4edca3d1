"""The changes up to TVM 0.23."""

import re
from typing import Any

from irlint_checks.tensors.dtypes import current_name
from irlint_checks.tuning.graph import Graph, Node
from irlint_checks.tuning.migrate.steps.building import (
    attributes_of,
    named,
    of_kind,
    operator_of,
    set_attributes,
)

# Relay's, and what TVM works out again. None of them takes part in a comparison.
_DROPPED = (
    "preflattened_buffer_map", "_checked_type_", "virtual_device_", "global_type_var_map_",
    "type_definitions",
)  # fmt: skip
_ADDED: dict[str, dict[str, Any]] = {
    "Buffer": {"axis_separators": []},
    "IndexMap": {"inverse_index_map": None},
    "IRModule": {"global_infos": {}},
    "BufferLoad": {"predicate": None},
    "BufferStore": {"predicate": None},
    "For": {"step": None},
}


def lower_default_alignment(graph: Graph) -> None:
    """A buffer that asks for no alignment gets 64 bytes, where it got 128."""
    buffers = list(of_kind(graph, "tir.Buffer"))
    is_old = re.match(r"0\.(8|9|10\.dev)", graph.stamp or "")
    if is_old and all(buffer.fields["data_alignment"] == 128 for buffer in buffers):
        for buffer in buffers:
            buffer.fields["data_alignment"] = 64


def make_lanes_expressions(graph: Graph) -> None:
    for node in of_kind(graph, "tir.Ramp", "tir.Broadcast"):
        if isinstance(lanes := node.fields["lanes"], int):
            node.fields["lanes"] = Node("IntImm", dtype="int32", value=lanes)


def rename_small_floats(graph: Graph) -> None:
    for node in graph.nodes:
        if isinstance(dtype := node.fields.get("dtype"), str):
            node.fields["dtype"] = current_name(dtype)


def drop_fields(graph: Graph) -> None:
    for node in named(graph, "IRModule", "GlobalVar", "PrimFunc"):
        for field in _DROPPED:
            node.fields.pop(field, None)
        if node.name != "IRModule" and graph.legacy:
            node.fields["struct_info_"] = None
        if node.name != "GlobalVar" and not node.fields["attrs"]:
            set_attributes(node, {})


def unbox_attributes(graph: Graph) -> None:
    """`True` and `3` in attributes and annotations stay plain, where they became IR constants."""
    for node in of_kind(graph, "tir.PrimFunc"):
        set_attributes(node, _unboxed(attributes_of(node)))
    for node in of_kind(graph, "tir.Block", "tir.For", "tir.Allocate"):
        node.fields["annotations"] = _unboxed(node.fields["annotations"] or {})


def _unboxed(value: Any) -> Any:
    if isinstance(value, list):
        return list(map(_unboxed, value))
    if isinstance(value, dict):
        return {key: _unboxed(item) for key, item in value.items()}
    # With `ir.` before its type, a constant is from a time when the script asked for one.
    if isinstance(value, Node) and value.kind in ("IntImm", "FloatImm"):
        number = value.fields["value"]
        return bool(number) if value.fields["dtype"] == "bool" else number
    return value


def move_into_ir(graph: Graph) -> None:
    for node in graph.nodes:
        if "." not in node.kind:
            node.kind = f"ir.{node.kind}"


def drop_llvm_argument_counts(graph: Graph) -> None:
    for node in of_kind(graph, "tir.Call") if graph.legacy else ():
        if operator_of(node) in ("call_llvm_intrin", "call_llvm_pure_intrin"):
            intrinsic, _, *arguments = node.fields["args"]
            node.fields["args"] = [intrinsic, *arguments]


def add_fields(graph: Graph) -> None:
    """Each of these came with a value that means what its absence did."""
    for node in named(graph, *_ADDED):
        if node.kind.startswith("tir.") or node.name == "IRModule":
            node.fields = _ADDED[node.name] | node.fields


def rename_booleans(graph: Graph) -> None:
    """`bool` is a type of its own, where it was an integer of one bit."""
    for node in graph.nodes if any(kind.startswith("tir.") for kind in graph.kinds) else ():
        if isinstance(dtype := node.fields.get("dtype"), str):
            node.fields["dtype"] = re.sub(r"^uint1(?=x|$)", "bool", dtype)
