"""TVM's serialised IR, a numbered list of nodes, as objects that refer to each other.

Up to TVM 0.21 the list has a `root`, and every field is a string. Later it has a `root_index`.
Variables and buffers compare by identity, so a node that is shared must stay shared.
"""

from __future__ import annotations

import binascii
import json
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from irlint_checks.tuning import tables

LENGTH_BYTES = 8
"""A blob starts with the length of its content."""

_ALIASES = {"SBlock": "Block", "SBlockRealize": "BlockRealize"}
# Whole numbers in other fields are positions in the list of nodes.
_NUMBER_FIELDS = frozenset((
    "kind", "iter_type", "data_alignment", "offset_factor", "buffer_type", "ndim", "purity",
    "line", "column", "end_line", "end_column", "value_index",
))  # fmt: skip
_ARRAYS = ("Array", "ffi.Array")
_MAPS = ("Map", "ffi.Map")
_OPERATORS = ("Op", "ir.Op")


class GraphError(ValueError):
    """Why no TVM release can read a graph. The text completes "the workload ..."."""


class Node:
    """One IR object. Its fields hold nodes, lists, dicts and plain values."""

    __slots__ = ("fields", "kind", "opaque")

    def __init__(self, kind: str, /, **fields: Any) -> None:
        self.kind, self.fields = kind, fields
        self.opaque = False
        """Its type is unknown, so its fields were not read."""

    @property
    def name(self) -> str:
        """The type, without what changes from release to release."""
        short = self.kind.rpartition(".")[2]
        return _ALIASES.get(short, short)


@dataclass
class Graph:
    root: Any
    nodes: list[Node]
    legacy: bool
    """It is in the format of TVM 0.21 and earlier."""
    stamp: str | None
    """The version that its writer claimed to be."""
    kinds: dict[str, set[str]]
    """Each type in it, in order, with the fields that all its nodes have."""
    boxed_integers: bool
    """The value of an integer constant is a node of its own, as from TVM 0.27."""


def unpack(blob: str) -> bytes:
    """The graph's text in the base64 of a workload line."""
    try:
        data = binascii.a2b_base64(blob)
    except ValueError:
        raise GraphError("is not valid base64; it may be cut off") from None
    if data.lstrip().startswith((b'{"', b"{\n ", b"{\r\n")) and b"\0" not in data[:LENGTH_BYTES]:
        raise GraphError("lacks the 8 bytes of length that must start its base64")
    length = int.from_bytes(data[:LENGTH_BYTES], "little")
    if length > len(data) - LENGTH_BYTES:
        have = max(len(data) - LENGTH_BYTES, 0)
        raise GraphError(f"is cut off: it has {have:,} of {length:,} bytes")
    return data[LENGTH_BYTES : LENGTH_BYTES + length]


def pack(text: str) -> str:
    data = text.encode(errors="surrogateescape")
    framed = len(data).to_bytes(LENGTH_BYTES, "little") + data
    return binascii.b2a_base64(framed, newline=False).decode()


def decode(text: str | bytes) -> Graph:
    if isinstance(text, bytes):
        text = text.decode(errors="surrogateescape")
    try:
        document = json.loads(text, strict=False)
    except (ValueError, RecursionError):
        raise GraphError("holds text that is not JSON") from None
    try:
        return _Reader(document).read()
    except (LookupError, TypeError, ValueError, AttributeError):
        raise GraphError("is not a well-formed graph of IR nodes") from None


def reachable(root: object) -> Iterator[Node]:
    """Each node once. What a node refers to is looked at after the caller has seen it."""
    seen: dict[int, object] = {}
    pending = [root]
    while pending:
        value = pending.pop()
        if isinstance(value, (Node, list, dict)) and id(value) not in seen:
            seen[id(value)] = value
            if isinstance(value, Node):
                yield value
            pending += children(value)


def children(value: Node | list[Any] | dict[Any, Any]) -> list[Any]:
    if isinstance(value, Node):
        return list(value.fields.values())
    return [part for pair in value.items() for part in pair] if isinstance(value, dict) else value


def is_number_field(node: Node, field: str) -> bool:
    return field in _NUMBER_FIELDS or (
        field == "value" and node.kind.endswith(("IntImm", "FloatImm"))
    )


class _Reader:
    """Makes every object first and fills them in second, so that depth is no limit."""

    def __init__(self, document: dict[str, Any]) -> None:
        self.document = document
        self.legacy = "root_index" not in document
        self.known = tables.names("nodes")
        self.kinds: dict[str, set[str]] = {}
        self.entries: list[dict[str, Any]] = document["nodes"]
        make = self._make_legacy if self.legacy else self._make
        self.values = {number: make(entry) for number, entry in enumerate(self.entries)}
        self.boxed = not self.legacy and self._integers_are_boxed()

    def read(self) -> Graph:
        nodes = []
        for entry, value in zip(self.entries, self.values.values(), strict=True):
            if type(value) is Node:
                nodes.append(value)
                if not (value.opaque or value.fields):
                    self._fill(value, entry.get("attrs" if self.legacy else "data") or {})
            elif type(value) is list:
                value += [self.values[number] for number in entry.get("data", ())]
            elif type(value) is dict:
                data = [self.values[number] for number in entry.get("data", ())]
                keys, items = (
                    (entry["keys"], data) if entry.get("keys") else (data[::2], data[1::2])
                )
                value.update(zip(keys, items, strict=True))
        about = self.document.get("attrs" if self.legacy else "metadata")
        stamp = about.get("tvm_version") if isinstance(about, dict) else None
        root = self.values[self.document["root" if self.legacy else "root_index"]]
        return Graph(root, nodes, self.legacy, stamp and str(stamp), self.kinds, self.boxed)

    def _make(self, entry: dict[str, Any]) -> Any:
        kind = entry["type"]
        if kind in ("None", "ffi.String", "int", "bool", "float"):
            return entry.get("data")
        if kind == "ffi.BigInt":
            return int(entry["data"])
        return self._object(kind, entry.get("data"))

    def _make_legacy(self, entry: dict[str, Any]) -> Any:
        kind, attributes = entry["type_key"], entry.get("attrs", {})
        if not kind:
            return None
        text = entry.get("repr_str", "")
        if "repr_b64" in entry:
            text = binascii.a2b_base64(entry["repr_b64"])[LENGTH_BYTES:].decode(errors="replace")
        if kind.endswith(".String"):
            return text
        if kind.startswith("runtime.Box"):
            self.kinds[kind] = set()
            return float(text) if kind.endswith("Float") else json.loads(text)
        if kind in ("int", "bool"):
            return int(attributes["v_int64"]) if kind == "int" else attributes["v_int64"] != "0"
        if kind == "float":
            return float(attributes["v_float64"])
        return self._object(kind, text or attributes)

    def _object(self, kind: str, data: Any) -> Any:
        if kind in _ARRAYS:
            return []
        if kind in _MAPS:
            return {}
        node = Node(kind)
        if kind in _OPERATORS:
            node.fields["name"] = str(data)
        elif kind not in self.known or not isinstance(data, dict):
            node.opaque = True
        elif kind not in self.kinds:
            self.kinds[kind] = set(data)
        elif self.kinds[kind] != data.keys():
            self.kinds[kind] &= data.keys()
        return node

    def _fill(self, node: Node, data: dict[str, Any]) -> None:
        fields, values = node.fields, self.values
        for field, raw in data.items():
            if field in _NUMBER_FIELDS or (field == "value" and node.kind.endswith("Imm")):
                fields[field] = self._constant(node, raw)
            elif not self.legacy:
                fields[field] = values[raw] if type(raw) is int else raw
            elif field == "lanes" and self._is_count(raw, data["dtype"]):
                fields[field] = int(raw)
            elif raw.isdigit():
                fields[field] = values[int(raw)]
            else:
                fields[field] = None if raw == "null" else raw

    def _is_count(self, raw: str, dtype: str) -> bool:
        """Up to TVM 0.15 a vector's lanes are a number. Later they refer to a constant."""
        referred = self.entries[int(raw)] if int(raw) < len(self.entries) else {}
        return dtype.endswith(f"x{raw}") and referred.get("attrs", {}).get("value") != raw

    def _constant(self, node: Node, raw: Any) -> Any:
        if node.kind.endswith("FloatImm"):
            return float(raw)
        if node.kind.endswith("StringImm") or (self.boxed and node.kind == "ir.IntImm"):
            return self.values[int(raw)]
        return int(raw) if self.legacy else raw

    def _integers_are_boxed(self) -> bool:
        constants = [e["data"].get("value") for e in self.entries if e["type"] == "ir.IntImm"]
        return bool(constants) and all(type(self.values.get(raw)) is int for raw in constants)
