"""Which probes stand for a node. TPU-MLIR treats some forms of an operator unlike the others."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from itertools import pairwise, zip_longest
from math import prod
from typing import NamedTuple

from irlint_checks.onnx.back_ends.tpu_mlir.fusions import is_fused
from irlint_checks.onnx.back_ends.traits import is_shrinking
from irlint_checks.onnx.fixes.formulas import FLOATS
from irlint_checks.onnx.graph import Model, Node, Value

_RESHAPES = ("Flatten", "Reshape", "Squeeze", "Unsqueeze")
_STORE_CONSTANTS = ("Add", "Max", "Min", "Mul")
_NEED_A_TENSOR = (
    "Abs", "Clip", "Cos", "CumSum", "Flatten", "Identity", "Log", "Neg", "Reciprocal", "ReduceL2",
    "ReduceMax", "ReduceSum", "Relu", "Reshape", "Sigmoid", "Sin", "Softmax", "Softplus", "Split",
    "Sqrt", "Squeeze", "Tanh", "Trilu", "QuantizeLinear",
)  # fmt: skip
_MAY_BE_DROPPED = ("Flatten", "Identity", "Reshape", "Squeeze", "Log", "Softmax", "Sqrt")
_PIXEL_SHUFFLES = ((0, 1, 4, 2, 5, 3), (0, 3, 4, 1, 5, 2), (0, 1, 3, 5, 2, 4), (0, 3, 5, 1, 2, 4))
_MAX_POOL_STRIDE = 15


class Form(NamedTuple):
    probe: str
    what: str
    """How a message names it."""
    unsure: bool = False


def forms(node: Node) -> list[Form]:
    """Nothing for a node that is folded, dropped or fused before it could fail."""
    if node.op == "Constant":
        return list(_plain_constant(node))
    if form := _bare_output(node):
        return [form]
    if not node.computed or is_fused(node):
        return list(_unfolded(node))
    found = list(_SPECIAL[node.op](node)) if node.op in _SPECIAL else []
    if not found and node.op != "Cast":
        found = [Form(node.op, f"`{node.op}`")]
    return [*_unfolded(node), *_copied_constant(node), *found]


def _bare_output(node: Node) -> Form | None:
    """An output that no operator is left to give, once the importer has dropped those it can."""
    main = node.model.main
    if not node.result or node.result not in main.outputs:
        return None
    if node.op == "Shape":
        return _form(node, "output", "as an output")
    value: Value | None = node.result
    while value and value.producer and _is_dropped(value.producer):
        value = value.producer.input(0)
    if value is node.result or value not in main.inputs:
        return None
    probe = "Cast/output" if node.op == "Cast" else "Identity/output"
    return Form(probe, f"`{node.op}` straight from an input to an output")


def _is_dropped(node: Node) -> bool:
    if node.op == "Cast":
        return {node.input_type(0).element, node.result_type.element} <= set(FLOATS)
    return node.op in ("Identity", "Dropout") or (node.op == "Sum" and len(node.inputs) == 1)


def folds(model: Model) -> bool:
    """Constants are folded by the onnxruntime that TPU-MLIR pins, if that can load the model."""
    return model.ir_version <= 9 and model.main.opsets.get("", 0) <= 19


def normal_equation(node: Node) -> str:
    """With its letters renamed in the order of their first use."""
    equation = node.text("equation").replace(" ", "")
    letters = dict.fromkeys(filter(str.isalpha, equation))
    return equation.translate({ord(old): ord("a") + new for new, old in enumerate(letters)})


def _form(node: Node, name: str, what: str, *, unsure: bool = False) -> Form:
    return Form(f"{node.op}/{name}", f"`{node.op}` {what}", unsure)


def _is_scalar(value: Value | None) -> bool | None:
    """A constant with one number throughout. None if its numbers are unknown."""
    if value is None or not value.constant:
        return False
    if value.type.sizes is not None and prod(value.type.sizes) == 1:
        return True
    return None if value.numbers is None else value.scalar is not None


def _is_computed(value: Value | None) -> bool:
    return value is not None and not value.constant


def _plain_constant(node: Node) -> Iterator[Form]:
    needed = any(reader.computed for reader in node.readers)
    if needed and "value" not in node.attributes and (name := next(iter(node.attributes), None)):
        yield _form(node, "plain-value", f"with `{name}` rather than `value`")


def _unfolded(node: Node) -> Iterator[Form]:
    """What the importer can take only once the constant parts of the graph are worked out."""
    has_no_kernel = node.input_type(0).element == "bfloat16"
    if not node.live or (folds(node.model) and not has_no_kernel):
        return
    if node.op == "Identity" and node.model.ir_version <= 9:
        return  # the simplifier still reads the model, and drops it
    why = "in a model too new for constant folding,"
    if has_no_kernel:
        why = "in bfloat16, which is not folded,"
    if node.op in _NEED_A_TENSOR and (value := node.input(0)) and value.tensor:
        # Its simplifier may drop these, or merge them with a neighbour, without any folding.
        may_go = node.op in _MAY_BE_DROPPED or (node.op == "Split" and len(node.outputs) == 1)
        yield _form(node, "unfolded", f"of a constant, {why}", unsure=may_go)
    elif node.op == "Pad" and (pads := node.input(1)) and pads.constant and not pads.tensor:
        yield _form(node, "unfolded", f"with computed `pads`, {why}", unsure=True)
    elif node.op == "Slice" and len(node.inputs) > 2:
        last = node.inputs[-1]  # its length is taken for the number of axes
        if last and last.constant and not last.tensor:
            yield _form(node, "unfolded", f"with a computed `{last.name}`, {why}", unsure=True)


def _copied_constant(node: Node) -> Iterator[Form]:
    """Each reader of a constant `k` gets a copy, and the names `k_0`, `k_1`... must be free."""
    for value in node.operands if node.op in _STORE_CONSTANTS else ():
        stem, _, number = value.name.rpartition("_")
        shared = node.graph.values.get(stem) if value.tensor and number.isdecimal() else None
        if not shared or not shared.tensor or shared.numbers == value.numbers:
            continue
        copies = sum(each.computed and each.op in _STORE_CONSTANTS for each in shared.readers)
        if copies > 1 and number in map(str, range(copies)):
            what = f"`{node.op}` with `{value.name}`, the name that a copy of `{stem}` will get,"
            # These numbers may be part of an activation that is fused before.
            fused = bool({shared.scalar, value.scalar} & {0.5, 1, 3}) and any(
                each.op in ("Clip", "Erf", "Tanh") for each in node.graph.nodes
            )
            yield Form("Mul/name-of-copy", what, unsure=fused)


def _product(node: Node) -> Iterator[Form]:
    shapes = [value.type.sizes for value in node.operands]
    if len(shapes) == 2 and shapes[0] and shapes[1] and any(v.constant for v in node.operands):
        sizes = list(zip_longest(reversed(shapes[0]), reversed(shapes[1]), fillvalue=1))
        outer = any(a < b for a, b in sizes) and any(a > b for a, b in sizes)
        if outer and not any(map(_is_scalar, node.operands)):
            what = "with a constant, where both operands are broadcast,"
            yield _form(node, "outer-product", what, unsure=True)


def _pool(node: Node) -> Iterator[Form]:
    if node.op == "AveragePool":
        if any(node.integers("pads") or ()) and not node.integer("count_include_pad", 0):
            yield _form(node, "padding-left-out", "with padding but no `count_include_pad`")
    else:
        if max(node.integers("dilations") or [1]) > 1:
            yield _form(node, "dilations", "with `dilations`")
        if _is_used(node, 1):
            yield _form(node, "indices", "whose indices are used")
    result = node.result_type.shape
    for step, size in zip(node.integers("strides") or (), (result or ())[2:], strict=False):
        if step > _MAX_POOL_STRIDE and isinstance(size, int) and size > 1:
            yield _form(node, "long-stride", f"with a stride of {step}")


def _is_used(node: Node, index: int) -> bool:
    value = node.outputs[index] if index < len(node.outputs) else None
    return bool(value and (value in node.graph.outputs or any(r.live for r in value.readers)))


def _recurrent(node: Node) -> Iterator[Form]:
    if node.input(4):
        yield _form(node, "sequence_lens", "with `sequence_lens`")
    elif node.op == "GRU" and not node.input(3) and len(node.inputs) > 4:
        yield _form(node, "empty-bias", "with a state but no bias")
    elif not node.input(3):
        yield _form(node, "no-bias", "without a bias")


def _resize(node: Node) -> Iterator[Form]:
    operand = node.input(2)
    scales = (operand and operand.numbers) or ()
    aligned = node.text("coordinate_transformation_mode") == "align_corners"
    if "axes" in node.attributes and len(node.integers("axes") or ()) < len(
        node.input_type(0).shape or ()
    ):
        yield _form(node, "axes", "with `axes`")
    elif node.text("mode") == "cubic":
        yield _form(node, "cubic", "in `cubic` mode")
    elif node.integer("antialias", 0) and is_shrinking(node):
        yield _form(node, "antialias", "with `antialias`")
    elif len(scales) == 3 and scales[2] > 1 and not scales[2] % 1 and not aligned:
        yield _form(node, "whole-1d", "of one axis by a whole factor")


def _transpose(node: Node) -> Iterator[Form]:
    """Axes of length 1 are left out, and neighbours that stay together count as one."""
    order, shape = node.integers("perm"), node.input_type(0).sizes
    if "perm" not in node.attributes:
        yield _form(node, "no-perm", "without `perm`")
    elif order and shape and len(order) == len(shape) > 5 and order not in _PIXEL_SHUFFLES:
        kept = [axis for axis, size in enumerate(shape) if size > 1]
        moved = [kept.index(axis) for axis in order if axis in kept]
        count = 1 + sum(second != first + 1 for first, second in pairwise(moved))
        readers = [reader.op for reader in node.readers]
        if count > 4:
            merges = "Transpose" in readers or node.source(0, "Transpose") is not None
            yield _form(node, "many-axes", f"of {count} separate axes", unsure=merges)


def _pad(node: Node) -> Iterator[Form]:
    rank = len(node.input_type(0).shape or ())
    if node.text("mode") == "wrap":
        yield _form(node, "wrap", "in `wrap` mode")
    elif (axes := node.input(3)) and 0 < len(axes.numbers or ()) < rank:
        yield _form(node, "axes", "with `axes`")


def _cast(node: Node) -> Iterator[Form]:
    result = node.result_type.element
    if node.input_type(0).element == "float" and result in ("int32", "int64"):
        yield _form(node, "to-integer", f"from float to {result}", unsure=node.model.ir_version > 9)
    elif (node.input_type(0).element, result) == ("int64", "float") and node.source(0, "Unsqueeze"):
        yield _form(node, "from-reshaped-integer", "from int64 to float, after `Unsqueeze`,")


def _clip(node: Node) -> Iterator[Form]:
    if _is_computed(node.input(1)) or _is_computed(node.input(2)):
        yield _form(node, "computed-bound", "with a bound that is not constant")
    elif node.input(2) and not node.input(1):
        yield _form(node, "no-minimum", "with no lower bound", unsure=True)
    elif len(node.inputs) == 2:
        yield _form(node, "no-maximum", "with no upper bound")


def _comparison(node: Node) -> Iterator[Form]:
    scalar = next((value for value in node.inputs if _is_scalar(value)), None)
    if scalar and node.op == "Equal" and (scalar.scalar or 0) < 1e-5:
        yield from _equal_zero(node)
    elif scalar:
        yield _form(node, "scalar", "against a constant")


def _equal_zero(node: Node) -> Iterator[Form]:
    """It has a kernel, but not once it is grouped with a neighbour of its own shape."""
    mask = node.result
    readers = [reader.result for reader in node.readers]
    spread = any(mask and result and result.shape != mask.shape for result in readers)
    alone = spread or any(node.source(0, op) for op in _RESHAPES)
    yield _form(node, "~zero-as-mask" if alone else "zero", "against a constant", unsure=True)


def _arg_max(node: Node) -> Iterator[Form]:
    readers = [reader for reader in node.readers if reader.computed]
    if readers:
        unsure = all(reader.op in ("Cast", "Identity", *_RESHAPES) for reader in readers)
        as_integers = all(
            reader.op in ("Cast", "Identity")
            and value.type.element != "float"
            and not value.readers
            for reader in readers
            for value in filter(None, reader.outputs)
        )
        if not as_integers:
            yield _form(node, "not-last", "that is not the last node", unsure=unsure)


def _instance_norm(node: Node) -> Iterator[Form]:
    """torch exports a group norm like this, and TPU-MLIR makes one of it again."""
    reshape, grouped = node.source(0, "Reshape"), node.input_type(0).shape or ()
    before = (reshape.input_type(0).shape or ()) if reshape else ()
    if len(grouped) == 3 and len(before) > 2 and before[0] == grouped[0] and before != grouped:
        channels, groups = before[1], grouped[1]
        if (
            isinstance(channels, int)
            and isinstance(groups, int)
            and groups
            and not channels % groups
        ):
            yield _form(node, "group-norm", "after `Reshape`, which is a group norm,")


def _slice(node: Node) -> Iterator[Form]:
    rank = len(node.input_type(0).shape or ())
    axes, steps = (value.numbers if value else None for value in map(node.input, (3, 4)))
    if rank and axes and steps == [-1] and axes[0] % rank not in (0, 3):
        yield _form(node, "reversed", f"that reverses axis {axes[0] % rank}")


def _convolution(node: Node) -> Iterator[Form]:
    if "kernel_shape" not in node.attributes:
        yield _form(node, "no-kernel_shape", "without `kernel_shape`")
    if _is_computed(node.input(2)):
        yield _form(node, "computed-parameter", "with a bias that is not constant")
    if node.op == "ConvTranspose" and len(node.input_type(1).shape or ()) == 5:
        yield _form(node, "3d", "in three dimensions")


def _norm(node: Node) -> Iterator[Form]:
    if node.op == "LayerNormalization" and (_is_used(node, 1) or _is_used(node, 2)):
        yield _form(node, "statistics", "whose mean or deviation is used")
    if any(map(_is_computed, node.inputs[1:])):
        yield _form(node, "computed-parameter", "with parameters that are not constant")


def _divide(node: Node) -> Iterator[Form]:
    numerator = node.input(0)
    if numerator and _is_scalar(numerator) and numerator.scalar not in (None, 1):
        yield _form(node, "scalar-numerator", f"of the constant {numerator.scalar:g}")


def _extreme(node: Node) -> Iterator[Form]:
    if len(node.inputs) == 1:
        yield _form(node, "one", "of one operand")
    elif len(node.inputs) > 2:
        yield _form(node, "not-two", f"of {len(node.inputs)} operands")
    elif any(map(_is_scalar, node.inputs)):
        yield _form(node, "scalar", "with a constant")


def _gather(node: Node) -> Iterator[Form]:
    """Evenly spaced indices become a slice, and rows of a matrix are looked up on the CPU."""
    shape, indices = node.input_type(0).shape, node.input(1)
    if not shape or not indices or (len(shape) == 2 and node.integer("axis", 0) in (0, -2)):
        return
    if indices.constant:
        numbers = indices.numbers or []
        steps = {second - first for first, second in pairwise(numbers)}
        if len(numbers) < 2 or (
            len(indices.shape or ()) == 1 and len(steps) == 1 and 0 not in steps
        ):
            return
    yield _form(node, "not-embedding", "of anything but rows of a matrix or an even slice")


def _gemm(node: Node) -> Iterator[Form]:
    if node.integer("transA", 0):
        yield _form(node, "transA", "with `transA`")
    elif node.integer("transB", 0) and _is_computed(node.input(1)):
        yield _form(node, "computed-transB", "with `transB` on an operand that is not constant")


def _grid_sample(node: Node) -> Iterator[Form]:
    if omitted := [name for name in ("mode", "padding_mode") if name not in node.attributes]:
        yield _form(node, "no-mode", f"without `{omitted[0]}`")
    elif node.text("mode") not in ("bilinear", "nearest"):
        yield _form(node, "other-mode", f"in `{node.text('mode')}` mode")


def _power(node: Node) -> Iterator[Form]:
    if _is_scalar(node.input(1)) is not False:
        return
    if _is_scalar(node.input(0)):
        yield _form(node, "scalar-base", "with a constant base")
    else:
        yield _form(node, "tensor-exponent", "with an exponent that is not one constant")


def _when(name: str, what: str, test: Callable[[Node], object]) -> Callable[[Node], Iterator[Form]]:
    return lambda node: iter([_form(node, name, what)] if test(node) else [])


_SPECIAL: dict[str, Callable[[Node], Iterator[Form]]] = {
    **dict.fromkeys(("Equal", "Greater", "GreaterOrEqual", "Less", "LessOrEqual"), _comparison),
    **dict.fromkeys(("Conv", "ConvTranspose"), _convolution),
    **dict.fromkeys(("Max", "Min"), _extreme),
    **dict.fromkeys(("AveragePool", "MaxPool"), _pool),
    **dict.fromkeys(("GRU", "LSTM"), _recurrent),
    **dict.fromkeys(
        ("ScatterElements", "ScatterND"),
        _when("reduction", "with a `reduction`, even `none`,", lambda n: n.text("reduction")),
    ),
    "ArgMax": _arg_max,
    "BatchNormalization": _norm,
    "Cast": _cast,
    "Clip": _clip,
    "CumSum": _when(
        "reverse-or-exclusive",
        "with `reverse` or `exclusive`",
        lambda n: n.integer("reverse", 0) or n.integer("exclusive", 0),
    ),
    "Div": _divide,
    "Dropout": _when("mask", "whose mask is used", lambda n: _is_used(n, 1)),
    "Gather": _gather,
    "Gemm": _gemm,
    "GridSample": _grid_sample,
    "GroupNormalization": _when("per-group", "of opset 18", lambda n: (n.opset or 0) < 21),
    "If": _when(
        "captured-value",
        "whose branches read a value from around them",
        lambda n: any(value.producer and not value.constant for value in n.captured),
    ),
    "InstanceNormalization": _instance_norm,
    "LayerNormalization": _norm,
    "Mul": _product,
    "OneHot": _when("axis", "with an `axis`", lambda n: n.integer("axis", -1) != -1),
    "Pad": _pad,
    "Pow": _power,
    "QuantizeLinear": _when("no-zero-point", "without a zero point", lambda n: len(n.inputs) < 3),
    "RandomNormalLike": lambda node: iter(
        [_form(node, "no-test-input", "without `--test_input`", unsure=True)]
    ),
    "ReduceLogSumExp": _when("keepdims", "with `keepdims`", lambda n: n.integer("keepdims", 1)),
    "ReduceMean": _when("axes-operand", "with its axes as an operand", lambda n: len(n.inputs) > 1),
    "Resize": _resize,
    "Slice": _slice,
    "Split": _when("no-axis", "without `axis`", lambda n: "axis" not in n.attributes),
    "Sum": _when(
        "constant", "with a constant operand", lambda n: not all(map(_is_computed, n.inputs))
    ),
    "TopK": _when("indices", "whose indices are used", lambda n: _is_used(n, 1)),
    "Transpose": _transpose,
}
