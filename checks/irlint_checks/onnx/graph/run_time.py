"""What an operator requires of its operands' shapes that ONNX's shape inference does not check."""

from __future__ import annotations

from collections.abc import Callable
from math import prod
from typing import NamedTuple

from irlint_checks.onnx.graph import Dim, Node, Shape
from irlint_checks.onnx.graph.shapes import shown

LSTM_CHECKED_SINCE = "1.29"
"""Earlier releases of onnxruntime do not look at the shapes of its weights."""
_GATES = {"GRU": 3, "LSTM": 4, "RNN": 1}
_SCALARS = {"Clip": (1, 2), "If": (0,), "Range": (0, 1, 2), "Trilu": (1,)}


class Conflict(NamedTuple):
    message: str
    since: str = "0"
    """The first release of onnxruntime that notices."""


def run_time_conflict(node: Node) -> Conflict | None:
    own = node.input_type(0).shape
    if node.schema is None or node.op not in _CHECKS or own is None:
        return None
    found = next(filter(None, (check(node, own) for check in _CHECKS[node.op])), None)
    return Conflict(found) if isinstance(found, str) else found


def _differ(one: Shape, other: Shape) -> bool:
    return len(one) != len(other) or any(map(_sizes_differ, one, other))


def _sizes_differ(one: Dim, other: Dim) -> bool:
    return isinstance(one, int) and isinstance(other, int) and one != other


def _window(node: Node, own: Shape) -> str | None:
    kernel = node.integers("kernel_shape")
    weights = node.input_type(3 if node.op == "QLinearConv" else 1).shape
    if kernel and weights and _differ(kernel, weights[2:]):
        return f"`{node.op}` has `kernel_shape` {shown(kernel)}, but weights {shown(weights)}"
    window, rank = kernel or (weights or ())[2:], len(own) - 2
    pads = node.integers("pads") or (0, 0) * rank
    steps, gaps = (node.integers(name) or (1,) * rank for name in ("strides", "dilations"))
    if "SAME" in node.text("auto_pad") or min(steps, default=0) < 1:
        return None
    axes = zip(own[2:], window, steps, gaps, pads, pads[rank:], strict=False)
    for size, length, step, gap, before, after in axes:
        if isinstance(size, int) and isinstance(length, int):
            places = int((size + before + after - (length - 1) * gap - 1) / step) + 1
            if places < (1 if weights else 0):  # a pool may give an empty result
                return f"the window of `{node.op}` is larger than its padded input {shown(own)}"
    return None


def _broadcast(node: Node, index: int, role: str, whole: Shape | None) -> str | None:
    part = node.input_type(index).shape
    if part is None or whole is None:
        return None
    dims = zip(reversed(part), reversed(whole), strict=False)
    # Runtimes broadcast the slope of PRelu both ways.
    ones = (lambda a, b: 1 in (a, b)) if node.op == "PRelu" else (lambda a, _: a == 1)
    too_long = node.op != "PRelu" and len(part) > len(whole)
    if too_long or any(_sizes_differ(a, b) and not ones(a, b) for a, b in dims):
        return f"the {role} {shown(part)} of `{node.op}` does not broadcast to {shown(whole)}"
    return None


def _norm_weights(node: Node, own: Shape) -> str | None:
    """Older runtimes take any shape with the right number of elements."""
    count = prod(dim if isinstance(dim, int) else 0 for dim in own[node.integer("axis", -1) :])
    for index, role in ((1, "scale"), (2, "bias")):
        sizes = node.input_type(index).sizes
        if sizes and prod(sizes) and count not in (0, prod(sizes)):
            return _broadcast(node, index, role, own)
    return None


def _scalars(node: Node, own: Shape) -> str | None:
    for value in filter(None, map(node.input, _SCALARS[node.op])):
        if prod(value.type.sizes or ()) > 1:
            return f"`{node.op}` needs one number for `{value.name}`, not {value.type}"
    return None


def _axis(node: Node, own: Shape) -> str | None:
    operand = node.input(1) if node.op == "CumSum" else None
    axis = operand.scalar if operand else node.attributes.get("axis")
    if isinstance(axis, int) and not -len(own) <= axis < len(own):
        return f"`{node.op}` has no axis {axis} in {shown(own)}"
    return None


def _permutation(node: Node, own: Shape) -> str | None:
    order = node.integers("perm")
    if order and len(order) != len(own):
        return f"`perm` of `Transpose` has {len(order)} axes, but its operand is {shown(own)}"
    return None


def _blocks(node: Node, own: Shape) -> str | None:
    block = node.integer("blocksize", 1)
    dims, step = (own[1:2], block * block) if node.op == "DepthToSpace" else (own[2:], block)
    for dim in dims:
        if isinstance(dim, int) and step > 0 and dim % step:
            return f"`{node.op}` needs a multiple of {step} where {shown(own)} has {dim}"
    return None


def _recurrent_operands(node: Node, own: Shape) -> Conflict | None:
    hidden = node.integer("hidden_size", 0)
    passes, rows = 1 + (node.text("direction") == "bidirectional"), _GATES[node.op] * hidden
    wanted: dict[int, Shape] = {
        1: (passes, rows, None),
        2: (passes, rows, hidden),
        3: (passes, 2 * rows),
    }
    if len(own) == 3 and not node.integer("layout", 0):
        wanted |= dict.fromkeys((5, 6), (passes, own[1], hidden))
    for index, shape in wanted.items():
        value = node.input(index)
        if hidden > 0 and value and value.shape is not None and _differ(value.shape, shape):
            message = f"`{node.op}` needs {shown(shape)} for `{value.name}`, not {value.type}"
            return Conflict(message, LSTM_CHECKED_SINCE if node.op == "LSTM" and index < 3 else "0")
    return None


def _reflection(node: Node, own: Shape) -> Conflict | None:
    operand = node.input(1)
    pads = operand.numbers if operand else node.integers("pads")
    if node.text("mode") != "reflect" or not pads or node.input(3) or len(pads) != 2 * len(own):
        return None
    for size, pad in zip(own * 2, pads, strict=True):
        if isinstance(size, int) and 0 < size <= pad:
            message = f"`Pad` cannot reflect {pad} elements where {shown(own)} has {size}"
            return Conflict(message, "1.25")
    return None


def _inner_sizes(node: Node, own: Shape) -> str | None:
    """Inference compares them only from opset 13 on."""
    other = node.input_type(1).shape or ()
    if len(own) == len(other) == 2:
        sizes = own[not node.integer("transA", 0)], other[bool(node.integer("transB", 0))]
        if _sizes_differ(*sizes):
            return f"`Gemm` cannot multiply {shown(own)} by {shown(other)}"
    return None


def _einsum_letters(node: Node, own: Shape) -> str | None:
    terms = node.text("equation").replace(" ", "").partition("->")[0].split(",")
    sizes: dict[str, int] = {}
    for index, term in enumerate(terms):
        shape = () if "." in term else node.input_type(index).shape or ()
        for letter, size in zip(term, shape, strict=False):
            if isinstance(size, int) and size != 1 and sizes.setdefault(letter, size) != size:
                return f"`{letter}` of `Einsum` is both {sizes[letter]} and {size}"
    return None


def _gathered(node: Node, own: Shape) -> str | None:
    indices = node.input_type(1).shape or ()
    for axis, (size, taken) in enumerate(zip(own, indices, strict=False)):
        larger = isinstance(size, int) and isinstance(taken, int) and taken > size
        if larger and axis != node.integer("axis", 0) % len(own):
            return f"the indices {shown(indices)} of `{node.op}` exceed {shown(own)} on axis {axis}"
    return None


def _spatial(node: Node, own: Shape) -> str | None:
    return f"`{node.op}` needs a spatial axis, which {shown(own)} lacks" if len(own) < 3 else None


def _frame(node: Node, own: Shape) -> str | None:
    given = node.input(3)
    length = given.scalar if given else (node.input_type(2).shape or (None,))[0]
    signal = own[1] if len(own) > 1 else None
    if isinstance(length, int) and isinstance(signal, int) and length > signal:
        return f"the frame of `STFT` has {length} samples, but its signal only {signal}"
    return None


def _quantisation(node: Node, own: Shape) -> str | None:
    scale, axis = node.input_type(1).sizes, node.integer("axis", 1)
    if not scale or len(scale) > 1 or scale == (1,) or node.integer("block_size", 0):
        return None
    if not -len(own) <= axis < len(own) or _sizes_differ(own[axis], scale[0]):
        return f"`{node.op}` has {scale[0]} scales for axis {axis} of {shown(own)}"
    return None


def _heads(node: Node, own: Shape) -> str | None:
    keys = node.input_type(1).shape or ()
    ours: Dim = own[1] if len(own) == 4 else node.integer("q_num_heads", 0)
    theirs: Dim = keys[1] if len(keys) == 4 else node.integer("kv_num_heads", 0)
    if isinstance(ours, int) and isinstance(theirs, int) and theirs > 0 and ours % theirs:
        return f"the {ours} query heads of `Attention` cannot share {theirs} heads of keys"
    return None


def _scattered(node: Node, own: Shape) -> str | None:
    indices, updates = node.input_type(1).shape, node.input_type(2).shape
    if not indices or updates is None:
        return None
    wanted = indices
    if node.op == "ScatterND":
        if not isinstance(indices[-1], int):
            return None
        wanted = (*indices[:-1], *own[indices[-1] :])
    if _differ(updates, wanted):
        return f"the updates of `{node.op}` must be {shown(wanted)}, not {shown(updates)}"
    return None


_Check = Callable[[Node, Shape], Conflict | str | None]
_CHECKS: dict[str, list[_Check]] = {
    **{op: [_window] for op in ("AveragePool", "Conv", "ConvInteger", "MaxPool", "QLinearConv")},
    **{op: [_norm_weights] for op in ("LayerNormalization", "RMSNormalization")},
    **{op: [_scalars] for op in _SCALARS},
    **{op: [_axis] for op in ("Concat", "CumSum", "LogSoftmax", "Softmax")},
    **{op: [_blocks] for op in ("DepthToSpace", "SpaceToDepth")},
    **{op: [_recurrent_operands] for op in _GATES},
    **{op: [_quantisation] for op in ("DequantizeLinear", "QuantizeLinear")},
    **{op: [_spatial] for op in ("GlobalAveragePool", "GlobalMaxPool")},
    "Attention": [_heads],
    "Einsum": [_einsum_letters],
    "GatherElements": [_axis, _gathered],
    "Gemm": [_inner_sizes, lambda node, _: _broadcast(node, 2, "bias", node.result_type.shape)],
    "Pad": [_reflection],
    "PRelu": [
        lambda node, own: _broadcast(node, 1, "slope", own) if (node.opset or 0) > 6 else None
    ],
    "ScatterElements": [_axis, _scattered],
    "ScatterND": [_scattered],
    "STFT": [_frame],
    "Transpose": [_permutation],
}
