"""Other ways to write a sum that is left with one split group."""

from __future__ import annotations

from functools import partial

from irlint_checks.onnx.back_ends.migraphx.reductions import SUMS, Limits, Reduction, reduction
from irlint_checks.onnx.fixes.rewrite import Builder, Rewrite, keeps_precision
from irlint_checks.onnx.graph import Node

_MEANS = ("AveragePool", "GlobalAveragePool", "ReduceMean")
_FIRST_STEP = {"ReduceL2": "ReduceSum", "ReduceLogSum": "ReduceSum"}
_SECOND_STEP = {"ReduceL1": "ReduceSum", "ReduceL2": "ReduceSum", "ReduceSumSquare": "ReduceSum"}
_IGNORES_ZEROS = ("ReduceL1", "ReduceL2", "ReduceLogSum", "ReduceSum", "ReduceSumSquare")
_PAD_TO = 16


def smaller_sums(limits: Limits, node: Node) -> list[Rewrite]:
    found = reduction(node)
    if not found or found.groups(limits) != 1 or node.op not in (*SUMS, *_MEANS):
        return []
    element = node.input_type(0).element
    if element == "int64" and node.op != "ReduceSum":
        return []  # each step would round
    last = found.run[-1]
    steps = found._replace(axes=(last,)), _resized(found, last, 1)
    # A window covers the whole input only at this size.
    general = node.op != "AveragePool" or node.model.declares_sizes
    if steps[1].elements > 1 and all(step.groups(limits) != 1 for step in steps):
        safe = general and keeps_precision(node)
        return [Rewrite("Reduce in two steps", safe, partial(_two_steps, found))]
    padded = _resized(found, last, found.sizes[last] + -found.sizes[last] % _PAD_TO)
    if (
        padded.groups(limits) != 1
        and node.op in (*_IGNORES_ZEROS, *_MEANS)
        and (node.opset or 0) >= 11
    ):
        # A mean is scaled back by a constant.
        safe = node.op not in _MEANS or (node.model.declares_sizes and keeps_precision(node))
        return [Rewrite("Pad the reduced axis with zeros", safe, partial(_pad, found, padded))]
    return []


def _two_steps(found: Reduction, new: Builder) -> None:
    op, last = _as_reduce(new.node), found.run[-1]
    keep = new.node.integer("keepdims", 1)
    x = new.operand(0)
    partial_sums = new.over_axes(
        _FIRST_STEP.get(op, op), new.add("Mul", x, x) if op == "ReduceL2" else x, [last]
    )
    rest = [axis for axis in found.axes if axis != last or not keep]
    total = new.over_axes(_SECOND_STEP.get(op, op), partial_sums, rest, **_keepdims(keep))
    if op == "ReduceL2":
        new.add("Sqrt", total)


def _pad(found: Reduction, padded: Reduction, new: Builder) -> None:
    op = _as_reduce(new.node)
    ends = [after - before for before, after in zip(found.sizes, padded.sizes, strict=True)]
    longer = new.add("Pad", new.operand(0), new.constant([0] * len(ends) + ends, "int64"))
    total = new.over_axes(op, longer, found.axes, **_keepdims(new.node.integer("keepdims", 1)))
    if op == "ReduceMean":
        new.add("Mul", total, new.constant(padded.elements / found.elements))


def _as_reduce(node: Node) -> str:
    return "ReduceMean" if node.op in _MEANS else node.op


def _keepdims(keep: int) -> dict[str, int]:
    return {} if keep else {"keepdims": 0}


def _resized(found: Reduction, axis: int, size: int) -> Reduction:
    return found._replace(sizes=(*found.sizes[:axis], size, *found.sizes[axis + 1 :]))
