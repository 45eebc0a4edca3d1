"""Operations across the chips of a mesh."""

from __future__ import annotations

from dataclasses import fields, replace

from irlint_checks.evaluator.values import UNKNOWN, Value, as_int
from irlint_checks.tensors.shapes import quotient, resized, volume
from irlint_checks.ttnn.facts import Collective, Operation
from irlint_checks.ttnn.operators.registry import handles
from irlint_checks.ttnn.operators.results import result, unknown_result
from irlint_checks.ttnn.values.spread import Split, Spread
from irlint_checks.ttnn.values.tensor import DEVICE, Trait

_ASYNCHRONOUS = {
    "experimental.all_gather_async": "all_gather",
    "experimental.reduce_scatter_minimal_async": "reduce_scatter",
}


@handles(Operation, *_ASYNCHRONOUS)
def _asynchronous(op: Operation) -> Value:
    """They give what the plain ones do, but ask other things of their arguments."""
    if any(op.get(name) for name in op.arguments if name.startswith("persistent")):
        return unknown_result(op)
    facts = {field.name: getattr(op, field.name) for field in fields(op)}
    return _collective(Collective(**{**facts, "name": _ASYNCHRONOUS[op.name], "axes": []}))


@handles(Collective, "all_gather", "reduce_scatter", "all_reduce", "mesh_partition")
def _collective(op: Collective) -> Value:
    tensor = op.tensor()
    if mesh := tensor.device:
        op.mesh, op.fabric = mesh.shape, mesh.fabric
        index = op.number("cluster_axis")
        if not op.get("cluster_axis"):
            op.chips = mesh.chips
        elif mesh.shape and index is not None and 0 <= index < len(mesh.shape):
            op.chips = mesh.shape[index]
    shape, dim = tensor.shape, None
    if op.name != "all_reduce":
        axis = op.axis(op.get("dim"), "dim", tensor.sizes or None)
        # With a shard on only some chips, the count is not simply the mesh's.
        whole = mesh and tensor.spread.shards == as_int(mesh.chips)
        chips = op.chips if whole else UNKNOWN
        if shape is None or axis is None:
            shape = None
        else:
            gathers = op.name == "all_gather"
            size = volume((shape[axis], chips)) if gathers else quotient(shape[axis], chips)
            shape, dim = resized(shape, axis, size), axis - len(shape)
    made = result(op, shape, spread=_spread(op, dim))
    if op.get("output_tensor"):
        return made
    return replace(made, dtype=tensor.dtype, layout=tensor.layout, place=Trait(DEVICE))


def _spread(op: Collective, dim: int | None) -> Spread:
    tensor, chips = op.tensor(), as_int(op.chips)
    shards, splits = tensor.spread.shards, tensor.spread.splits
    if not (tensor.device and chips and shards == as_int(tensor.device.chips)):
        return Spread()
    axis = None if chips == shards else op.number("cluster_axis")
    if splits is None or (axis is not None and any(split.axis is None for split in splits)):
        return Spread(shards)
    others = tuple(split for split in splits if axis is not None and split.axis != axis)
    if op.name in ("all_gather", "all_reduce"):
        return Spread(shards, others)
    if dim is None or any(split.dim == dim for split in others):
        return Spread(shards)
    return Spread(shards, (*others, Split(axis, chips, dim, op.site)))
