"""Where each part of a text model is written. Importing this needs the compiled grammar."""

from __future__ import annotations

from collections import Counter

from tree_sitter import Language, Node, Parser, Tree

from irlint_grammars import _onnx_text
from irlint_grammars.onnx.written import valid_text
from irlint_grammars.source import Source, Span

LANGUAGE = Language(_onnx_text.language())


def parse(source: Source) -> Tree:
    return Parser(LANGUAGE).parse(valid_text(source).encode())


def find_spans(source: Source) -> dict[str, Span]:
    """Empty if the grammar disagrees with `onnx.parser`, since paths could then be wrong."""
    root = parse(source).root_node
    finder = _Finder(source)
    if not root.has_error:
        for header in _children(root, "header"):
            finder.header(header, "")
        for graph in _children(root, "graph"):
            finder.graph(graph, "graph")
        for index, function in enumerate(_children(root, "function")):
            finder.graph(function, f"functions[{index}]")
    return finder.spans


class _Finder:
    def __init__(self, source: Source) -> None:
        self._source = source
        self.spans: dict[str, Span] = {}

    def add(self, path: str, node: Node | None) -> None:
        if node is not None:
            (row, start), (end_row, end) = node.start_point, node.end_point
            column, line, end_line = self._source.column, row + 1, end_row + 1
            self.spans[path] = Span(line, column(line, start), end_line, column(end_line, end))

    def header(self, header: Node, prefix: str) -> None:
        opsets = 0
        for entry in _children(header, "property"):
            name, value = entry.child_by_field_name("name"), entry.child_by_field_name("value")
            if name and name.text == b"ir_version":
                self.add("ir_version", value)
            elif name and name.text == b"opset_import":
                for opset in _children(value, "entry"):
                    path = f"{prefix}opset_import[{opsets}]"
                    self.add(path, opset)
                    self.add(f"{path}.version", opset.child_by_field_name("value"))
                    opsets += 1

    def graph(self, graph: Node, path: str) -> None:
        """A graph or a function. Its own span is its name, since a finding should be small."""
        self.add(path, graph.child_by_field_name("name"))
        for header in _children(graph, "header"):
            self.header(header, f"{path}.")
        counts: Counter[str] = Counter()
        for field, own in (("inputs", "input"), ("outputs", "output"), ("values", "value_info")):
            for declared in _children(graph.child_by_field_name(field), "declaration"):
                lists = [own]
                if _children(declared, "="):
                    lists = ["initializer", own] if own == "input" else ["initializer"]
                elif graph.type == "function" and own != "value_info":
                    lists += ["value_info"] if declared.child_by_field_name("type") else []
                for name in lists:
                    inner = f"{path}.{name}[{counts[name]}]"
                    counts[name] += 1
                    self.add(inner, declared)
                    self.add(f"{inner}.name", declared.child_by_field_name("name"))
                    self.add(f"{inner}.type", declared.child_by_field_name("type"))
        for index, node in enumerate(_children(graph.child_by_field_name("body"), "node")):
            self.node(node, f"{path}.node[{index}]")

    def node(self, node: Node, path: str) -> None:
        self.add(path, node)
        self.add(f"{path}.name", node.child_by_field_name("label"))
        self.add(f"{path}.op_type", node.child_by_field_name("operator"))
        for field in ("input", "output"):
            index = 0
            names = node.child_by_field_name(f"{field}s")
            for child in names.children if names else ():
                if child.type == ",":
                    index += 1
                elif child.type != "comment":
                    self.add(f"{path}.{field}[{index}]", child)
        attributes = _children(node.child_by_field_name("attributes"), "attribute")
        for index, attribute in enumerate(attributes):
            inner = f"{path}.attribute[{index}]"
            self.add(inner, attribute)
            self.add(f"{inner}.name", attribute.child_by_field_name("name"))
            for graph in _children(attribute, "graph"):
                self.graph(graph, f"{inner}.g")


def _children(node: Node | None, kind: str) -> list[Node]:
    return [child for child in node.children if child.type == kind] if node else []
