"""Which probes stand for a node. TPU-MLIR treats some forms of an operator unlike the others."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from itertools import pairwise
from math import prod
from typing import NamedTuple

from irlint_checks.onnx.graph import Node, Value
from irlint_checks.tpu_mlir.fusions import is_fused

_RESHAPES = ("Flatten", "Reshape", "Squeeze", "Unsqueeze")


class Form(NamedTuple):
    probe: str
    what: str
    """How a message names it."""
    unsure: bool = False


def forms(node: Node) -> list[Form]:
    """Nothing for a node that is folded, dropped or fused before it could fail."""
    if node.op == "Constant":
        return list(_plain_constant(node))
    if not node.computed or is_fused(node):
        return []
    found = list(_SPECIAL[node.op](node)) if node.op in _SPECIAL else []
    return found if found or node.op == "Cast" else [Form(node.op, f"`{node.op}`")]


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
    needed = any(reader.computed for value in node.outputs if value for reader in value.readers)
    if needed and "value" not in node.attributes and (name := next(iter(node.attributes), None)):
        yield _form(node, "plain-value", f"with `{name}` rather than `value`")


def _cast(node: Node) -> Iterator[Form]:
    result = node.outputs[0].type.element if node.outputs and node.outputs[0] else None
    if node.input_type(0).element == "float" and result in ("int32", "int64"):
        yield _form(node, "to-integer", f"from float to {result}", unsure=node.model.ir_version > 9)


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
    mask = node.outputs[0] if node.outputs else None
    readers = [reader.outputs[0] for reader in mask.readers if reader.outputs] if mask else []
    spread = any(mask and result and result.shape != mask.shape for result in readers)
    alone = spread or any(node.source(0, op) for op in _RESHAPES)
    yield _form(node, "~zero-as-mask" if alone else "zero", "against a constant", unsure=True)


def _arg_max(node: Node) -> Iterator[Form]:
    results = [value for value in node.outputs if value]
    readers = [reader for value in results for reader in value.readers if reader.computed]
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
    if len(grouped) == 3 and len(before) > 3 and before[0] == grouped[0]:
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


def _batch_norm(node: Node) -> Iterator[Form]:
    if any(map(_is_computed, node.inputs[1:])):
        yield _form(node, "computed-parameter", "with parameters that are not constant")


def _divide(node: Node) -> Iterator[Form]:
    numerator = node.input(0)
    if numerator and _is_scalar(numerator) and numerator.scalar not in (None, 1):
        yield _form(node, "scalar-numerator", f"of the constant {numerator.scalar:g}")


def _extreme(node: Node) -> Iterator[Form]:
    if len(node.inputs) > 2:
        yield _form(node, "not-two", f"of {len(node.inputs)} operands")
    elif any(map(_is_scalar, node.inputs)):
        yield _form(node, "scalar", "with a constant")


def _gather(node: Node) -> Iterator[Form]:
    """Evenly rising indices become a slice, and rows of a matrix are looked up on the CPU."""
    shape, indices = node.input_type(0).shape, node.input(1)
    if not shape or not indices or (len(shape) == 2 and node.integer("axis", 0) in (0, -2)):
        return
    if indices.constant:
        numbers = indices.numbers or []
        steps = {second - first for first, second in pairwise(numbers)}
        if len(numbers) < 2 or (
            len(indices.shape or ()) == 1 and len(steps) == 1 and min(steps) > 0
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
    **dict.fromkeys(
        ("GRU", "LSTM"), _when("sequence_lens", "with `sequence_lens`", lambda n: n.input(4))
    ),
    **dict.fromkeys(
        ("ScatterElements", "ScatterND"),
        _when("reduction", "with a `reduction`", lambda n: n.text("reduction", "none") != "none"),
    ),
    "ArgMax": _arg_max,
    "AveragePool": _when(
        "padding-left-out",
        "with padding but no `count_include_pad`",
        lambda n: any(n.integers("pads") or ()) and not n.integer("count_include_pad", 0),
    ),
    "BatchNormalization": _batch_norm,
    "Cast": _cast,
    "Clip": _clip,
    "CumSum": _when(
        "reverse-or-exclusive",
        "with `reverse` or `exclusive`",
        lambda n: n.integer("reverse", 0) or n.integer("exclusive", 0),
    ),
    "Div": _divide,
    "Gather": _gather,
    "Gemm": _gemm,
    "GridSample": _grid_sample,
    "InstanceNormalization": _instance_norm,
    "MaxPool": _when(
        "dilations", "with `dilations`", lambda n: max(n.integers("dilations") or [1]) > 1
    ),
    "Pad": _when("wrap", "in `wrap` mode", lambda n: n.text("mode") == "wrap"),
    "Pow": _power,
    "QuantizeLinear": _when("no-zero-point", "without a zero point", lambda n: len(n.inputs) < 3),
    "ReduceLogSumExp": _when("keepdims", "with `keepdims`", lambda n: n.integer("keepdims", 1)),
    "ReduceMean": _when("axes-operand", "with its axes as an operand", lambda n: len(n.inputs) > 1),
    "Resize": _when("cubic", "in `cubic` mode", lambda n: n.text("mode") == "cubic"),
    "Slice": _slice,
    "Split": _when("no-axis", "without `axis`", lambda n: "axis" not in n.attributes),
    "Sum": _when(
        "constant", "with a constant operand", lambda n: not all(map(_is_computed, n.inputs))
    ),
    "Transpose": _when("no-perm", "without `perm`", lambda n: "perm" not in n.attributes),
}
