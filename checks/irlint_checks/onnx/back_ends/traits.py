"""The traits of a node, in which the tables of what each back end refuses are written.

A trait is a word: `type=int64`, `rank=3` and `since=13` for the first operand and the operator's
version, `mode=cubic` for an attribute, and `has:`, `no:`, `computed:`, `constant:`, `gives:` or
`omits:` before the name of an attribute, an operand or a result. `_DERIVED` has the others.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator

from irlint_checks.onnx.graph import Node
from irlint_checks.onnx.graph.shapes import dims_in
from irlint_checks.onnx.graph.signature import signature_of

_WORDING = {
    "type=": "of {}",
    "rank=": "of rank {}",
    "since=": "in its version {}",
    "operands=": "of {} operands",
    "has:": "with `{}`",
    "no:": "without `{}`",
    "computed:": "with a computed `{}`",
    "constant:": "with a constant `{}`",
    "gives:": "with the result `{}`",
    "omits:": "with the result `{}` left out",
}


def traits(node: Node) -> set[str]:
    derived = (name for name, (_, holds) in _DERIVED.items() if holds(node))
    return {*_plain(node), *derived}


def described(trait: str) -> str:
    """As it follows an operator's name."""
    for prefix, wording in _WORDING.items():
        if trait.startswith(prefix):
            return wording.format(trait.removeprefix(prefix))
    return _DERIVED[trait][0] if trait in _DERIVED else f"with `{trait.replace('=', ' = ')}`"


def _plain(node: Node) -> Iterator[str]:
    first = node.input_type(1 if node.op == "Where" else 0)
    if first.element:
        yield f"type={first.element}"
    if first.shape is not None:
        yield f"rank={len(first.shape)}"
    if node.schema:
        yield f"since={node.schema.since_version}"
    if not (formals := signature_of(node)):
        return
    for name in formals.attributes:
        value = node.attributes.get(name)
        yield f"no:{name}" if value is None else f"has:{name}"
        if isinstance(value, (str, int)):
            yield f"{name}={value}"
    for index, formal in enumerate(formals.inputs):
        if formal.option == "Variadic":
            yield f"operands={len(node.inputs) - index}"
        elif operand := node.input(index):
            yield f"has:{formal.name}"
            yield f"{'constant' if operand.constant else 'computed'}:{formal.name}"
        else:
            yield f"no:{formal.name}"
    for formal, result in zip(formals.outputs, node.outputs, strict=False):
        yield f"{'gives' if result else 'omits'}:{formal.name}"


def _beyond_one(name: str) -> Callable[[Node], bool]:
    return lambda node: max(node.integers(name) or [node.integer(name, 1)]) > 1


def _scales(node: Node) -> list[float | None]:
    """Those of a `Resize`, or what its `sizes` amount to."""
    if node.op != "Resize" or "axes" in node.attributes:
        return []
    if (operand := node.input(2)) and operand.numbers:
        return operand.numbers
    if node.text("keep_aspect_ratio_policy", "stretch") != "stretch":
        return []
    pairs = zip(node.input_type(0).shape or (), dims_in(node.input(3)) or (), strict=False)
    return [
        new / old if isinstance(old, int) and isinstance(new, int) and old else None
        for old, new in pairs
    ]


def _is_spatial(node: Node) -> bool:
    scales = _scales(node)
    return len(scales) > 2 and scales[:2] == [1, 1] and any(s not in (1, None) for s in scales)


def is_shrinking(node: Node) -> bool:
    return any(scale is not None and scale < 1 for scale in _scales(node))


def _has_one_mask_row(node: Node) -> bool:
    """As a padding mask has, for all the queries of an `Attention`."""
    mask, queries = (node.input_type(index).shape or () for index in (3, 0))
    rows = queries[-2] if node.op == "Attention" and len(queries) > 2 else 1
    return mask[-2:-1] == (1,) and isinstance(rows, int) and rows > 1


def _is_between_transposes(node: Node) -> bool:
    before, after = node.source(0, "Transpose"), node.readers
    is_from_last = before is not None and before.integers("perm") == (0, 3, 1, 2)
    return is_from_last and [each.integers("perm") for each in after] == [(0, 2, 3, 1)]


def _is_per_axis(node: Node) -> bool:
    sizes = node.input_type(1).sizes if node.op.endswith("uantizeLinear") else None
    return bool(sizes and len(sizes) == 1 and sizes[0] > 1)


def _is_fused_per_axis(node: Node) -> bool:
    """With operands quantised to bytes, it becomes one integer operator with the next node."""
    data, weights = (node.source(index, "DequantizeLinear") for index in (0, 1))
    readers = node.readers if node.result not in node.graph.outputs else []
    if not (data and weights and len(readers) == 1 and _is_per_axis(readers[0])):
        return False
    given, bias = data.input_type(0).element, node.input(2)
    is_bytes = {given, weights.input_type(0).element} <= {"int8", "uint8"}
    return is_bytes and readers[0].result_type.element == given and (not bias or bias.constant)


def _is_retyped(node: Node) -> bool:
    types = {node.input_type(0).element, node.result_type.element}
    return "dtype" in node.attributes and len(types) == 2 and None not in types


def _is_uneven(node: Node) -> bool:
    sizes = {result.type.sizes for result in node.outputs if result}
    return "num_outputs" in node.attributes and len(sizes) > 1 and None not in sizes


def _has_all_axes(node: Node) -> bool:
    operand = node.input(3) if node.op == "Pad" else None
    axes = operand.numbers if operand else node.integers("axes") if node.op == "Resize" else None
    return axes is not None and len(axes) == len(node.input_type(0).shape or axes)


def _scales_channels(node: Node) -> bool:
    """Whichever end of the shape has them."""
    scales = _scales(node)
    return len(scales) > 3 and all(scale not in (1, None) for scale in scales[1:])


def _flips_dynamic_axis(node: Node) -> bool:
    """As torch exports `flip`."""
    shape = node.input_type(0).shape if node.op == "Slice" else None
    lists = ((each.numbers if each and each.tensor else None) or () for each in node.inputs[1:])
    cuts = zip(*lists, strict=False) if shape and len(node.inputs) == 5 else ()
    return any(
        (start, end, step) == (-1, 1 - 2**63, -1) and shape[axis] in node.model.dynamic_sizes
        for start, end, axis, step in cuts
        if shape and -len(shape) <= axis < len(shape)
    )


def _has_scalar_limits(node: Node) -> bool:
    return node.op == "NonMaxSuppression" and not any(e.shape for e in node.inputs[2:] if e)


def _has_plain_slope(node: Node) -> bool:
    """One number, a list, or a tensor of its operand's rank."""
    own, slope = node.input_type(0).shape, node.input_type(1).shape
    if node.op != "PRelu" or not slope:
        return False
    return len(slope) in (1, len(own or slope)) or set(slope) == {1}


_DERIVED: dict[str, tuple[str, Callable[[Node], bool]]] = {
    "dilated": ("with dilation", _beyond_one("dilations")),
    "strided": ("with strides", _beyond_one("strides")),
    "grouped": ("in groups", _beyond_one("group")),
    "padded": ("with padding", lambda node: any(node.integers("pads") or ())),
    "complex": (
        "of complex numbers",
        lambda node: node.op in ("DFT", "STFT") and (node.input_type(0).shape or ())[-1:] == (2,),
    ),
    "spatial": ("over its last axes", _is_spatial),
    "shrinking": ("to a smaller size", is_shrinking),
    "one-mask-row": ("with one row of `attn_mask` for all its queries", _has_one_mask_row),
    "per-axis": ("with a scale for each channel", _is_per_axis),
    "retyped": ("to another type", _is_retyped),
    "uneven": ("into uneven parts", _is_uneven),
    "depth:float": (
        "with a `depth` in float",
        lambda node: node.op == "OneHot" and node.input_type(1).element == "float",
    ),
    "depth:list": (
        "with a `depth` of rank 1",
        lambda node: node.op == "OneHot" and node.input_type(1).shape == (1,),
    ),
    "integer-exponent": (
        "to an integer power",
        lambda node: node.op == "Pow" and node.input_type(1).element in ("int32", "int64"),
    ),
    "even-size": ("with an even `size`", lambda node: node.integer("size", 1) % 2 == 0),
    "plain-slope": ("with a slope that needs no further axes", _has_plain_slope),
    "scalar-limits": ("with limits of rank 0", _has_scalar_limits),
    "fixed-samples": (
        "with a `sampling_ratio`",
        lambda node: node.integer("sampling_ratio", 0) > 0,
    ),
    "all-axes": ("over all its axes", _has_all_axes),
    "across-channels": ("over its channels too", _scales_channels),
    "dynamic-flip": ("that reverses a dynamic axis", _flips_dynamic_axis),
    "between-transposes": (
        "between two transposes, which the optimiser moves through it,",
        _is_between_transposes,
    ),
    "fused-per-axis": (
        "whose result is quantised for each channel, once the optimiser has fused it,",
        _is_fused_per_axis,
    ),
}
