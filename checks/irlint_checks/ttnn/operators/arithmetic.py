"""Elementwise operations and reductions."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from functools import reduce
from itertools import combinations

from irlint_checks.evaluator.values import UNKNOWN, Const, Value, as_int
from irlint_checks.tensors.shapes import (
    ONE,
    broadcast,
    clash,
    quotient,
    resized,
)
from irlint_checks.ttnn.facts import Elementwise, Operation
from irlint_checks.ttnn.operators.registry import handles
from irlint_checks.ttnn.operators.results import (
    OUTPUTS,
    in_place,
    interleaved,
    joint_spread,
    memory_of,
    result,
)
from irlint_checks.ttnn.values.constants import ROW_MAJOR, TILE, TILE_SIZE
from irlint_checks.ttnn.values.memory import SHARDED
from irlint_checks.ttnn.values.shapes import shape_of
from irlint_checks.ttnn.values.tensor import Tensor, Trait
from irlint_checks.ttnn.values.unpacking import Parts

_INPUTS = {
    "pow": 2,
    **dict.fromkeys(("where", "clamp", "clip", "addcmul", "addcdiv", "lerp", "mac"), 3),
}
_KEEP_ROWS = ("add", "subtract", "sub", "multiply", "mul", "divide")
"""These give tiles if either operand is tiled, so the table has no layout for a row-major one."""


def inputs_of(op: Elementwise) -> list[Value]:
    """The arguments that are broadcast together: tensors, numbers, or unknown."""
    names = list(op.arguments)
    for stem in ("input_tensor", "input"):
        if f"{stem}_b" in names:
            return [op.get(f"{stem}_{side}") or UNKNOWN for side in "ab"]
    given = [op.arguments[name].value for name in names[: _INPUTS.get(op.name, 1)]]
    return given if op.call.complete and op.call.args else [UNKNOWN]


def elementwise(op: Elementwise) -> Value:
    inputs = inputs_of(op)
    tensors = [value for value in inputs if isinstance(value, Tensor)]
    if op.name.endswith("_") and isinstance(inputs[0], Tensor):
        return in_place(op)
    shape: Sequence[Value] | None = None
    if tensors and all(isinstance(value, (Tensor, Const)) for value in inputs):
        pairs = combinations((tensor.sizes or () for tensor in tensors), 2)
        if all(clash(*pair) is None for pair in pairs):
            shapes: list[Sequence[Value] | None] = [tensor.shape for tensor in tensors]
            shape = reduce(broadcast, shapes)
    made = result(op, shape, spread=joint_spread(op))
    # What comes of operands that differ was not measured.
    others = [t if isinstance(t, Tensor) else Tensor() for t in inputs if not isinstance(t, Const)]
    if len({tensor.dtype.name for tensor in others}) > 1 and not op.get("dtype"):
        made = replace(made, dtype=Trait())
    if op.name in ("divide", "div") and "INT" in (made.dtype.name or ""):
        made = replace(made, dtype=Trait())
    if len({tensor.layout.name for tensor in others}) > 1 and made.layout.name != TILE:
        made = replace(made, layout=Trait())
    if op.get(*OUTPUTS):
        return made
    in_rows = {tensor.layout.name for tensor in others} == {ROW_MAJOR}
    if op.name in _KEEP_ROWS and in_rows and not op.get("dtype"):
        made = replace(made, layout=others[0].layout)
    # A sharded operand hands its memory on, whichever operand it is.
    memories = {tensor.memory for tensor in others}
    same = len(memories) == 1 and len({tensor.sizes for tensor in others}) == 1
    kept = others[0].memory if others and (same or all(map(interleaved, memories))) else None
    memory = memory_of(op, kept)
    open_spec = memory and memory.specless and memory is not kept
    return replace(made, memory=SHARDED if open_spec else memory)


@handles(Operation, "Tensor.__rsub__")
def _from_a_number(op: Operation) -> Value:
    tensor = op.tensor()
    return result(replace(op, name="rsub"), tensor.shape, spread=tensor.spread)


@handles(Operation, "sum", "mean", "max", "min", "var", "std", "argmax")
def _reduction(op: Operation) -> Value:
    tensor, given, keep = op.tensor(), op.get("dim"), op.flag("keepdim")
    dims = (given,) if given and as_int(given) is not None else shape_of(given)
    axes = [op.axis(dim, "dim", tensor.sizes or None) for dim in dims or ()]
    if given is None and tensor.shape and keep is not None and op.name != "argmax":
        return result(op, [ONE] * len(tensor.shape) if keep else None)
    if tensor.shape is None or not axes or None in axes or keep is None:
        return result(op, None)
    kept = [i for i in range(len(tensor.shape)) if keep or i not in axes]
    places = {old - len(tensor.shape): new - len(kept) for new, old in enumerate(kept)}
    spread = tensor.spread.moved(
        lambda dim: None if dim + (tensor.rank or 0) in axes else places.get(dim)
    )
    return result(op, [ONE if i in axes else tensor.shape[i] for i in kept], spread=spread)


@handles(Operation, "softmax", "cumsum", "roll")
def _along_a_dim(op: Operation) -> Value:
    tensor = op.tensor()
    if op.name != "roll":
        op.axis(op.get("dim"), "dim", tensor.sizes or None)
    return result(op, tensor.shape, spread=tensor.spread.moved(lambda dim: dim))


@handles(Operation, "glu", "geglu", "reglu", "swiglu")
def _gated(op: Operation) -> Value:
    shape = op.tensor().shape
    if not shape or len(shape) != 4 or (as_int(shape[-1]) or 1) % (2 * TILE_SIZE):
        return result(op, None)
    rows = UNKNOWN if (as_int(shape[-2]) or 1) % TILE_SIZE else shape[-2]  # it pads them to tiles
    return result(op, (*shape[:-2], rows, quotient(shape[-1], Const(2))))


@handles(Operation, "topk", "sort")
def _topk(op: Operation) -> Value:
    tensor = op.tensor()
    axis = op.axis(op.get("dim") or Const(-1), "dim", tensor.sizes or None)
    shape = None
    if tensor.shape and axis is not None:
        kept = op.get("k") or Const(TILE_SIZE) if op.name == "topk" else tensor.shape[axis]
        shape = resized(tensor.shape, axis, kept)
    return Parts(op.title, (result(op, shape), replace(result(op, shape), dtype=Trait())))
