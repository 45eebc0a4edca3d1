"""A name is given to two values.

## What it finds
A graph assigns each name once. This finds a second input, initializer or result of the same name,
as merging two models often leaves, and a subgraph's result that hides an earlier value around it.
Two constants of one name only trouble `onnx.checker`, and are a warning unless `onnx` is a named
toolchain.

## What the toolchain says
```text
Graph must be in single static assignment (SSA) form, however 'h' has been used as output names
    multiple times.
This is an invalid model. Error: Duplicate definition of name (h).
```

## Example
```onnx
h = Relu(x)
h = Sigmoid(h)
```

## Fix
Rename one of them, with its readers. `onnx.compose.add_prefix` does that for a whole model.
"""

from collections.abc import Iterator

from irlint_checks.core.finding import Related
from irlint_checks.core.rule import Fault, Setup, rule
from irlint_checks.onnx.graph import Graph, Value
from irlint_checks.onnx.severities import checker_severity


@rule("onnx/duplicate-value", Graph)
def check(graph: Graph, setup: Setup) -> Iterator[Fault]:
    for value, first in (*graph.redefined, *_hidden(graph)):
        stored = value.tensor and first.tensor
        yield Fault(
            value.location,
            f"`{value.name}` is defined a second time",
            severity=checker_severity(setup) if stored else None,
            related=[Related(first.location, "it is first defined here")],
        )


def _hidden(graph: Graph) -> Iterator[tuple[Value, Value]]:
    scope = graph
    while scope.owner and not scope.is_function:
        owner, scope = scope.owner, scope.owner.graph
        for name, value in graph.values.items():
            outer = scope.values.get(name) if value.producer else None
            if outer and (not outer.producer or outer.producer.index < owner.index):
                yield value, outer
