"""Brings one serialised graph, a workload or an index map, to the format of a release."""

from __future__ import annotations

import json
from dataclasses import replace
from typing import Any

from irlint_checks.core.toolchains import Release, version
from irlint_checks.tuning import tables
from irlint_checks.tuning.graph import (
    Graph,
    GraphError,
    Node,
    children,
    decode,
    is_number_field,
    reachable,
)
from irlint_checks.tuning.migrate.steps import STEPS
from irlint_checks.tuning.workloads import FIRST_WITH_BOXED_INTEGERS, Format, has_operator


def converted(text: str | bytes, release: Release) -> str:
    """Raises `GraphError` for a graph that has no equivalent in that release."""
    graph = decode(text)
    try:
        _drop_spans(graph)
        for first, step in STEPS:
            if version(first) <= release.version:
                step(replace(graph, nodes=list(reachable(graph.root))))
        for node in reachable(graph.root):
            _check(node, release)
        result = _Writer(release).text(graph)
    except (LookupError, TypeError, AttributeError, RecursionError) as error:
        raise GraphError("is not a well-formed graph of IR nodes") from error
    if obstacle := Format.of(decode(result)).obstacle(release):
        raise GraphError(f"{obstacle} on TVM {release.label}")
    return result


def _drop_spans(graph: Graph) -> None:
    """Where a script had its statements is of no use to a lookup, and some releases compare it."""
    for node in graph.nodes:
        node.fields.pop("span", None)
        if node.name == "IRModule":
            node.fields["source_map"] = Node("ir.SourceMap", source_map={})


def _check(node: Node, release: Release) -> None:
    lacking = f"which has no counterpart in TVM {release.label}"
    if node.name == "Op":
        if not has_operator(node.fields["name"], release.known):
            raise GraphError(f"calls `{node.fields['name'].partition('.')[2]}`, {lacking}")
    elif node.opaque:
        raise GraphError(f"has a node of type `{node.name}`, which irlint cannot convert")
    elif tables.members("nodes", node.kind, release.known) is None:
        raise GraphError(f"has a node of type `{node.name}`, {lacking}")


class _Writer:
    """Numbers what a node refers to before the node, as TVM does."""

    def __init__(self, release: Release) -> None:
        self.release = release
        self.boxed = release.version >= version(FIRST_WITH_BOXED_INTEGERS)
        self.entries: list[dict[str, Any]] = [{"type": "None"}]
        self.numbers: dict[object, int] = {}

    def text(self, graph: Graph) -> str:
        opened: set[int] = set()
        pending = [(graph.root, False)]
        while pending:
            value, ready = pending.pop()
            if ready:
                self._add(id(value), self._entry(value))
            elif isinstance(value, (Node, list, dict)) and id(value) not in opened:
                opened.add(id(value))
                pending.append((value, True))
                pending += ((child, False) for child in reversed(children(value)))
        document = {
            "root_index": self._number(graph.root),
            "nodes": self.entries,
            "metadata": {"tvm_version": f"{self.release.known}.0"},
        }
        return json.dumps(document, separators=(",", ":"), ensure_ascii=False)

    def _add(self, key: object, entry: dict[str, Any]) -> int:
        self.numbers[key] = len(self.entries)
        self.entries.append(entry)
        return self.numbers[key]

    def _number(self, value: Any) -> int:
        if value is None:
            return 0
        if isinstance(value, (Node, list, dict)):
            return self.numbers[id(value)]  # missing only if the graph has a cycle
        kind = "ffi.String" if isinstance(value, str) else type(value).__name__
        if kind == "int" and value >= 1 << 63:
            kind, value = "ffi.BigInt", str(value)
        key = kind, repr(value)
        return self.numbers.get(key) or self._add(key, {"type": kind, "data": value})

    def _entry(self, value: Node | list[Any] | dict[Any, Any]) -> dict[str, Any]:
        if not isinstance(value, Node):
            kind = "ffi.Array" if isinstance(value, list) else "ffi.Map"
            return {"type": kind, "data": list(map(self._number, children(value)))}
        if value.name == "Op":
            return {"type": value.kind, "data": value.fields["name"]}
        data = {field: self._field(value, field, item) for field, item in value.fields.items()}
        return {"type": value.kind, "data": {"span": 0} | data}

    def _field(self, node: Node, field: str, value: Any) -> Any:
        if node.kind == "ir.IntImm" and field == "value" and self.boxed:
            return self._number(value)
        inline = is_number_field(node, field) or (field == "dtype" and isinstance(value, str))
        return value if inline else self._number(value)
