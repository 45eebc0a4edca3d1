"""A model computes a shape in a way that TVM's importer cannot follow.

## What it finds
The importer keeps the result of `Shape`, and any `Concat` of int64 lists, as a list of sizes. Only
a few operators take such a list, and arithmetic is not among them. Nor does it fold all that is
constant: a `Gather` with a list of indices, or a `Slice` of a constant, gives a tensor, which
`Reshape`, `Pad` and `Resize` do not take as their sizes. torch exports `F.pad` that way. Nor does
`Reshape` take one size out of such a list.

With a dynamic size, it also fails on a `Resize` to that size, and on an `Expand` of it to a
constant shape. From 0.27, a `Range` up to a size gets a length of its own, which the build cannot
broadcast against the size that it came from. That stops most position embeddings.

## What the toolchain says
```text
ValueError: Node cannot handle ShapeExpr inputs.
ValueError: Dynamic pads are not supported yet.
CodeGenVM cannot emit this Relax operator directly
```

## Example
```onnx
net (float[4,6] x) => (int64[2] y) <int64[2] k = {1, 2}> {
  s = Shape(x)
  y = Div(s, k)
}
```

## Fix
Export with fixed input sizes, and simplify the model so that its shapes are constants. If you give
`from_onnx` a `shape_dict`, give irlint the same sizes with `--input-shape`.
"""

from collections.abc import Iterator, Mapping, Sequence

from irlint_checks.core.finding import Related
from irlint_checks.core.rule import Fault, Setup, rule
from irlint_checks.onnx.back_ends.tvm.folding import (
    CONSTANT,
    SHAPE,
    SIZE,
    TAKE_SHAPES,
    TENSOR,
    Kind,
    has_name,
    kinds_in,
)
from irlint_checks.onnx.back_ends.tvm.tables import FORMS
from irlint_checks.onnx.graph import Graph, Node, Value

_NEED_SIZES = {"Pad": (1,), "Reshape": (1,), "Resize": (2, 3)}
_BROADCAST = ("Add", "Div", "Mul", "Sub")
_KEEP_LENGTHS = (
    *_BROADCAST, "Cast", "Concat", "Cos", "DequantizeLinear", "Einsum", "Gather", "Identity",
    "MatMul", "Neg", "QuantizeLinear", "Sin", "Squeeze", "Transpose", "Unsqueeze",
)  # fmt: skip


@rule("tvm/computed-shape", Graph)
def check(graph: Graph, setup: Setup) -> Iterator[Fault]:
    if graph is not graph.model.main:
        return
    for since, problems in _problems(graph).items():
        if not problems:
            continue
        severity = FORMS.releases.severity(FORMS.releases.since(since), setup)
        if severity is None or setup.stands_in:
            continue
        for node, problem, cause in problems:
            related = [Related(cause.location, f"`{cause.name}` is made here")]
            yield Fault(node.location, f"`{node.op}` {problem}", severity=severity, related=related)


def _problems(graph: Graph) -> dict[str, list[tuple[Node, str, Value]]]:
    """By the first release that has them."""
    kinds = kinds_in(graph)
    return {
        "0.25": [(node, *problem) for node in graph.order if (problem := _refused(node, kinds))],
        "0.27": list(_unequal_lengths(graph, kinds)),
    }


def _refused(node: Node, kinds: Mapping[Value, Kind]) -> tuple[str, Value] | None:
    shapes = [value for value in node.inputs if value and kinds.get(value) is SHAPE]
    if shapes and node.op not in TAKE_SHAPES and node.op != "If":
        return f"cannot take `{shapes[0].name}`, which is kept as a list of sizes", shapes[0]
    for value in filter(None, map(node.input, _NEED_SIZES.get(node.op, ()))):
        # `tvm/unsupported-form` has those that depend on an input's elements.
        if kinds.get(value) is TENSOR and value.constant:
            return f"needs the numbers in `{value.name}`, which are not worked out", value
    if node.op == "Reshape" and (size := node.input(0)) and kinds.get(size) is SIZE:
        return f"cannot take `{size.name}`, which is kept as one size", size
    if node.op == "Resize" and (dynamic := next(filter(has_name, shapes), None)):
        return f"cannot take the dynamic size in `{dynamic.name}`", dynamic
    if node.op == "Expand" and len(node.operands) == 2:
        data, wanted = node.operands
        (count, *_), rank = wanted.type.sizes or (None,), len(data.shape or ())
        if kinds.get(wanted) in (SHAPE, TENSOR) and count is not None and count < rank:
            return f"needs a size in `{wanted.name}` for each axis of {data.type}", wanted
        if kinds.get(wanted) is CONSTANT and node.model.dynamic_sizes & {*(data.shape or ())}:
            return f"cannot bring {data.type} to a constant shape", wanted
    return None


def _unequal_lengths(
    graph: Graph, kinds: Mapping[Value, Kind]
) -> Iterator[tuple[Node, str, Value]]:
    """Follows each `Range` up to a size, through the values in which its axis can be told."""
    ranges: dict[Value, Value] = {}
    descendants: set[Value] = set()
    for node in graph.order:
        made = [value for value in node.outputs if value]
        is_sized = any(kinds.get(each) in (SHAPE, SIZE) for each in node.operands)
        if node.op == "Range" and is_sized:
            ranges |= {value: value for value in made if _axes(value, value) == [-1]}
        elif own := next((each for each in node.operands if each in ranges), None):
            source, (axis,) = ranges[own], _axes(own, ranges[own])
            others = [each for each in node.operands if ranges.get(each) is not source]
            strangers = [each.shape or () for each in others if each not in descendants]
            meets = any(len(shape) >= -axis and shape[axis] not in (1, None) for shape in strangers)
            if meets and node.op in _BROADCAST and _is_built(node):
                yield node, "cannot match the length of a `Range` to another size", source
            elif not is_sized and _keeps_length(node, others, source):
                ranges |= {each: source for each in made if len(_axes(each, source)) == 1}
        if made and (made[0] in ranges or not descendants.isdisjoint(node.operands)):
            descendants.update(made)


def _is_built(node: Node) -> bool:
    """`CastLike` may want nothing of it but its type."""
    return node.live and {each.op for each in node.readers} != {"CastLike"}


def _keeps_length(node: Node, others: Sequence[Value], source: Value) -> bool:
    """Whether nothing else can have given the result an axis of that length."""
    is_kept = node.op in _KEEP_LENGTHS or (node.op == "Reshape" and source.type.sizes is None)
    return is_kept and all(e.shape is not None and not _axes(e, source) for e in others)


def _axes(value: Value, source: Value) -> list[int]:
    """Those that may have the length of a `Range`, counted from the end."""
    shape, length = value.shape or (), (source.type.sizes or (None,))[0]
    dims = enumerate(shape, -len(shape))
    return [at for at, dim in dims if (dim == length if length else not isinstance(dim, int))]
