"""Nodes that stand too early in their graph, and the fix that sorts them."""

from collections.abc import Iterator
from functools import cache

from irlint_checks.core.finding import Fix, Related
from irlint_checks.core.rule import Fault
from irlint_checks.onnx.fixes.rewrite import fix
from irlint_checks.onnx.graph import Graph, Node, Value
from irlint_grammars.onnx.document import Move


def early_reads(graph: Graph) -> Iterator[tuple[Node, Value, Fault]]:
    """Each such node, the first value that it reads too early, and the fault."""
    if graph.order == graph.nodes or len(graph.order) < len(graph.nodes):
        return

    @cache
    def sort() -> list[Fix]:
        places = zip(graph.nodes, graph.order, strict=True)
        moves = [Move(place.path, node.path) for place, node in places if place is not node]
        return list(fix(graph.model, "Sort the nodes", True, moves))

    for node in graph.nodes:
        for value in node.operands:
            if value.graph is graph and value.producer and value.producer.index > node.index:
                fault = Fault(
                    node.location,
                    f"`{node.op}` reads `{value.name}` before the node that produces it",
                    related=[Related(value.location, f"`{value.name}` is produced here")],
                    fixes=sort,
                )
                yield node, value, fault
                break
