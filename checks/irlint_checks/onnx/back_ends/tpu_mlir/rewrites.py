"""Other ways to write what TPU-MLIR fails on. Each was compiled for cv181x and simulated."""

from __future__ import annotations

from math import pi, prod

from irlint_checks.onnx.fixes.formulas import FLOATS, spelt_out
from irlint_checks.onnx.fixes.rewrite import Builder, Rewrite, keeps_precision
from irlint_checks.onnx.graph import Node
from irlint_checks.onnx.graph.shapes import reduced_axes

_MAX_HALF_DIVISOR = 1 << 14
"""Past it, the reciprocal loses digits in float16."""
# Polynomials in u = f * f, where f = x / 2 pi, lowest power first.
_SINE = (6.2797177, -41.135690, 78.321188, -57.099237)
_HALF_ANGLE_SINE = (3.1414003, -5.1514736, 2.3530531)


def rewrites(node: Node, probe: str) -> list[Rewrite]:
    if node.input_type(0).element not in FLOATS:
        return []
    if node.op in ("Cos", "Sin"):
        return _trigonometry(node)
    if probe == "Div/scalar-numerator":
        return [Rewrite("Multiply by the `Reciprocal`", keeps_precision(node), _by_reciprocal)]
    if probe == "ReduceMean/axes-operand":
        return _mean(node)
    if attribute := _omitted(node, probe):
        return [
            Rewrite(
                f"Write out `{next(iter(attribute))}`",
                "perm" in attribute or _has_own_size(node, 1),
                lambda new: new.add(node.op, *node.proto.input, **node.attributes, **attribute),
            )
        ]
    return spelt_out(node)


def _trigonometry(node: Node) -> list[Rewrite]:
    found = []
    angle, result = node.input(0), node.result
    assert angle is not None and result is not None
    if node.graph is node.model.main and result.readers and result.shape is not None:
        title = f"Take the `{node.op}` as a new input, computed on the host"
        found.append(
            Rewrite(title, False, lambda new: new.add("Identity", new.new_input(result.type)))
        )
    elif node.graph is node.model.main and angle.producer and angle not in node.graph.outputs:
        title = f"Return the angle, and apply `{node.op}` on the host"
        found.append(Rewrite(title, False, lambda new: new.add("Identity", new.operand(0))))
    title = f"Approximate `{node.op}` by a polynomial, valid only from -pi to pi"
    return [*found, Rewrite(title, False, _polynomial)]


def _polynomial(new: Builder) -> None:
    turns = new.add("Mul", new.operand(0), new.constant(1 / (2 * pi)))
    square = new.add("Mul", turns, turns)
    *lower, highest = _SINE if new.node.op == "Sin" else _HALF_ANGLE_SINE
    total = new.constant(highest)
    for coefficient in reversed(lower):
        total = new.add("Add", new.add("Mul", square, total), new.constant(coefficient))
    sine = new.add("Mul", turns, total)
    if new.node.op == "Cos":
        new.add(
            "Add", new.add("Mul", new.add("Mul", sine, sine), new.constant(-2)), new.constant(1)
        )


def _by_reciprocal(new: Builder) -> None:
    new.add("Mul", new.add("Reciprocal", new.operand(1)), new.operand(0))


def _mean(node: Node) -> list[Rewrite]:
    axes, shape = reduced_axes(node), node.input_type(0).shape
    if not axes or not shape:
        return []
    keep = node.integer("keepdims", 1)

    def pool(new: Builder) -> None:
        pooled = new.add("GlobalAveragePool", new.operand(0))
        if not keep:
            new.over_axes("Squeeze", pooled, axes)

    def scaled_sum(new: Builder) -> None:
        # Scaling first keeps a float16 sum from overflowing.
        scaled = new.add("Mul", new.operand(0), new.constant(1 / count))
        new.over_axes("ReduceSum", scaled, axes, keepdims=keep)

    if len(shape) == 4 and axes == (2, 3) and node.input_type(0).element != "double":
        return [Rewrite("Use `GlobalAveragePool`", True, pool)]
    count = prod(size if isinstance(size := shape[axis], int) else 0 for axis in axes)
    fixed = count and all(value.type.sizes is not None for value in node.model.main.inputs)
    if not fixed or (count > _MAX_HALF_DIVISOR and not keeps_precision(node)):
        return []
    safe = node.model.declares_sizes and keeps_precision(node)
    return [Rewrite("Write the mean as a scaled `ReduceSum`", safe, scaled_sum)]


def _has_own_size(node: Node, index: int) -> bool:
    operand = node.input(index)
    return node.model.declares_sizes or bool(operand and operand.tensor)


def _omitted(node: Node, probe: str) -> dict[str, object]:
    """An attribute whose default TPU-MLIR does not know."""
    weights, rank = node.input_type(1).sizes, len(node.input_type(0).shape or ())
    if probe.endswith("/no-kernel_shape") and weights and len(weights) > 2:
        return {"kernel_shape": weights[2:]}
    if probe == "Transpose/no-perm" and rank:
        return {"perm": list(reversed(range(rank)))}
    return {}
