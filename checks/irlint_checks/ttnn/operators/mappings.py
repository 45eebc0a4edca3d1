"""Mappers and composers, and reading tensors back."""

from __future__ import annotations

from dataclasses import replace

from irlint_checks.evaluator.values import NONE, UNKNOWN, Const, Value, as_int, as_ints
from irlint_checks.evaluator.values.classes import Instance
from irlint_checks.evaluator.values.containers import List
from irlint_checks.evaluator.values.provenance import as_guess
from irlint_checks.tensors.shapes import Shape, derived, resized, volume
from irlint_checks.tensors.torch.tensor import Tensor as TorchTensor
from irlint_checks.tensors.torch.tensor import TorchDType
from irlint_checks.ttnn.facts import NewMapping, Operation, Readback
from irlint_checks.ttnn.operators.devices import Managed, mesh_shape
from irlint_checks.ttnn.operators.registry import handles
from irlint_checks.ttnn.operators.results import alias
from irlint_checks.ttnn.values.devices import Device
from irlint_checks.ttnn.values.process import process_of
from irlint_checks.ttnn.values.shapes import shape_of
from irlint_checks.ttnn.values.spread import COMPOSER, MAPPER, Mapping, Spread
from irlint_checks.ttnn.values.tensor import Tensor

_MAX_SHARDS = 256
_IN_TORCH = {"BFLOAT16": "bfloat16", "FLOAT32": "float32", "INT32": "int32"}


class _Placement(Value):
    def __init__(self, dim: Value) -> None:
        self.dim = dim


class _Config(Value):
    def __init__(self, dims: Shape | None, grid: Value | None) -> None:
        self.dims = dims
        self.grid = grid


@handles(NewMapping, "ShardTensorToMesh", "shard_tensor_to_mesh_mapper")
@handles(NewMapping, "ConcatMeshToTensor", "concat_mesh_to_tensor_composer")
@handles(NewMapping, "ReplicateTensorToMesh", "replicate_tensor_to_mesh_mapper")
def _over_all_chips(op: NewMapping) -> Value:
    mesh = _mesh(op)
    dim = NONE if "replicate" in op.name.lower() else op.get("dim") or UNKNOWN
    if op.get("cluster_axis"):
        return _mapping(op, None, None)
    return _mapping(op, (mesh.chips if mesh else UNKNOWN,), (dim,))


@handles(NewMapping, "ShardTensor2dMesh", "ConcatMesh2dToTensor")
def _over_two_axes(op: NewMapping) -> Value:
    grid, dims = (shape_of(op.get(name)) or () for name in ("mesh_shape", "dims"))
    if op.name.startswith("Concat"):
        dims = tuple(UNKNOWN if dim.is_none() else dim for dim in dims)
    unknown = (UNKNOWN, UNKNOWN)
    return _mapping(op, (*grid, *unknown)[:2], (*dims, *unknown)[:2])


@handles(NewMapping, "create_mesh_mapper", "create_mesh_composer")
def _from_config(op: NewMapping) -> Value:
    mesh, config = _mesh(op), op.call.get(1, "config")
    if not isinstance(config, _Config):
        return _mapping(op, None, None)
    grid = mesh_shape(config.grid) if config.grid else mesh.shape if mesh else None
    return _mapping(op, grid, config.dims)


@handles(Operation, "PlacementShard", "PlacementReplicate")
def _placement(op: Operation) -> Value:
    return _Placement(op.call.require(0, "dim") if op.name == "PlacementShard" else NONE)


@handles(Operation, "MeshMapperConfig")
def _mapper_config(op: Operation) -> Value:
    call, grid = op.call, op.get("mesh_shape_override")
    if op.get("mesh_offset_override"):
        return UNKNOWN
    if call.keywords.keys() & {"row_dim", "col_dim"} and not call.args:
        return _Config((op.get("row_dim") or NONE, op.get("col_dim") or NONE), grid)
    placements = shape_of(op.get("placements"))
    if placements is None:
        return UNKNOWN
    return _Config(tuple(p.dim if isinstance(p, _Placement) else UNKNOWN for p in placements), grid)


@handles(Operation, "MeshComposerConfig")
def _composer_config(op: Operation) -> Value:
    dims = shape_of(op.get("dims"))
    return UNKNOWN if dims is None else _Config(dims, op.get("mesh_shape_override"))


@handles(Operation, "distribute")
def _distribute(op: Operation) -> Value:
    process, default = process_of(op.site), op.call.require(0, "default")
    slots = {MAPPER: "mesh_mapper", COMPOSER: "mesh_composer"}
    keys = [slots[default.kind]] if isinstance(default, Mapping) else list(slots.values())
    before = {key: process.state[key] for key in keys}

    def swap(values: dict[str, Value]) -> Value:
        for key, value in values.items():
            process.set(key, value, op.site)
        return NONE

    return Managed(lambda: swap(dict.fromkeys(keys, default)), lambda: swap(before))


@handles(Operation, "get_device_tensors")
def _device_tensors(op: Operation) -> Value:
    tensor = op.tensor()
    one = replace(alias(op, tensor), spread=Spread(1, ()))
    count = tensor.spread.shards
    if count is None or count > _MAX_SHARDS:
        return _Shards(one)
    return List(replace(one) for _ in range(count))


class _Shards(Value):
    """The parts of a tensor on an unknown number of chips."""

    def __init__(self, part: Tensor) -> None:
        self._part = part

    def item(self, index: Value, site: object) -> Value:
        return self._part if as_int(index) is not None else UNKNOWN


@handles(Readback, "to_torch", "Tensor.to_torch", "Tensor.to_numpy", "Tensor.to_list")
@handles(Readback, "Tensor.item")
def _read_back(op: Readback) -> Value:
    tensor, default = op.tensor(), process_of(op.site).state["mesh_composer"]
    op.composer = op.get("mesh_composer")
    if op.name == "to_torch" and "mesh_composer" not in op.arguments and not default.is_none():
        op.composer = default
    if op.composer is None and tensor.spread.shards != 1:
        op.mesh_name = _name_of_mesh(tensor, op)
    shape = _composed(op, tensor) if op.composer else tensor.shape
    if not op.name.endswith("to_torch"):
        return UNKNOWN
    name = _IN_TORCH.get(tensor.dtype.name or "")
    dtype = op.get("dtype") or (TorchDType(name) if name else UNKNOWN)
    if op.guessed and shape:
        shape = tuple(map(as_guess, shape))
    readable = op.composer or tensor.spread.shards == 1
    chips = as_int(tensor.device.chips) if tensor.device else None
    if shape and max(tensor.spread.shards or 0, chips or 0) > 1 and readable:
        # Fresh values, by which code that fails on the shape is traced back to this call.
        shape = tuple(derived(as_int(size), size) if as_int(size) else size for size in shape)
        process_of(op.site).read_back.update({size: op for size in shape if as_int(size)})
    return TorchTensor(None if op.get("torch_rank") else shape, dtype)


def _composed(op: Readback, tensor: Tensor) -> Shape | None:
    composer, shape, shards = op.composer, tensor.shape, tensor.spread.shards
    if not isinstance(composer, Mapping) or shape is None or composer.dims is None:
        return None
    grid = composer.grid or ()
    if shards == 1 or len(grid) != len(composer.dims):
        return shape if shards == 1 else None
    counts = grid
    if len(grid) == 1 and shards:
        counts = (Const(min(shards, as_int(grid[0]) or shards)),)
    # The dims are not looked at where there is nothing to join.
    several = (shards or 0) > 1 and as_ints(grid) is not None and as_int(volume(grid)) != 1
    axes = [
        op.axis(dim, "mesh_composer", tensor.sizes if several else None) for dim in composer.dims
    ]
    for axis, count in zip(axes, counts, strict=True):
        if axis is None:
            return None
        size = as_int(volume((shape[axis], count)))
        shape = resized(shape, axis, derived(size, shape[axis], count))
    return shape


def _name_of_mesh(tensor: Tensor, op: Readback) -> str | None:
    """A local variable that holds its mesh, or an attribute of one such as `self.mesh`."""
    variables = dict(op.site.evaluator.frame.scope.variables)
    for name, held in list(variables.items()):
        if isinstance(held, Instance):
            variables.update({f"{name}.{key}": value for key, value in held.attributes.items()})
    meshes = {name: held for name, held in variables.items() if isinstance(held, Device)}
    if tensor.device:
        return next((name for name, mesh in meshes.items() if mesh is tensor.device), None)
    shards = tensor.spread.shards
    return next((name for name, mesh in meshes.items() if as_int(mesh.chips) == shards), None)


def _mesh(op: NewMapping) -> Device | None:
    mesh = op.devices[0][0] if op.devices else None
    op.mesh = mesh.shape if mesh else None
    return mesh


def _mapping(op: NewMapping, grid: Shape | None, dims: Shape | None) -> Mapping:
    kind = COMPOSER if op.name.endswith(("composer", "ToTensor")) else MAPPER
    return Mapping(kind, op.call, _mesh(op), grid, dims)
