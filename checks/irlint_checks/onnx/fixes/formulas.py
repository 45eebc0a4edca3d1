"""Operators written out in simpler ones that give the same results."""

from collections.abc import Callable
from math import pi, sqrt

from irlint_checks.onnx.fixes.rewrite import Builder, Rewrite, keeps_precision
from irlint_checks.onnx.graph import Node
from irlint_checks.onnx.graph.shapes import reduced_axes

FLOATS = ("float", "float16", "double")
_EXACT = ("ArgMin", "Einsum", "ReduceL1")
"""Their formulas round nothing on the way."""


def spelt_out(node: Node) -> list[Rewrite]:
    if guard := _nan_guard(node):
        title = "Remove the guard against a row that is masked whole"
        return [Rewrite(title, False, lambda new: new.bypass(guard))]
    if node.op not in _FORMULAS or node.input_type(0).element not in FLOATS:
        return []
    if node.op.startswith("Reduce") and not reduced_axes(node):
        return []
    if node.op == "Einsum" and not _is_matmul(node):
        return []
    formula, build = _FORMULAS[node.op]
    safe = node.op in _EXACT or keeps_precision(node)
    return [Rewrite(f"Write `{node.op}` as {formula}", safe, build)]


def _nan_guard(node: Node) -> Node | None:
    """The `Where(IsNaN(p), 0, p)` that torch's exporter puts after the softmax of an attention."""
    if node.op != "IsNaN" or not node.source(0, "Softmax") or len(node.readers) != 1:
        return None
    guard = node.readers[0]
    is_guard = guard.op == "Where" and guard.inputs[::2] == [node.result, node.input(0)]
    is_inner = guard.graph is node.graph and node.result not in node.graph.outputs
    return (
        guard if is_guard and is_inner and (zero := guard.input(1)) and zero.scalar == 0 else None
    )


def _gelu(new: Builder) -> None:
    """In the order of torch's older exporter, which back ends know and fuse again."""
    x = new.operand(0)
    if new.node.text("approximate") == "tanh":
        half = new.add("Mul", x, new.constant(0.5))
        cubic = new.add("Mul", new.add("Pow", x, new.constant(3)), new.constant(0.044715))
        inner = new.add("Mul", new.add("Add", x, cubic), new.constant(sqrt(2 / pi)))
        new.add("Mul", half, new.add("Add", new.add("Tanh", inner), new.constant(1)))
    else:
        erf = new.add("Erf", new.add("Div", x, new.constant(sqrt(2))))
        new.add("Mul", new.add("Mul", x, new.add("Add", erf, new.constant(1))), new.constant(0.5))


def _mish(new: Builder) -> None:
    new.add("Mul", new.operand(0), new.add("Tanh", new.add("Softplus", new.operand(0))))


def _selu(new: Builder) -> None:
    given = new.node.attributes
    elu = new.add("Elu", new.operand(0), alpha=given.get("alpha", 1.6732632423543772))
    new.add("Mul", elu, new.constant(given.get("gamma", 1.0507009873554805)))


def _arg_min(new: Builder) -> None:
    new.add("ArgMax", new.add("Neg", new.operand(0)), **new.node.attributes)


def _sum(new: Builder, operand: str) -> str:
    axes = reduced_axes(new.node) or ()
    return new.over_axes("ReduceSum", operand, axes, keepdims=new.node.integer("keepdims", 1))


def _is_matmul(node: Node) -> bool:
    operands, _, result = node.text("equation").replace(" ", "").partition("->")
    left, _, right = operands.partition(",")
    if len(node.inputs) != 2 or not left.isalpha() or not 2 <= len(left) == len(right):
        return False
    batch, letters = left[:-2], left + right[-1]
    distinct = len(set(letters)) == len(letters)
    return distinct and right[:-1] == batch + left[-1] and result == left[:-1] + right[-1]


_FORMULAS: dict[str, tuple[str, Callable[[Builder], object]]] = {
    "ArgMin": ("`ArgMax` of `Neg`", _arg_min),
    "Einsum": ("`MatMul`", lambda new: new.add("MatMul", new.operand(0), new.operand(1))),
    "Gelu": ("its formula", _gelu),
    "Mish": ("`x * Tanh(Softplus(x))`", _mish),
    "ReduceL1": ("`ReduceSum` of `Abs`", lambda new: _sum(new, new.add("Abs", new.operand(0)))),
    "ReduceLogSum": ("`Log` of `ReduceSum`", lambda new: new.add("Log", _sum(new, new.operand(0)))),
    "ReduceSumSquare": (
        "`ReduceSum` of `x * x`",
        lambda new: _sum(new, new.add("Mul", new.operand(0), new.operand(0))),
    ),
    "Selu": ("a scaled `Elu`", _selu),
}
