"""The reduction that MIGraphX makes of a node, and how its GPU target splits it.

This restates `split_reduce.cpp`, `split_factor.hpp` and `targets/gpu/jit/reduce.cpp` for a packed
input with fixed sizes.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable
from math import prod
from typing import NamedTuple

from irlint_checks.core.toolchains import Release, version
from irlint_checks.onnx.graph import Node
from irlint_checks.onnx.graph.shapes import reduced_axes

PRIMES = (2, 3, 5, 7, 11)
SUMS = (
    "ReduceL1", "ReduceL2", "ReduceLogSum", "ReduceLogSumExp", "ReduceMean", "ReduceSum",
    "ReduceSumSquare",
)  # fmt: skip
_NOT_SUMS = ("GlobalMaxPool", "LogSoftmax", "ReduceMax", "ReduceMin", "ReduceProd", "Softmax")
_LOSSES = ("NegativeLogLikelihoodLoss", "SoftmaxCrossEntropyLoss")
_SPLIT_TYPES = ("float", "float16", "double", "int64")
"""The last two become float in an earlier pass."""


class Limits(NamedTuple):
    threshold: int
    """A sum of at least this many elements is split."""
    floor: int
    """A run is divided only while it is longer than this."""
    cap: int | None
    """It is no longer divided once there are this many groups."""


_LIMITS = {
    "2.16": Limits(65280, 1, 16),
    "2.15": Limits(65536, 8192, 16),
    "2.12": Limits(32768, 1024, None),
}


def limits(release: Release) -> Limits | None:
    """None for releases that split nothing unless they are told to."""
    return next((row for first, row in _LIMITS.items() if release.version >= version(first)), None)


class Reduction(NamedTuple):
    sizes: tuple[int, ...]
    axes: tuple[int, ...]
    splittable: bool

    @property
    def elements(self) -> int:
        return prod(self.sizes[axis] for axis in self.axes)

    @property
    def run(self) -> range:
        """The last neighbouring reduced axes. One of length 1 ends the run."""
        real = [axis for axis in self.axes if self.sizes[axis] > 1]
        first = last = max(real)
        while first - 1 in real:
            first -= 1
        return range(first, last + 1)

    @property
    def run_length(self) -> int:
        return prod(self.sizes[axis] for axis in self.run)

    @property
    def stride(self) -> int:
        return prod(self.sizes[self.run.stop :])

    def groups(self, limits: Limits | None) -> int | None:
        """None if it is not split."""
        if not limits or not self.splittable or self.elements < limits.threshold:
            return None
        length, count = self.run_length, 1
        for prime in PRIMES:
            while (
                length % prime == 0 and length > limits.floor and count < (limits.cap or count + 1)
            ):
                length, count = length // prime, count * prime
        return count


def reduction(node: Node) -> Reduction | None:
    """None for a node that is no reduction, is never computed, or has sizes that are unknown."""
    if node.op not in _AXES or not node.computed or node.conflict:
        return None
    operand = node.input_type(node.op in _LOSSES)
    sizes = operand.sizes
    if not sizes or not all(sizes):
        return None
    if node.op == "GroupNormalization":
        groups = node.integer("num_groups", 0)
        if len(sizes) < 2 or groups < 1 or sizes[1] % groups:
            return None
        sizes = (sizes[0], groups, sizes[1] // groups, *sizes[2:])
    axes = _AXES[node.op](node, sizes) or ()
    if not all(-len(sizes) <= axis < len(sizes) for axis in axes):
        return None
    splittable = node.op not in _NOT_SUMS and node.input_type(0).element in _SPLIT_TYPES
    found = Reduction(sizes, tuple(sorted({axis % len(sizes) for axis in axes})), splittable)
    return found if found.elements > 1 else None


def _spatial(node: Node, sizes: tuple[int, ...]) -> Iterable[int]:
    return range(2, len(sizes))


def _whole_window(node: Node, sizes: tuple[int, ...]) -> Iterable[int]:
    steps = (*(node.integers("strides") or ()), *(node.integers("dilations") or ()))
    plain = set(steps) <= {1} and not any(node.integers("pads") or ())
    whole = node.integers("kernel_shape") == sizes[2:] and "SAME" not in node.text("auto_pad")
    return range(2, len(sizes)) if plain and whole else ()


def _summed_letters(node: Node, sizes: tuple[int, ...]) -> Iterable[int]:
    """Those that only the first operand has. Shared ones become a matrix product."""
    operands, arrow, result = node.text("equation").replace(" ", "").partition("->")
    first, _, others = operands.partition(",")
    if not arrow or len(set(first)) != len(sizes) or not first.isalpha():
        return ()
    return [axis for axis, letter in enumerate(first) if letter not in others + result]


def _softmax_axis(node: Node, sizes: tuple[int, ...]) -> Iterable[int]:
    return [node.integer("axis", -1 if (node.opset or 0) >= 13 else 1)]


def _labels(node: Node, sizes: tuple[int, ...]) -> Iterable[int]:
    return () if node.text("reduction") == "none" else range(len(sizes))


_AXES: dict[str, Callable[[Node, tuple[int, ...]], Iterable[int] | None]] = {
    **{
        op: lambda node, _: reduced_axes(node)
        for op in (*SUMS, "ReduceMax", "ReduceMin", "ReduceProd")
    },
    **dict.fromkeys(("GlobalAveragePool", "GlobalMaxPool"), _spatial),
    **dict.fromkeys(("GroupNormalization", "InstanceNormalization"), _spatial),
    **dict.fromkeys(("LogSoftmax", "Softmax"), _softmax_axis),
    **dict.fromkeys(_LOSSES, _labels),
    "AveragePool": _whole_window,
    "Einsum": _summed_letters,
    "LayerNormalization": lambda node, sizes: range(len(sizes))[node.integer("axis", -1) :],
    "LpNormalization": lambda node, _: [node.integer("axis", -1)],
    "MeanVarianceNormalization": lambda node, _: node.integers("axes") or (0, 2, 3),
}
