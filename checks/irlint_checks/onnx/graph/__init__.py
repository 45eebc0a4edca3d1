"""The facts of a model, the same for every form that it is stored in.

Nothing here imports `onnx`, so that listing the rules stays quick.
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from math import prod
from typing import TYPE_CHECKING, Any, NamedTuple

from irlint_checks.core.facts import Fact, Note, NoteKind
from irlint_checks.core.finding import Fix, Location
from irlint_checks.core.hardware import Target
from irlint_checks.core.wording import size
from irlint_grammars.onnx.document import Document

if TYPE_CHECKING:
    from numpy.typing import NDArray
    from onnx import FunctionProto, GraphProto, NodeProto, TensorProto
    from onnx.defs import OpSchema

Dim = int | str | None
"""A size, the name of a dynamic one, or unknown."""
Shape = tuple[Dim, ...]


class Type(NamedTuple):
    """What is known of a value's type. Only a tensor has an element and a shape."""

    element: str | None = None
    shape: Shape | None = None
    container: bytes | None = None
    """The `TypeProto` of a sequence, map or optional."""
    container_name: str | None = None

    @property
    def name(self) -> str | None:
        """As operator schemas spell it: `tensor(float)`, `seq(tensor(int64))`."""
        return f"tensor({self.element})" if self.element else self.container_name

    @property
    def sizes(self) -> tuple[int, ...] | None:
        """The shape, if all of it is known."""
        sizes = tuple(dim for dim in self.shape or () if isinstance(dim, int))
        return sizes if sizes == self.shape else None

    def __str__(self) -> str:
        if self.container or self.shape is None:
            return self.element or self.container_name or "unknown"
        dims = ",".join("?" if dim is None else str(dim) for dim in self.shape)
        return f"{self.element or '?'}[{dims}]"


UNKNOWN = Type()


@dataclass(eq=False)
class Value:
    name: str
    path: str | None
    """Where it is defined. None for a name that is read but never defined."""
    graph: Graph
    type: Type = UNKNOWN
    producer: Node | None = None
    readers: list[Node] = field(default_factory=list)
    tensor: Tensor | None = None
    """The initializer or `Constant` that holds it."""
    content: NDArray[Any] | None = None
    """Its elements, if they are few. Where only some are known, an array of `Dim` objects."""
    constant: bool = False
    """It depends on no input's elements, so that a compiler can work it out beforehand."""

    @property
    def shape(self) -> Shape | None:
        return self.type.shape

    @property
    def numbers(self) -> list[Any] | None:
        """All its elements, if they are known."""
        if self.content is None or self.content.dtype == object:
            return None
        numbers: list[Any] = self.content.ravel().tolist()
        return numbers

    @property
    def scalar(self) -> float | None:
        """The one number that it holds, however many times."""
        numbers = self.numbers
        return numbers[0] if numbers and numbers.count(numbers[0]) == len(numbers) else None

    @property
    def location(self) -> Location:
        """Its definition, under the name of the first node that it matters to."""
        node = self.producer or next(iter(self.readers), None)
        return self.graph.model.locate(f"{self.path}.name", node)


@dataclass(kw_only=True, eq=False)
class Unreadable(Fact):
    location: Location
    cause: str


class External(NamedTuple):
    """Where a tensor's data is said to be, and what is wrong with that."""

    file: str
    problem: str | None
    since: str | None = None
    """The first release of onnxruntime that refuses it, if some take it."""


@dataclass(kw_only=True, eq=False)
class Tensor(Fact):
    """An initializer, or a tensor in an attribute."""

    model: Model
    path: str
    proto: TensorProto
    type: Type
    value: Value | None = None
    node: Node | None = None
    """The node whose attribute it is."""
    external: External | None = None
    stored: int | None = None
    """How many bytes of data it has, if known."""
    needed: int | None = None

    @property
    def name(self) -> str:
        return self.value.name if self.value else self.path

    @property
    def used(self) -> bool:
        """Back ends drop a constant that nothing reads before they look at its data."""
        return not self.value or bool(self.value.readers) or self.value in self.value.graph.outputs

    @property
    def location(self) -> Location:
        if self.node or not self.value:
            return self.model.locate(f"{self.path}.name", self.node)
        return self.model.locate(f"{self.path}.name", next(iter(self.value.readers), None))


@dataclass(kw_only=True, eq=False)
class Node(Fact):
    """One operation. A function's nodes are there once for each call, with that call's types."""

    graph: Graph
    path: str
    index: int
    proto: NodeProto
    name: str
    domain: str
    op: str
    """The operator, after its domain unless that is the default: `Conv`, `com.microsoft.Gelu`."""
    opset: int | None
    """None if its domain is not imported."""
    schema: OpSchema | None
    attributes: dict[str, Any]
    inputs: list[Value | None] = field(default_factory=list)
    outputs: list[Value | None] = field(default_factory=list)
    captured: list[Value] = field(default_factory=list)
    """What its subgraphs read from around them."""
    subgraphs: dict[str, Graph] = field(default_factory=dict)
    function: FunctionProto | None = None
    """The model's own function that it calls."""
    body: Graph | None = None
    recursive: bool = False
    """It calls a function that it is itself a part of."""
    conflict: str | None = None
    """Why ONNX's shape inference rejects its operands."""
    live: bool = False
    """An output of the model depends on it."""
    computed: bool = False
    """It is live and not constant, so that a compiler has to generate code for it."""

    @property
    def model(self) -> Model:
        return self.graph.model

    @property
    def location(self) -> Location:
        return self.at("op_type")

    @property
    def operands(self) -> list[Value]:
        return [value for value in (*self.inputs, *self.captured) if value]

    @property
    def result(self) -> Value | None:
        """Its first output."""
        return self.outputs[0] if self.outputs else None

    @property
    def result_type(self) -> Type:
        return self.result.type if self.result else UNKNOWN

    @property
    def readers(self) -> list[Node]:
        """Of any of its outputs."""
        return [reader for value in self.outputs if value for reader in value.readers]

    @property
    def certain(self) -> bool:
        """Whether each run of the model executes it."""
        return self.live and not self.graph.conditional

    def at(self, part: str) -> Location:
        return self.model.locate(f"{self.path}.{part}", self)

    def at_attribute(self, name: str) -> Location:
        for index, attribute in enumerate(self.proto.attribute):
            if attribute.name == name:
                return self.at(f"attribute[{index}]")
        return self.location

    def input(self, index: int) -> Value | None:
        return self.inputs[index] if index < len(self.inputs) else None

    def input_type(self, index: int) -> Type:
        return value.type if (value := self.input(index)) else UNKNOWN

    def source(self, index: int, op: str) -> Node | None:
        """The node that produces an operand, if it is of that operator."""
        value = self.input(index)
        return value.producer if value and value.producer and value.producer.op == op else None

    def integer(self, name: str, default: int) -> int:
        value = self.attributes.get(name)
        return value if isinstance(value, int) else default

    def integers(self, name: str) -> tuple[int, ...] | None:
        value = self.attributes.get(name)
        listed = isinstance(value, tuple) and all(isinstance(item, int) for item in value)
        return value if listed else None

    def text(self, name: str, default: str = "") -> str:
        value = self.attributes.get(name)
        return value if isinstance(value, str) else default


class Declaration(NamedTuple):
    """A type written for an input, an output or an inner value."""

    path: str
    name: str
    type: Type
    value: Value | None
    inferred: Type
    """What the value's definition gives, before this declaration is taken into account."""


@dataclass(kw_only=True, eq=False)
class Graph(Fact):
    """The main graph, a subgraph, or the body of a function."""

    model: Model
    path: str
    proto: GraphProto | FunctionProto
    opsets: Mapping[str, int]
    owner: Node | None = None
    is_function: bool = False
    conditional: bool = False
    """It is, or is inside, a branch or a loop, which may never run."""
    values: dict[str, Value] = field(default_factory=dict)
    inputs: list[Value] = field(default_factory=list)
    outputs: list[Value] = field(default_factory=list)
    nodes: list[Node] = field(default_factory=list)
    order: list[Node] = field(default_factory=list)
    """Each node after those that it reads from. Nodes in or behind a cycle are left out."""
    redefined: list[tuple[Value, Value]] = field(default_factory=list)
    """Each later definition of a name, with the first."""
    declarations: list[Declaration] = field(default_factory=list)

    def notes(self, targets: Sequence[Target]) -> Iterator[Note]:
        if self.is_function and self.model.calls(self.proto) != 1:
            return  # its types differ from call to call
        for path, value, defines in self._mentions():
            span = self.model.document.span(path)
            place = Location(self.model.document.source.path, span, None, path)
            if value.type != UNKNOWN:
                yield Note(NoteKind.HOVER, place, _describe(value))
                if defines:
                    yield Note(NoteKind.HINT, place, f": {value.type}")

    def _mentions(self) -> Iterator[tuple[str, Value, bool]]:
        for value in self.values.values():
            if value.path and not value.producer:
                yield f"{value.path}.name", value, False
        for index, value in enumerate(self.outputs):
            yield f"{self.path}.output[{index}].name", value, False
        for node in self.nodes:
            for side, values in (("input", node.inputs), ("output", node.outputs)):
                for index, operand in enumerate(values):
                    if operand:
                        hinted = side == "output" and node.op != "Constant"
                        yield f"{node.path}.{side}[{index}]", operand, hinted


@dataclass(kw_only=True, eq=False)
class Model(Fact):
    document: Document
    ir_version: int
    graphs: list[Graph] = field(default_factory=list)
    """The main graph comes first."""
    tensors: list[Tensor] = field(default_factory=list)
    declares_sizes: bool = False
    """The model itself fixes all sizes of its inputs."""
    assumes_ranks: bool = False
    """Some input has its rank only from a setting."""
    fixes: dict[tuple[str, str, bool], list[Fix]] = field(default_factory=dict)
    """Those that mend all nodes of one operator together, by operator, title and safety."""

    @property
    def main(self) -> Graph:
        return self.graphs[0]

    @cached_property
    def nodes(self) -> list[Node]:
        return [node for graph in self.graphs for node in graph.nodes]

    @cached_property
    def names(self) -> set[str]:
        """Every name of a value or a node, in any scope."""
        values = (name for graph in self.graphs for name in graph.values)
        return {*values, *(node.name for node in self.nodes)}

    @cached_property
    def dynamic_sizes(self) -> set[Dim]:
        """The names in its inputs' shapes. Other names may stand for sizes that are fixed."""
        dims = (dim for value in self.main.inputs for dim in value.shape or ())
        return {dim for dim in dims if isinstance(dim, str)}

    def calls(self, function: object) -> int:
        return sum(graph.proto is function for graph in self.graphs)

    def locate(self, path: str, node: Node | None = None) -> Location:
        file, span = self.document.source.path, self.document.span(path)
        if node:
            return Location(file, span, node.name or None, node.path)
        return Location(file, span, None, path.removesuffix(".name"))


def _describe(value: Value) -> str:
    text = f"{value.name}: {value.type}"
    if value.content is not None and value.content.size <= 16:
        items = ("?" if item is None else str(item) for item in value.content.ravel())
        return f"{text} = {{{', '.join(items)}}}"
    bits, sizes = element_bits(value.type.element), value.type.sizes
    return f"{text}, {size(-(-prod(sizes) * bits // 8))}" if bits and sizes else text


def element_bits(element: str | None) -> int | None:
    """None for strings, and for an unknown type."""
    digits = "".join(c if c.isdigit() else " " for c in element or "").split()
    return int(digits[0]) if digits else {"float": 32, "double": 64, "bool": 8}.get(element or "")
