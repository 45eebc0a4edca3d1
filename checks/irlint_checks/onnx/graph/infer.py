"""Gives each value its type, node by node, so that one fault does not hide the others."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence

from irlint_checks.onnx.graph import (
    UNKNOWN,
    Declaration,
    Dim,
    Graph,
    Model,
    Node,
    Type,
    Value,
    protos,
)
from irlint_checks.onnx.graph.fold import fold
from irlint_checks.onnx.graph.leniency import has_odd_switch
from irlint_checks.onnx.graph.operators import Inference
from irlint_checks.onnx.graph.protos import text

_RANDOM = re.compile("Random|Bernoulli|Multinomial")


def infer(model: Model, input_shapes: Mapping[str, tuple[int, ...]]) -> list[str]:
    """Gives a message for each of the shapes that the model's input cannot take."""
    declared, _ = _fixed_inputs(model.main, {})
    fixed, problems = _fixed_inputs(model.main, input_shapes)
    given = [
        pair for v, *pair in zip(model.main.inputs, declared, fixed, strict=True) if not v.tensor
    ]
    model.declares_sizes = all(own.sizes is not None for own, _ in given)
    model.assumes_ranks = any(own.shape is None and now.shape is not None for own, now in given)
    infer_graph(model.main, Inference(model.ir_version), fixed)
    _mark_live(model.main, computed=True)
    return problems


def infer_graph(graph: Graph, inference: Inference, given: Sequence[Type] = ()) -> None:
    """`given` is what is known of the inputs from outside."""
    declared = _declared(graph)
    for value, type_ in zip(graph.inputs, given, strict=False):
        if not value.tensor:
            value.type = type_
    for value in graph.values.values():
        if not value.producer:
            _declare(value, declared.pop(value.name, ()))
    in_order = set(graph.order)
    for node in (*graph.order, *(node for node in graph.nodes if node not in in_order)):
        _infer_node(node, inference)
        for result in filter(None, node.outputs):
            _declare(result, declared.pop(result.name, ()))
    for name, written in declared.items():
        graph.declarations += [Declaration(path, name, t, None, UNKNOWN) for path, t in written]


def infer_body(call: Node, body: Graph, inference: Inference) -> None:
    for formal, actual in zip(body.inputs, call.inputs, strict=False):
        if actual:
            formal.content, formal.constant = actual.content, actual.constant
    infer_graph(body, inference, [value.type if value else UNKNOWN for value in call.inputs])


def _infer_node(node: Node, inference: Inference) -> None:
    constant = all(value.constant for value in node.operands) and not _RANDOM.match(node.op)
    if node.body:
        infer_body(node, node.body, inference)
        types = [value.type for value in node.body.outputs]
    elif node.subgraphs:
        types = _infer_control_flow(node, inference)
    else:
        types = inference.output_types(node)
    for value, type_ in zip(node.outputs, types, strict=False):
        if value and not value.tensor:
            value.type = type_
    for value in filter(None, node.outputs):
        value.constant = constant or node.op in ("Shape", "Size")
    if node.schema and not node.conflict and node.result and not has_odd_switch(node):
        fold(node, node.result)


def _infer_control_flow(node: Node, inference: Inference) -> list[Type]:
    # What a loop carries may change its shape from one step to the next.
    carried = [Type(value.type.element) if value else UNKNOWN for value in node.inputs]
    given = {"Loop": [Type("int64"), Type("bool"), *carried[2:]], "Scan": carried}.get(node.op, [])
    for subgraph in node.subgraphs.values():
        infer_graph(subgraph, inference, given if len(given) == len(subgraph.inputs) else [])
    results = [[value.type for value in graph.outputs] for graph in node.subgraphs.values()]
    if node.op == "If" and len(results) == 2:
        return [_either(*pair) for pair in zip(*results, strict=False)]
    if node.op in ("Loop", "Scan"):
        return [Type(type_.element) for type_ in results[0][node.op == "Loop" :]]
    return []


def _either(one: Type, other: Type) -> Type:
    if one == other:
        return one
    if one.element != other.element:
        return UNKNOWN
    if one.shape is None or other.shape is None or len(one.shape) != len(other.shape):
        return Type(one.element)
    dims = zip(one.shape, other.shape, strict=True)
    return Type(one.element, tuple(a if a == b else None for a, b in dims))


def _declared(graph: Graph) -> dict[str, list[tuple[str, Type]]]:
    declared: dict[str, list[tuple[str, Type]]] = {}
    for field in ("value_info",) if graph.is_function else ("input", "output", "value_info"):
        for index, entry in enumerate(getattr(graph.proto, field)):
            written = f"{graph.path}.{field}[{index}]", protos.read_type(entry.type)
            declared.setdefault(text(entry.name), []).append(written)
    return declared


def _declare(value: Value, written: Sequence[tuple[str, Type]]) -> None:
    """A declaration fills in only what is unknown: those of an edited model are often stale."""
    inferred = value.type
    for path, type_ in written:
        value.graph.declarations.append(Declaration(path, value.name, type_, value, inferred))
        known = value.type
        if known == UNKNOWN:
            value.type = type_
        elif not known.container and not type_.container:
            shape = type_.shape if known.shape is None else known.shape
            if known.shape and type_.shape and len(known.shape) == len(type_.shape):
                dims = zip(known.shape, type_.shape, strict=True)
                shape = tuple(theirs if ours is None else ours for ours, theirs in dims)
            value.type = Type(known.element or type_.element, shape)


def _fixed_inputs(
    main: Graph, shapes: Mapping[str, tuple[int, ...]]
) -> tuple[list[Type], list[str]]:
    """A size that is given for a named dimension holds for that name in every input."""
    types = [
        protos.read_type(entry.type) for entry in main.proto.input if not isinstance(entry, str)
    ]
    named: dict[Dim, int] = {}
    problems = []
    for index, value in enumerate(main.inputs):
        if (sizes := shapes.get(value.name)) is None:
            continue
        shape = types[index].shape
        dims = list(zip(shape or (), sizes, strict=False))
        if shape is not None and (
            len(shape) != len(sizes) or any(isinstance(d, int) and d != n for d, n in dims)
        ):
            given = ",".join(map(str, sizes))
            problems.append(f"input `{value.name}` is {types[index]}, so it cannot be {given}")
        else:
            named |= {dim: size for dim, size in dims if isinstance(dim, str)}
            types[index] = types[index]._replace(shape=sizes)
    fixed = [t._replace(shape=t.shape and tuple(named.get(d, d) for d in t.shape)) for t in types]
    return fixed, problems


def _mark_live(graph: Graph, *, computed: bool) -> None:
    pending = [(value, computed) for value in graph.outputs]
    while pending:
        value, needed = pending.pop()
        node, needed = value.producer, needed and not value.constant
        if node and (not node.live or needed > node.computed):
            node.live, node.computed = True, needed
            pending += [(operand, needed) for operand in node.operands]
            for inner in (*node.subgraphs.values(), *filter(None, [node.body])):
                pending += [(result, needed) for result in inner.outputs]
