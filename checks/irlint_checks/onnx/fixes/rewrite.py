"""Fixes that put other nodes in the place of one."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from itertools import count
from typing import TYPE_CHECKING, Any, NamedTuple

from irlint_checks.core.finding import Fix, Proposals
from irlint_checks.onnx.graph import Model, Node, Type
from irlint_grammars.onnx.document import Change, InsertAfter, Replace

if TYPE_CHECKING:
    from onnx import NodeProto

MAX_NODES_FIXED_SINGLY = 200
_AXES_AS_OPERAND = {"ReduceSum": 13, "Squeeze": 13, "Unsqueeze": 13}
"""The opset from which `axes` is no longer an attribute. For other reductions it is 18."""


class Builder:
    """Collects the nodes that replace one. The last takes over its name and its result."""

    def __init__(self, node: Node, taken: set[str]) -> None:
        self.node = node
        self._taken = taken
        self._nodes: list[NodeProto] = []
        self._others: list[Change] = []
        self._result: str | None = None

    def operand(self, index: int) -> str:
        return self.node.proto.input[index]

    def add(self, op: str, *operands: str, **attributes: Any) -> str:
        """Gives the name of the result."""
        from onnx import helper

        result = self._fresh(f"{self.node.proto.output[0]}_{op.lower()}")
        name = self._fresh(f"{self.node.name}_{op}") if self.node.name else None
        self._nodes.append(helper.make_node(op, operands, [result], name, **attributes))
        return result

    def constant(self, value: float | Sequence[int], element: str | None = None) -> str:
        """Of the first operand's type, unless another is given."""
        import numpy
        from onnx import numpy_helper

        from irlint_checks.onnx.graph.tensors import numpy_type

        dtype = numpy_type(element or self.node.input_type(0).element)
        return self.add("Constant", value=numpy_helper.from_array(numpy.array(value, dtype)))

    def over_axes(self, op: str, operand: str, axes: Sequence[int], **attributes: Any) -> str:
        """An operator that takes `axes`, in the form of the model's opset."""
        if (self.node.opset or 0) >= _AXES_AS_OPERAND.get(op, 18):
            return self.add(op, operand, self.constant(list(axes), "int64"), **attributes)
        return self.add(op, operand, axes=list(axes), **attributes)

    def new_input(self, type_: Type) -> str:
        from onnx import helper

        from irlint_checks.onnx.graph.protos import type_proto

        main = self.node.model.main
        name = self._fresh(f"{self.node.proto.output[0]}_from_host")
        last = f"{main.path}.input[{len(main.inputs) - 1}]"
        self._others.append(InsertAfter(last, [helper.make_value_info(name, type_proto(type_))]))
        return name

    def changes(self) -> list[Change]:
        last = self._nodes[-1]
        last.output[0] = self._result or self.node.proto.output[0]
        if self.node.name:
            last.name = self.node.name
        for made in self._nodes:
            made.metadata_props.extend(self.node.proto.metadata_props)
            if isinstance(text := self.node.proto.doc_string, str) and text:
                made.doc_string = text
        return [Replace(self.node.path, self._nodes), *self._others]

    def bypass(self, reader: Node) -> None:
        """This node becomes a copy of its operand, and so does its only reader."""
        from onnx import helper

        self._result = copy = self.add("Identity", self.operand(0))
        through = helper.make_node("Identity", [copy], reader.proto.output, reader.name or None)
        through.metadata_props.extend(reader.proto.metadata_props)
        self._others.append(Replace(reader.path, [through]))

    def _fresh(self, stem: str) -> str:
        names = (f"{stem}_{number}" if number > 1 else stem for number in count(1))
        name = next(name for name in names if name not in self._taken)
        self._taken.add(name)
        return name


class Rewrite(NamedTuple):
    title: str
    safe: bool
    build: Callable[[Builder], object]


def keeps_precision(node: Node) -> bool:
    """Whether results on the way may be rounded. In float16 they also overflow, or vanish."""
    return node.input_type(0).element in ("float", "double", "int64")


Rewrites = Callable[[Node], Sequence[Rewrite]]
"""The ways to mend a node, best first. There is none for a node without the fault."""


def rewriting(node: Node, rewrites: Rewrites) -> Proposals:
    """In a binary or large model, each fix also mends the other nodes with a rewrite of its title.

    Every binary edit changes the length of the graph, so that no two could be applied together, and
    each fix is verified by reading the whole model again.
    """

    def propose() -> Iterator[Fix]:
        model = node.model
        for rewrite in rewrites(node) if _rewritable(node) else ():
            safe = rewrite.safe and not model.assumes_ranks
            kind = node.op, rewrite.title, rewrite.safe
            if len(model.nodes) <= MAX_NODES_FIXED_SINGLY and model.document.span(node.path):
                yield from fix(model, rewrite.title, safe, changes_for([(node, rewrite)]))
                continue
            if kind not in model.fixes:
                alike = {
                    other.path: (other, theirs)
                    for other in model.nodes
                    if other.op == node.op and _rewritable(other)
                    for theirs in rewrites(other)
                    if (other.op, theirs.title, theirs.safe) == kind
                }
                changes = changes_for(list(alike.values()))
                model.fixes[kind] = list(fix(model, rewrite.title, safe, changes))
            yield from model.fixes[kind]

    return propose


def fix(model: Model, title: str, safe: bool, changes: Sequence[Change]) -> Iterator[Fix]:
    if edits := model.document.edits(changes):
        yield Fix(title, safe, edits)


def changes_for(pairs: Sequence[tuple[Node, Rewrite]]) -> list[Change]:
    taken = set(pairs[0][0].model.names if pairs else ())
    changes = []
    for node, rewrite in pairs:
        builder = Builder(node, taken)
        rewrite.build(builder)
        changes += builder.changes()
    return changes


def _rewritable(node: Node) -> bool:
    """A function's node is rewritten only if no other call could mean something else by it."""
    graph = node.graph
    while graph.owner:
        if graph.is_function and node.model.calls(graph.proto) > 1:
            return False
        graph = graph.owner.graph
    names = (node.proto.name, *node.proto.input, *node.proto.output)
    whole = bool(node.inputs and node.inputs[0]) and len(node.outputs) == 1 and all(node.outputs)
    return whole and node.schema is not None and all(isinstance(name, str) for name in names)
