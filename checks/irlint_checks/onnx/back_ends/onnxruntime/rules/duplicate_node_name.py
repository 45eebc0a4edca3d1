"""Two nodes of one graph have the same name.

## What it finds
`onnx.checker` does not mind, but onnxruntime refuses to load the model. It comes of merging models,
or of adding nodes in a loop under one name. Nodes with no name never clash.

## What the toolchain says
```text
This is an invalid model. Error: two nodes with same node name (act).
```

## Example
```onnx
[act] h = Relu(x)
[act] y = Sigmoid(h)
```

## Fix
Rename one of them, or leave the names out.
"""

from collections.abc import Iterator

from irlint_checks.core.finding import Related
from irlint_checks.core.rule import Fault, Setup, rule
from irlint_checks.onnx.graph import Graph, Node


@rule("onnxruntime/duplicate-node-name", Graph)
def check(graph: Graph, setup: Setup) -> Iterator[Fault]:
    named: dict[str, Node] = {}
    for node in () if graph.is_function else graph.nodes:
        # Constants become initializers before the names are compared.
        if node.name and node.op != "Constant" and named.setdefault(node.name, node) is not node:
            related = [Related(named[node.name].at("name"), "the first is here")]
            yield Fault(node.at("name"), f"a second node is named `{node.name}`", related=related)
