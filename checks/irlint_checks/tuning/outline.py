"""As much of a workload as a trace refers to: its functions, blocks and loops."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any, NamedTuple

from irlint_checks.tuning.graph import Graph, GraphError, Node

_REDUCTION = 2
_MAX_VISITS_PER_NODE = 50


@dataclass(slots=True)
class LoopShape:
    extent: int | None
    annotations: frozenset[str]
    thread: bool
    reduces: bool = False
    """It runs over an axis that a block reduces."""


class BlockShape(NamedTuple):
    name: str
    function: str
    loops: tuple[int, ...]
    """Those around it inside its parent block, outermost first, as positions in `loops`."""
    parent: int | None
    """The block whose body holds it."""
    annotations: frozenset[str]
    reads: int
    writes: int
    reduces: bool


@dataclass
class Outline:
    functions: dict[str, list[str]] = field(default_factory=dict)
    """Each function's parameters, as people write them."""
    attributes: set[str] = field(default_factory=set)
    """The names of the functions' attributes."""
    blocks: list[BlockShape] = field(default_factory=list)
    loops: list[LoopShape] = field(default_factory=list)

    @property
    def static(self) -> bool:
        return all(loop.extent is not None for loop in self.loops)

    def describe(self) -> str:
        """`main(A: float32[128, 128], n: int32), with the blocks C, D`"""
        heads = ", ".join(f"{name}({', '.join(own)})" for name, own in self.functions.items())
        inner = [block.name for block in self.blocks if block.parent is not None]
        listed = ", ".join(inner[:8]) + ", ..." * (len(inner) > 8)
        return heads + (f", with the block{'s' * (len(inner) > 1)} {listed}" if inner else "")


def outline_of(graph: Graph) -> Outline | None:
    """None if the graph has parts that are not understood."""
    if graph.root is None:  # TVM takes that
        return None
    if not (isinstance(graph.root, Node) and graph.root.name == "IRModule"):
        raise GraphError("does not hold an IRModule")
    outline = Outline()
    try:
        for variable, function in graph.root.fields["functions"].items():
            name, fields = variable.fields["name_hint"], function.fields
            buffers = fields.get("buffer_map") or {}
            outline.functions[name] = [_parameter(buffers.get(p, p)) for p in fields["params"]]
            if fields["attrs"]:
                outline.attributes.update(map(str, fields["attrs"].fields["__dict__"] or ()))
            _add_body(outline, name, fields["body"], len(graph.nodes) * _MAX_VISITS_PER_NODE)
    except (LookupError, TypeError, AttributeError):
        return None
    return outline


def _add_body(outline: Outline, function: str, body: Node, budget: int) -> None:
    pending: list[tuple[Any, tuple[int, ...], int | None]] = [(body, (), None)]
    by_variable: dict[Node, LoopShape] = {}
    while pending:
        node, loops, parent = pending.pop()
        if (budget := budget - 1 - len(loops)) < 0 or node.opaque:
            raise LookupError
        fields = node.fields
        if node.name == "For":
            loop = LoopShape(
                _constant(fields["extent"]), _keys(fields), bool(fields["thread_binding"])
            )
            by_variable[fields["loop_var"]] = loop
            loops = (*loops, len(outline.loops))
            outline.loops.append(loop)
        elif node.name == "BlockRealize":
            values, fields = fields["iter_values"], fields["block"].fields
            for axis, value in zip(fields["iter_vars"], values, strict=False):
                if axis.fields["iter_type"] == _REDUCTION and value in by_variable:
                    by_variable[value].reduces = True
            access = len(fields["reads"]), len(fields["writes"]), bool(fields["init"])
            name = str(fields["name_hint"])
            outline.blocks.append(BlockShape(name, function, loops, parent, _keys(fields), *access))
            loops, parent = (), len(outline.blocks) - 1
            if fields["init"]:
                pending.append((fields["init"], (), -1))
        inner = fields.get("seq") or [fields.get(key) for key in ("body", "then_case", "else_case")]
        pending += [(child, loops, parent) for child in reversed(inner) if child]


def _keys(fields: dict[str, Any]) -> frozenset[str]:
    return frozenset(map(str, fields["annotations"] or ()))


def _constant(node: Node) -> int | None:
    value = node.fields["value"] if node.name == "IntImm" else None
    return value if isinstance(value, int) else None


def _parameter(node: Node) -> str:
    typed = node.fields["ty"].fields if "ty" in node.fields else node.fields
    dtype = typed.get("dtype", "handle")
    text = f"{node.fields['name']}: {dtype.fields['dtype'] if isinstance(dtype, Node) else dtype}"
    if "shape" not in typed:
        return text
    return f"{text}[{', '.join(map(_dimension, typed['shape']))}]"


def _dimension(node: Node) -> str:
    return str(node.fields["value"] if node.name == "IntImm" else node.fields.get("name", "?"))
