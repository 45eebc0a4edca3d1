"""Writes ONNX's text syntax: a whole model to be read, or the nodes of a fix."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from math import prod
from typing import Any, TypeVar

import numpy
from onnx import (
    AttributeProto,
    FunctionProto,
    GraphProto,
    ModelProto,
    NodeProto,
    TensorProto,
    TypeProto,
    ValueInfoProto,
    numpy_helper,
)

from irlint_grammars.source import Span

_T = TypeVar("_T")
_MAX_SHOWN = 16
"""A tensor with more elements is a weight, and is left out."""
_PLAIN_NAME = re.compile(r"[A-Za-z_]\w*", re.ASCII)
_CONTROL = re.compile("[\x00-\x1f\x7f-\x9f\u2028\u2029]")
_ELEMENT_NAMES = {number: name.lower() for name, number in TensorProto.DataType.items()}
_KEYWORDS = {*_ELEMENT_NAMES.values(), "map", "opaque", "optional", "seq", "sparse_tensor"}


def model_text(model: ModelProto) -> tuple[str, dict[str, Span]]:
    """A model without its weights, and the span of each path. That of a node is its first line."""
    printer = _Printer()
    printer.model(model)
    return "".join(printer.pieces), printer.spans


def node_text(node: NodeProto) -> str:
    printer = _Printer()
    printer.node(node, "")
    return "".join(printer.pieces)


def value_text(value: ValueInfoProto) -> str:
    return f"{type_text(value.type)} {_name(value.name)}".lstrip()


def element_name(number: int) -> str:
    return _ELEMENT_NAMES.get(number, "undefined")


def type_text(type_: TypeProto) -> str:
    kind = type_.WhichOneof("value")
    if kind == "tensor_type":
        return _tensor_type_text(type_.tensor_type)
    if kind == "sparse_tensor_type":
        return f"sparse_tensor({_tensor_type_text(type_.sparse_tensor_type)})"
    if kind == "sequence_type":
        return f"seq({type_text(type_.sequence_type.elem_type)})"
    if kind == "optional_type":
        return f"optional({type_text(type_.optional_type.elem_type)})"
    if kind == "map_type":
        key, value = type_.map_type.key_type, type_.map_type.value_type
        return f"map({element_name(key)}, {type_text(value)})"
    return "opaque()" if kind else ""


class _Printer:
    def __init__(self) -> None:
        self.pieces: list[str] = []
        self.spans: dict[str, Span] = {}
        self._line, self._column, self._depth = 1, 0, 0
        self._line_ends = [0]

    def write(self, text: str, path: str | None = None) -> None:
        self.pieces.append(text)
        if path:
            self.spans[path] = Span(self._line, self._column, self._line, self._column + len(text))
        self._column += len(text)

    def new_line(self, indent: int = 0) -> None:
        self._depth += indent
        self._line_ends.append(self._column)
        self.pieces.append("\n")
        self._line, self._column = self._line + 1, 0
        self.write("  " * self._depth)

    @contextmanager
    def part(self, path: str) -> Iterator[None]:
        line, column = self._line, self._column
        yield
        end = self._column if line == self._line else self._line_ends[line]
        self.spans[path] = Span(line, column, line, end)

    def each(self, path: str, items: Sequence[_T], write: Callable[[_T, str], None]) -> None:
        for index, item in enumerate(items):
            self.write(", " if index else "")
            with self.part(f"{path}[{index}]"):
                write(item, f"{path}[{index}]")

    def model(self, model: ModelProto) -> None:
        self.write("<ir_version: ")
        self.write(str(model.ir_version), "ir_version")
        self.opsets(model.opset_import, "")
        for field in ("producer_name", "producer_version"):
            if value := getattr(model, field):
                self.write(f", {field}: {_string(value)}")
        self.write(">")
        self.new_line()
        self.graph(model.graph, "graph")
        for index, function in enumerate(model.functions):
            self.new_line()
            self.new_line()
            self.function(function, f"functions[{index}]")
        self.new_line()

    def opsets(self, opsets: Sequence[Any], prefix: str) -> None:
        def opset(entry: Any, _: str) -> None:
            self.write(f"{_string(entry.domain)} : {entry.version}")

        self.write(", opset_import: [")
        self.each(f"{prefix}opset_import", opsets, opset)
        self.write("]")

    def graph(self, graph: GraphProto, path: str) -> None:
        self.write(_name(graph.name or "graph"), path)
        self.signature(graph, path, self.value)
        declared: list[tuple[str, TensorProto | ValueInfoProto]] = [
            *((f"initializer[{i}]", tensor) for i, tensor in enumerate(graph.initializer)),
            *((f"value_info[{i}]", value) for i, value in enumerate(graph.value_info)),
        ]
        for index, (step, item) in enumerate(declared):
            self.write("," if index else " <")
            self.new_line(0 if index else 1)
            with self.part(f"{path}.{step}"):
                if isinstance(item, TensorProto):
                    self.write(f"{_tensor_head(item)} ")
                    self.write(_name(item.name), f"{path}.{step}.name")
                    self.write(f" = {_data(item)}")
                else:
                    self.value(item, f"{path}.{step}")
        if declared:
            self.new_line(-1)
            self.write(">")
        self.body(graph.node, path)

    def function(self, function: FunctionProto, path: str) -> None:
        self.write(f"<domain: {_string(function.domain)}")
        self.write(f", overload: {_string(function.overload)}" if function.overload else "")
        self.opsets(function.opset_import, f"{path}.")
        self.write(">")
        self.new_line()
        self.write(_name(function.name), path)
        if function.attribute or function.attribute_proto:
            self.write(" <" + ", ".join(map(_name, function.attribute)))
            self.write(", " if function.attribute and function.attribute_proto else "")
            self.each(f"{path}.attribute_proto", function.attribute_proto, self.attribute)
            self.write(">")
        self.signature(function, path, self.name)
        self.body(function.node, path)

    def signature(self, owner: Any, path: str, write: Callable[[Any, str], None]) -> None:
        self.write(" (")
        self.each(f"{path}.input", owner.input, write)
        self.write(") => (")
        self.each(f"{path}.output", owner.output, write)
        self.write(")")

    def body(self, nodes: Sequence[NodeProto], path: str) -> None:
        self.write(" {")
        for index, node in enumerate(nodes):
            self.new_line(0 if index else 1)
            with self.part(f"{path}.node[{index}]"):
                self.node(node, f"{path}.node[{index}]")
        self.new_line(-1 if nodes else 0)
        self.write("}")

    def node(self, node: NodeProto, path: str) -> None:
        self.write(f"[{_name(node.name)}] " if node.name else "")
        self.each(f"{path}.output", node.output, self.name)
        steps = (*(_text(node.domain).split(".") if node.domain else ()), node.op_type)
        self.write(" = " + ".".join(map(_name, steps)))
        self.write(f":{_name(node.overload)}" if node.overload else "")
        self.write("(")
        self.each(f"{path}.input", node.input, self.name)
        self.write(")")
        if node.attribute:
            self.write(" <")
            self.each(f"{path}.attribute", node.attribute, self.attribute)
            self.write(">")

    def name(self, name: str, _: str) -> None:
        self.write(_name(name))

    def value(self, value: ValueInfoProto, path: str) -> None:
        self.write(f"{type_text(value.type)} ".lstrip())
        self.write(_name(value.name), f"{path}.name")

    def attribute(self, attribute: AttributeProto, path: str) -> None:
        self.write(_name(attribute.name))
        kind = AttributeProto.AttributeType.Name(attribute.type).lower()
        if attribute.ref_attr_name:
            self.write(f": {kind}" if attribute.type else "")
            self.write(f" = @{_name(attribute.ref_attr_name)}")
        elif kind == "graph":
            self.write(" = ")
            self.graph(attribute.g, f"{path}.g")
        elif kind in _SINGLE:
            field, text = _SINGLE[kind]
            self.write(f" = {text(getattr(attribute, field))}")
        elif kind[:-1] in _SINGLE:
            items = [_SINGLE[kind[:-1]][1](item) for item in getattr(attribute, kind)]
            self.write(f"{'' if items else f': {kind}'} = [{', '.join(items)}]")
        else:  # the syntax has no form for it
            self.write(f" = {_string(f'({kind})')}")


def _text(text: str | bytes) -> str:
    """protobuf gives bytes for a string that is not UTF-8."""
    return text if isinstance(text, str) else text.decode(errors="replace")


def _string(text: str | bytes) -> str:
    escaped = _text(text).replace("\\", "\\\\").replace('"', '\\"')
    return '"' + _CONTROL.sub(lambda match: ascii(match[0])[1:-1], escaped) + '"'


def _name(name: str | bytes) -> str:
    name = _text(name)
    return name if _PLAIN_NAME.fullmatch(name) and name not in _KEYWORDS else _string(name)


def _tensor_type_text(tensor: Any) -> str:
    dims = [
        str(dim.dim_value) if dim.HasField("dim_value") else dim.dim_param and _name(dim.dim_param)
        for dim in tensor.shape.dim
    ]
    scalar = tensor.HasField("shape") and not dims
    shape = "" if scalar else f"[{','.join(dim or '?' for dim in dims)}]"
    return element_name(tensor.elem_type) + shape


def _tensor_head(tensor: TensorProto) -> str:
    shape = f"[{','.join(map(str, tensor.dims))}]" if tensor.dims else ""
    return element_name(tensor.data_type) + shape


def _tensor(tensor: TensorProto) -> str:
    external = tensor.data_location == TensorProto.EXTERNAL
    return f"{_tensor_head(tensor)} {'= ' if external else ''}{_data(tensor)}"


def _data(tensor: TensorProto) -> str:
    if tensor.data_location == TensorProto.EXTERNAL:
        entries = (f"{_string(e.key)}: {_string(e.value)}" for e in tensor.external_data)
        return f"[{', '.join(entries)}]"
    element = element_name(tensor.data_type)
    if prod(tensor.dims) > _MAX_SHOWN:
        return "{...}"
    if element == "string":
        return "{" + ", ".join(map(_string, tensor.string_data)) + "}"
    try:
        array = numpy_helper.to_array(tensor).ravel()
    except (KeyError, TypeError, ValueError):
        return "{...}"
    if element == "bool" or ("float" in element and element != "float"):
        array = array.view(f"u{array.itemsize}")  # the syntax takes these as bit patterns
    elif "complex" in element:
        array = array.view(array.real.dtype)
    return "{" + ", ".join(map(str, array)) + "}"


_SINGLE: dict[str, tuple[str, Callable[[Any], str]]] = {
    "float": ("f", lambda number: str(numpy.float32(number))),
    "int": ("i", str),
    "string": ("s", _string),
    "tensor": ("t", _tensor),
    "type_proto": ("tp", type_text),
}
