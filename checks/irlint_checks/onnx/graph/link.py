"""Builds a model's graphs: which value each name means, and in what order the nodes can run."""

from __future__ import annotations

import heapq
from collections import Counter
from collections.abc import Callable, Mapping
from typing import Any

import numpy
from onnx import AttributeProto, FunctionProto, GraphProto, NodeProto, TensorProto

from irlint_checks.onnx.graph import Graph, Model, Node, Type, Value, protos
from irlint_checks.onnx.graph.protos import text
from irlint_checks.onnx.graph.tensors import read_tensor
from irlint_grammars.onnx.document import Document
from irlint_grammars.source import Source

MAX_CALL_DEPTH = 24
MAX_INLINED_NODES = 100_000
_LITERALS = {"float": numpy.float32, "int": numpy.int64}

_Arguments = Mapping[str, tuple[str, AttributeProto]]
"""The attributes that a function is called with, each with the path where it is written."""


class Linker:
    def __init__(self, document: Document, read: Callable[[str], Source | None]) -> None:
        self._read = read
        self._proto = document.model
        self._functions = {
            (protos.domain_name(function.domain), function.name, function.overload): (i, function)
            for i, function in enumerate(self._proto.functions)
        }
        self._calling: list[FunctionProto] = []
        self._inlined = 0
        self.model = Model(document=document, ir_version=self._proto.ir_version)
        self.gave_up = False
        """Some calls were not followed."""

    def link(self) -> Model:
        opsets = protos.opsets(self._proto.opset_import)
        if not opsets and 0 < self._proto.ir_version < 3:
            opsets = {"": 1}
        self._fill(
            Graph(model=self.model, path="graph", proto=self._proto.graph, opsets=opsets), {}
        )
        return self.model

    def inline(self, call: Node, function: FunctionProto, path: str) -> Graph:
        """The body of a function, with the attributes of one call."""
        arguments = {
            attribute.name: (f"{at}[{index}]", attribute)
            for at, attributes in (
                (f"{path}.attribute_proto", function.attribute_proto),
                (f"{call.path}.attribute", call.proto.attribute),
            )
            for index, attribute in enumerate(attributes)
        }
        body = Graph(
            model=self.model,
            path=path,
            proto=function,
            opsets={**call.graph.opsets, **protos.opsets(function.opset_import)},
            owner=call,
            is_function=True,
            conditional=call.graph.conditional,
        )
        self._calling.append(function)
        self._inlined += len(function.node) + 1
        self._fill(body, arguments)
        self._calling.pop()
        return body

    def _fill(self, graph: Graph, arguments: _Arguments) -> None:
        self.model.graphs.append(graph)
        proto = graph.proto
        for index, declared in enumerate(proto.input):
            name = _declared_name(declared)
            graph.inputs.append(_define(graph, name, f"{graph.path}.input[{index}]"))
        if isinstance(proto, GraphProto):
            self._add_initializers(graph, proto)
        pending = [self._add_node(graph, node, arguments) for node in proto.node]
        # Only now are all names known, also those that are defined after their use.
        for node, written_at in pending:
            node.inputs = [_read(graph, text(name), node) for name in node.proto.input]
            self._add_inner_parts(node, written_at, arguments)
        for declared in proto.output:
            name = _declared_name(declared)
            graph.outputs.append(_read(graph, name, None) or Value(name, None, graph))
        graph.order = _sorted(graph)

    def _add_initializers(self, graph: Graph, proto: GraphProto) -> None:
        for index, tensor in enumerate(proto.initializer):
            name, path = text(tensor.name), f"{graph.path}.initializer[{index}]"
            value = graph.values.get(name)
            if value is None or value.tensor:  # otherwise it is the default of an input
                value = _define(graph, name, path)
            self._add_tensor(path, tensor, value, None)
        for index, sparse in enumerate(proto.sparse_initializer):
            name = text(sparse.values.name)
            path = f"{graph.path}.sparse_initializer[{index}]"
            value = graph.values.get(name) or _define(graph, name, path)
            value.type = Type(protos.ELEMENTS.get(sparse.values.data_type), tuple(sparse.dims))
            value.constant = True

    def _add_tensor(
        self, path: str, proto: TensorProto, value: Value | None, node: Node | None
    ) -> None:
        tensor, content = read_tensor(self.model, path, proto, self._read)
        tensor.value, tensor.node = value, node
        self.model.tensors.append(tensor)
        if value:
            value.tensor, value.type, value.content = tensor, tensor.type, content
            value.constant = True

    def _add_node(
        self, graph: Graph, proto: NodeProto, arguments: _Arguments
    ) -> tuple[Node, dict[str, str]]:
        path = f"{graph.path}.node[{len(graph.nodes)}]"
        written_at: dict[str, str] = {}
        if graph.owner and any(attribute.ref_attr_name for attribute in proto.attribute):
            proto, written_at = _with_arguments(proto, arguments)
        domain, op = protos.domain_name(proto.domain), text(proto.op_type)
        opset = graph.opsets.get(domain)
        node = Node(
            graph=graph,
            path=path,
            index=len(graph.nodes),
            proto=proto,
            name=text(proto.name),
            domain=domain,
            op=f"{domain}.{op}" if domain else op,
            opset=opset,
            schema=protos.find_schema(domain, op, opset),
            attributes={text(a.name): protos.attribute_value(a) for a in proto.attribute},
        )
        for index, name in enumerate(proto.output):
            output = _define(graph, text(name), f"{path}.output[{index}]") if name else None
            if output:
                output.producer = node
            node.outputs.append(output)
        graph.nodes.append(node)
        return node, written_at

    def _add_inner_parts(self, node: Node, written_at: dict[str, str], outer: _Arguments) -> None:
        result = node.result if node.op == "Constant" else None
        for index, (name, value) in enumerate(node.attributes.items()):
            path = written_at.get(name) or f"{node.path}.attribute[{index}]"
            if isinstance(value, TensorProto):
                self._add_tensor(f"{path}.t", value, result, node)
            elif isinstance(value, GraphProto):
                node.subgraphs[name] = Graph(
                    model=self.model,
                    path=f"{path}.g",
                    proto=value,
                    opsets=node.graph.opsets,
                    owner=node,
                    conditional=True,
                )
                self._fill(node.subgraphs[name], outer)
            elif result and name in ("value_float", "value_floats", "value_int", "value_ints"):
                kind = _LITERALS[name.removeprefix("value_").removesuffix("s")]
                if numpy.asarray(value).dtype.kind == numpy.dtype(kind).kind:
                    result.content = numpy.asarray(value, kind)
        called = self._functions.get((node.domain, node.proto.op_type, node.proto.overload))
        if called and not node.schema:
            index, node.function = called
            node.recursive = any(function is node.function for function in self._calling)
            if node.recursive:
                return
            if len(self._calling) < MAX_CALL_DEPTH and self._inlined < MAX_INLINED_NODES:
                node.body = self.inline(node, node.function, f"functions[{index}]")
            else:
                self.gave_up = True


def _with_arguments(proto: NodeProto, arguments: _Arguments) -> tuple[NodeProto, dict[str, str]]:
    """A copy in which each `@name` has its argument's value, and where those are written."""
    copy, written_at = NodeProto(), {}
    copy.CopyFrom(proto)
    del copy.attribute[:]
    for attribute in proto.attribute:
        if not attribute.ref_attr_name:
            copy.attribute.append(attribute)
        elif attribute.ref_attr_name in arguments:
            written_at[attribute.name], argument = arguments[attribute.ref_attr_name]
            copy.attribute.append(argument)
            copy.attribute[-1].name = text(attribute.name)
    return copy, written_at


def _declared_name(declared: Any) -> str:
    """A graph declares a name with its type, and a function just the name."""
    return text(getattr(declared, "name", declared))


def _define(graph: Graph, name: str, path: str) -> Value:
    value = Value(name, path, graph)
    first = graph.values.setdefault(name, value)
    if first is not value:
        graph.redefined.append((value, first))
    return value


def _read(graph: Graph, name: str, reader: Node | None) -> Value | None:
    """The value of a name in a graph or in those around it. An empty name is no operand."""
    if not name:
        return None
    scope, through = graph, None
    while name not in scope.values and scope.owner and not scope.is_function:
        scope, through = scope.owner.graph, scope.owner
    value = scope.values.get(name) or Value(name, None, graph)
    if through and value.path:
        through.captured.append(value)
    caller = graph.owner if graph.is_function else None
    if caller and value in graph.inputs and not caller.input(graph.inputs.index(value)):
        return None  # an optional operand that this call leaves out
    if reader:
        value.readers.append(reader)
    return value


def _sorted(graph: Graph) -> list[Node]:
    """As close to the written order as can be."""
    waiting: Counter[Node] = Counter()
    followers: dict[Node, list[Node]] = {}
    for node in graph.nodes:
        for value in node.operands:
            if value.producer and value.graph is graph:
                waiting[node] += 1
                followers.setdefault(value.producer, []).append(node)
    ready = [node.index for node in graph.nodes if node not in waiting]
    order = []
    while ready:
        order.append(graph.nodes[heapq.heappop(ready)])
        for follower in followers.get(order[-1], ()):
            waiting[follower] -= 1
            if not waiting[follower]:
                heapq.heappush(ready, follower.index)
    return order
