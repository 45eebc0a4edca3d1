"""Where onnxruntime and ONNX's shape inference part ways.

A runtime reads many operands as flat lists, and has the checks of an older `onnx`, or none. So it
runs some nodes that inference rejects, and gives a few a shape other than the inferred one. Most
of these forms were found by `benchmarks/onnx_mutants.py`.
"""

from __future__ import annotations

from array import array
from collections.abc import Callable
from math import prod

from irlint_checks.onnx.graph import Dim, Node, Shape

_POOLS = ("AveragePool", "LpPool", "MaxPool")
_LARGEST = (2**31 - 1, 2**63 - 1)
_MAX_SINGLE = 2**24
_SWITCHES = ("allowzero", "keepdims", "noop_with_empty_axes", "onesided")


def is_tolerated(node: Node) -> bool:
    """Whether some release of onnxruntime runs it, although inference has objected."""
    return _is_odd(node) or (node.op in _TOLERATED and _TOLERATED[node.op](node))


def is_disputed(node: Node) -> bool:
    """Whether the real result may not have the inferred shape."""
    return _is_odd(node) or (node.op in _DISPUTED and _DISPUTED[node.op](node))


def has_odd_switch(node: Node) -> bool:
    """One tool takes anything but 0 for true, and another only 1."""
    return any(node.integer(name, 0) not in (0, 1) for name in _SWITCHES)


def _is_odd(node: Node) -> bool:
    is_windowed = "Conv" in node.op or node.op in ("ArgMax", "ArgMin", "GatherND")
    is_empty = is_windowed and any(0 in (value.shape or ()) for value in node.operands)
    return is_empty or has_odd_switch(node)


def _rank(node: Node, index: int) -> int | None:
    shape = node.input_type(index).shape
    return None if shape is None else len(shape)


def _count(node: Node, index: int) -> int | None:
    sizes = node.input_type(index).sizes
    return None if sizes is None else prod(sizes)


def _is_no_list(index: int) -> Callable[[Node], bool]:
    return lambda node: _rank(node, index) not in (None, 1)


def _is_complex_and_one_sided(node: Node) -> bool:
    shape = node.input_type(0).shape or ()
    return shape[-1:] == (2,) and bool(node.integer("onesided", node.op == "STFT"))


def _loose_stft(node: Node) -> bool:
    listed = any(_rank(node, index) and _count(node, index) == 1 for index in (1, 3))
    is_flat = _rank(node, 0) == 2
    return is_flat or listed or _is_no_list(2)(node) or _is_complex_and_one_sided(node)


def _loose_group_norm(node: Node) -> bool:
    """It is expanded into a function, which reshapes and broadcasts both weights."""
    channels = next(iter((node.input_type(0).shape or ())[1:2]), None)
    fitting = (None, 1, node.integer("num_groups", 0), channels)
    return not isinstance(channels, int) or all(_count(node, index) in fitting for index in (1, 2))


def _surplus_weights(node: Node) -> bool:
    classes, count = (node.input_type(0).shape or ())[1:2], _count(node, 2)
    return any(isinstance(size, int) and count is not None and count > size for size in classes)


def _surplus_strides(node: Node) -> bool:
    return len(node.integers("strides") or ()) > (_rank(node, 0) or 0) - 2 > 0


def _pads_twice(node: Node) -> bool:
    return "pads" in node.attributes and node.text("auto_pad", "NOTSET") != "NOTSET"


def _odd_pool(node: Node) -> bool:
    """A runtime drops a last window that would start in the padding. So does opset 22."""
    own, kernel = (node.input_type(0).shape or ())[2:], node.integers("kernel_shape") or ()
    steps, gaps = (node.integers(name) or (1,) * len(own) for name in ("strides", "dilations"))
    if node.text("auto_pad", "NOTSET") != "NOTSET":
        return _pads_twice(node) or max(gaps, default=1) > 1 or bool(node.integer("ceil_mode", 0))
    pads = node.integers("pads") or (0, 0) * len(own)
    axes = zip(own, kernel, steps, gaps, pads, pads[len(own) :], strict=False)
    for size, length, step, gap, before, after in axes:
        if isinstance(size, int) and step > 0:
            room = size + before + after - (length - 1) * gap - 1
            if room < 0 or (node.integer("ceil_mode", 0) and room + -room % step >= size + before):
                return True
    return False


def _widens(node: Node) -> bool:
    """A runtime broadcasts the slope of `PRelu` both ways."""
    own: Shape = node.input_type(0).shape or ()
    slope = node.input_type(1).shape or ()
    dims = zip(reversed(own), reversed(slope), strict=False)
    return len(slope) > len(own) or any(ours == 1 != theirs for ours, theirs in dims)


def _odd_transposed(node: Node) -> bool:
    is_extended = "SAME" in node.text("auto_pad") and any(node.integers("output_padding") or ())
    return is_extended or "output_shape" in node.attributes


def _rounds_up(node: Node) -> bool:
    """A runtime scales a size in single precision, in which 10 times 0.7 is 7. Inference gets 6."""
    operand = node.input(2 if node.op == "Resize" and (node.opset or 0) > 10 else 1)
    scales = operand.numbers if operand else node.attributes.get("scales")
    shape = node.input_type(0).shape or ()
    axes = [axis for axis in node.integers("axes") or () if -len(shape) <= axis < len(shape)]
    sizes = [shape[axis] for axis in axes] or shape
    pairs = zip(sizes, scales if isinstance(scales, (list, tuple)) else (), strict=False)
    exact = [size * scale for size, scale in pairs if isinstance(size, int)]
    return any(0 < each < _MAX_SINGLE and int(array("f", [each])[0]) > each for each in exact)


def _broadcasts_first(node: Node) -> bool:
    """Inference takes a letter of `Einsum` from its first operand, even if its size is 1 there."""
    terms = node.text("equation").replace(" ", "").partition("->")[0].split(",")
    sizes: dict[str, Dim] = {}
    for index, term in enumerate(terms):
        shape, (head, _, tail) = node.input_type(index).shape or (), term.partition("...")
        ends = (*zip(head, shape, strict=False), *zip(tail[::-1], shape[::-1], strict=False))
        if any(sizes.setdefault(letter, size) == 1 != size for letter, size in ends):
            return True
    return False


def _runs_back_to_the_start(node: Node) -> bool:
    """With a negative step, a runtime takes the largest integer as an end for "all the way"."""
    ends, steps = ((each.numbers if each else None) or () for each in map(node.input, (2, 4)))
    return any(end in _LARGEST and step < 0 for end, step in zip(ends, steps, strict=False))


_TOLERATED: dict[str, Callable[[Node], bool]] = {
    "ConstantOfShape": _is_no_list(0),
    "ConvTranspose": _surplus_strides,
    "DFT": _is_complex_and_one_sided,
    "Expand": _is_no_list(1),
    "GroupNormalization": _loose_group_norm,
    "NegativeLogLikelihoodLoss": _surplus_weights,
    "Resize": _is_no_list(3),
    "SoftmaxCrossEntropyLoss": _surplus_weights,
    "STFT": _loose_stft,
    "TopK": lambda node: bool((k := node.input(1)) and k.numbers == [0]),
}
_DISPUTED: dict[str, Callable[[Node], bool]] = {
    **dict.fromkeys(_POOLS, _odd_pool),
    "Attention": _is_no_list(6),
    "ConvTranspose": _odd_transposed,
    "Einsum": _broadcasts_first,
    "NonZero": lambda node: _rank(node, 0) == 0,
    "PRelu": _widens,
    **dict.fromkeys(("Resize", "Upsample"), _rounds_up),
    "Slice": _runs_back_to_the_start,
    "Squeeze": lambda node: _count(node, 1) == 0 or node.integers("axes") == (),
}
