"""A node reads, or a graph returns, a value that nothing defines.

## What it finds
A name that is not an input, an initializer or a node's result, in its graph or in one around it. It
is usually left over from renaming an output or deleting a node. For an output, the finding names
the node whose result nothing reads, if there is just one that fits.

## What the toolchain says
```text
Node input 'hiden' is not a graph input, initializer, or output of a previous node.
This is an invalid model. Graph output (scores) does not exist in the graph.
```

## Example
```onnx
hidden = Relu(x)
y = Add(hiden, x)
```

## Fix
Use one name in both places.
"""

from collections.abc import Iterator

from irlint_checks.core.finding import Related
from irlint_checks.core.rule import Fault, Setup, rule
from irlint_checks.core.wording import nearest_name
from irlint_checks.onnx.graph import Graph, Value

_MAX_HINTS = 20


@rule("onnx/undefined-value", Graph)
def check(graph: Graph, setup: Setup) -> Iterator[Fault]:
    reads = [
        (node, index, value)
        for node in graph.nodes
        for index, value in enumerate(node.inputs)
        if value and not value.path
    ]
    for node, index, value in reads:
        message = f"`{node.op}` reads `{value.name}`, which nothing defines"
        if len(reads) <= _MAX_HINTS:
            others = (name for name, known in graph.values.items() if known.producer is not node)
            if nearest := nearest_name(value.name, others):
                message += f"; did you mean `{nearest}`?"
        yield Fault(node.at(f"input[{index}]"), message)
    for index, value in enumerate(graph.outputs):
        if not value.path and value.name not in graph.values:
            yield _missing_output(graph, f"{graph.path}.output[{index}].name", value)
        elif value.graph is not graph:
            message = (
                f"a subgraph cannot return the outer `{value.name}`; pass it through `Identity`"
            )
            yield Fault(
                graph.model.locate(f"{graph.path}.output[{index}].name", graph.owner), message
            )


def _missing_output(graph: Graph, path: str, output: Value) -> Fault:
    message = f"nothing produces the output `{output.name}`"
    unread = [v for v in graph.values.values() if v.producer and not v.readers and not v.constant]
    unread = [value for value in unread if value not in graph.outputs]
    declared = [each.type for each in graph.declarations if each.name == output.name]
    if len(unread) > 1:
        unread = [value for value in unread if value.type in declared]
    if len(unread) != 1:
        return Fault(graph.model.locate(path), message)
    return Fault(
        graph.model.locate(path, unread[0].producer),
        f"{message}; did you mean `{unread[0].name}`?",
        related=[Related(unread[0].location, f"nothing reads `{unread[0].name}`")],
    )
