"""The type or shape written for a value contradicts what the graph computes.

## What it finds
Outputs and `value_info` entries go stale when a model is edited. A wrong element type, or an input
with no type, stops onnxruntime. A wrong shape, or an input or output with no shape, mostly troubles
`onnx.checker` alone, and is a warning unless `onnx` is a named toolchain. Stale shapes can also
stop onnxruntime's optimiser where a long skip connection ends, so the first such node gets a
warning. So does a linear layer whose operand is still declared with a size that an input has made
dynamic. Otherwise dynamic dimensions never conflict.

## What the toolchain says
```text
Type Error: Type (tensor(float16)) of output arg (y) of node (act) does not match expected type
    (tensor(float)).
[ShapeInferenceError] Inferred shape and existing shape differ in dimension 0: (3) vs (2)
Field 'shape' of 'type' is required but missing.
```

## Example
```onnx
net (float[2,3] x) => (float[2,3] y) {
  y = Transpose<perm = [1, 0]>(x)
}
```

## Fix
Correct the declaration. Stale `value_info` entries can simply be deleted; of several in one graph,
only the first is reported.
"""

from collections.abc import Iterator

from irlint_checks.core.finding import Location, Severity
from irlint_checks.core.rule import Fault, Setup, rule
from irlint_checks.core.wording import counted
from irlint_checks.onnx.graph import Declaration, Graph, Node, Type
from irlint_checks.onnx.severities import checker_severity, runtime_severity

_JOINS = ("Add", "Concat", "Div", "Mul", "Sub")
_LONG_SKIP = 5
"""In nodes. The two ends of a shorter one are corrected together."""


@rule("onnx/declared-type", Graph)
def check(graph: Graph, setup: Setup) -> Iterator[Fault]:
    stale: list[Fault] = []
    for declared in graph.declarations:
        written, inferred = declared.type, declared.inferred
        field = declared.path.rpartition(".")[2].partition("[")[0]
        if written.name and inferred.name and written.name != inferred.name:
            # Back ends do not look at the `value_info` of an input, and trust a constant itself.
            value, severity = declared.value, runtime_severity(setup)
            if field == "value_info" and value and (value.tensor or not value.producer):
                severity = Severity.WARNING
            elif field == "output" and value and value.tensor and not graph.owner:
                severity = checker_severity(setup)
            yield Fault(_place(graph, declared), _conflict(declared), severity=severity)
        elif _shapes_differ(written, inferred):
            fault = Fault(_place(graph, declared), _conflict(declared))
            fault.severity, fault.guessed = checker_severity(setup), graph.conditional
            if field == "input" and declared.value and declared.value.tensor:
                fault.severity = runtime_severity(setup)  # the default of an input
            if field == "value_info":
                stale.append(fault)
            else:
                yield fault
        elif not graph.owner and field != "value_info" and not written.container:
            if not written.element and field == "input":
                message = f"input `{declared.name}` has no type"
                yield Fault(_place(graph, declared), message, severity=runtime_severity(setup))
            elif not written.element or written.shape is None:
                lacks = "shape" if written.element else "type"
                message = f"{field} `{declared.name}` has no {lacks}, which `onnx.checker` requires"
                yield Fault(_place(graph, declared), message, severity=checker_severity(setup))
    if len(stale) > 1:
        stale[0].message += f", and likewise {counted(len(stale) - 1, 'more value')}"
    yield from stale[:1]
    if "onnxruntime" in setup.selection.back_ends:
        yield from _first_join(graph) if stale else _frozen_layer(graph)


def _frozen_layer(graph: Graph) -> Iterator[Fault]:
    """onnxruntime turns `MatMul` and `Add` into `Gemm`, reshaping by the declared sizes."""
    dynamic = {dim for value in graph.inputs for dim in value.shape or () if isinstance(dim, str)}
    for declared in graph.declarations if dynamic and not graph.owner else ():
        value, sizes = declared.value, declared.type.sizes or ()
        dims = zip(declared.inferred.shape or (), sizes, strict=False)
        frozen = next(((dim, size) for dim, size in dims if dim in dynamic), None)
        if not value or not value.producer or not frozen or len(sizes) < 3:
            continue
        for node in filter(_is_linear_layer, value.readers):
            message = (
                f"`{value.name}` is still declared as {declared.type}, so onnxruntime's optimiser "
                f"makes this `MatMul` fail unless `{frozen[0]}` is {frozen[1]}"
            )
            yield Fault(node.location, message, severity=Severity.WARNING)
            return


def _is_linear_layer(node: Node) -> bool:
    readers = [reader.op for reader in node.readers]
    weights = node.input_type(1).sizes or ()
    return node.op == "MatMul" and len(weights) == 2 and readers == ["Add"]


def _first_join(graph: Graph) -> Iterator[Fault]:
    """onnxruntime corrects stale shapes a step at a time, so the two ends of a skip may differ."""
    stale = {
        each.value: each.type
        for each in graph.declarations
        if each.value and _shapes_differ(each.type, each.inferred)
    }
    for early in (*graph.inputs, *stale):
        start = early.producer.index if early.producer else 0
        for node in early.readers:
            if node.op not in _JOINS or node.conflict or node.index - start < _LONG_SKIP:
                continue
            for late in node.operands:
                if late is not early and late in stale and _clash(node, early.type, stale[late]):
                    message = (
                        f"onnxruntime may refuse `{node.op}` of {early.type} and `{late.name}`, "
                        f"which is still declared as {stale[late]}"
                    )
                    yield Fault(node.location, message, severity=Severity.WARNING)
                    return


def _clash(node: Node, one: Type, other: Type) -> bool:
    sizes, others = one.sizes or (), other.sizes or ()
    pairs = list(zip(reversed(sizes), reversed(others), strict=False))[::-1]
    if node.op == "Concat" and pairs:
        del pairs[node.integer("axis", 0) % len(pairs)]
    return any(a != b and (node.op == "Concat" or 1 not in (a, b)) for a, b in pairs)


def _shapes_differ(one: Type, other: Type) -> bool:
    if one.shape is None or other.shape is None:
        return False
    dims = zip(one.shape, other.shape, strict=False)
    return len(one.shape) != len(other.shape) or any(
        isinstance(a, int) and isinstance(b, int) and a != b for a, b in dims
    )


def _conflict(declared: Declaration) -> str:
    producer = declared.value and declared.value.producer
    origin = f"`{producer.op}` gives" if producer else "it is"
    return f"`{declared.name}` is declared as {declared.type}, but {origin} {declared.inferred}"


def _place(graph: Graph, declared: Declaration) -> Location:
    return graph.model.locate(declared.path, declared.value.producer if declared.value else None)
