"""Attribute values that an operator's definition rules out."""

from __future__ import annotations

from collections.abc import Iterator

from irlint_checks.core.wording import listing
from irlint_checks.onnx.graph import Node

_PADDING = "NOTSET SAME_UPPER SAME_LOWER VALID"
_DIRECTIONS = "forward reverse bidirectional"
_WINDOWS = (
    "AveragePool", "Conv", "ConvInteger", "ConvTranspose", "LpPool", "MaxPool", "MaxUnpool",
    "QLinearConv",
)  # fmt: skip
CHOICES: dict[tuple[str, str], str] = {
    **{(op, "auto_pad"): _PADDING for op in _WINDOWS},
    **{(op, "direction"): _DIRECTIONS for op in ("GRU", "LSTM", "RNN")},
    ("BitShift", "direction"): "LEFT RIGHT",
    ("DepthToSpace", "mode"): "DCR CRD",
    ("GridSample", "padding_mode"): "zeros border reflection",
    ("Pad", "mode"): "constant reflect edge wrap",
    ("Resize", "mode"): "nearest linear cubic",
    ("Resize", "nearest_mode"): "round_prefer_floor round_prefer_ceil floor ceil",
    ("Resize", "coordinate_transformation_mode"): (
        "half_pixel half_pixel_symmetric pytorch_half_pixel align_corners asymmetric "
        "tf_half_pixel_for_nn tf_crop_and_resize"
    ),
    ("Gelu", "approximate"): "none tanh",
    ("Upsample", "mode"): "nearest linear",
}
_GRID_MODES = {False: "bilinear nearest bicubic", True: "linear nearest cubic"}
"""Before opset 20, and from it on."""
_POSITIVE = {
    *((op, name) for op in _WINDOWS for name in ("dilations", "group", "kernel_shape", "strides")),
    *((op, "blocksize") for op in ("DepthToSpace", "SpaceToDepth")),
    ("GroupNormalization", "num_groups"),
    *((op, "hidden_size") for op in ("GRU", "LSTM", "RNN")),
    ("LRN", "size"),
    ("Split", "num_outputs"),
}


def bad_values(node: Node) -> Iterator[tuple[str, str]]:
    """The name of each such attribute, and what it must be."""
    padded = node.op in ("Conv", "ConvTranspose") and "pads" in node.attributes
    if padded and node.text("auto_pad") in _PADDING.split()[1:]:
        yield "auto_pad", "`NOTSET` where `pads` is given"
    for name, value in node.attributes.items():
        choices = CHOICES.get((node.op, name), "").split()
        if (node.op, name) == ("GridSample", "mode"):
            choices = _GRID_MODES[(node.opset or 0) >= 20].split()
        if choices and isinstance(value, str) and value and value not in choices:
            yield name, f"{listing((f'`{choice}`' for choice in choices), 'or')}, not `{value}`"
        elif (node.op, name) in _POSITIVE:
            numbers = node.integers(name) or (node.integer(name, 1),)
            if min(numbers) < 1:
                yield name, f"positive, not {min(numbers)}"
