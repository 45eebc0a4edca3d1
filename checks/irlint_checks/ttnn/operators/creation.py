"""Making tensors, and splitting them over a mesh."""

from __future__ import annotations

from dataclasses import replace

from irlint_checks.evaluator.site import Call
from irlint_checks.evaluator.values import NONE, UNKNOWN, Value, as_int, as_ints
from irlint_checks.tensors.shapes import Shape, derived, quotient, resized, sizes_of, volume
from irlint_checks.tensors.torch.tensor import Tensor as TorchTensor
from irlint_checks.tensors.torch.tensor import TorchDType
from irlint_checks.ttnn.facts import Creation, Cut, Operation
from irlint_checks.ttnn.operators.registry import handles
from irlint_checks.ttnn.operators.results import memory_of, trait, unknown_result
from irlint_checks.ttnn.values.buffers import Buffer
from irlint_checks.ttnn.values.constants import BLOCK_FLOATS, ROW_MAJOR, TILE, member_name
from irlint_checks.ttnn.values.devices import Device
from irlint_checks.ttnn.values.memory import DRAM
from irlint_checks.ttnn.values.process import process_of
from irlint_checks.ttnn.values.shapes import call_ttnn, shape_of
from irlint_checks.ttnn.values.spread import MAPPER, Mapping, Split, Spread
from irlint_checks.ttnn.values.tensor import DEVICE, HOST, Tensor, Trait

_FROM_TORCH = {
    "float32": "FLOAT32", "bfloat16": "BFLOAT16", "float16": "BFLOAT16", "int32": "INT32",
    "int64": "UINT32", "uint8": "UINT8",
}  # fmt: skip


@handles(Creation, "from_torch", "as_tensor")
def _from_torch(op: Creation) -> Value:
    source = op.call.require(0, "tensor")
    if source.is_none():
        return NONE
    if any(map(op.get, ("spec", "preprocess", "tile"))) or op.flag("col_tilize") is not False:
        return Tensor()
    known = source if isinstance(source, TorchTensor) else TorchTensor(None, UNKNOWN)
    op.whole = None if known.shape is None else tuple(known.shape)
    default = process_of(op.site).state["mesh_mapper"]
    op.mapper = op.get("mesh_mapper")
    if "mesh_mapper" not in op.arguments and not default.is_none():
        op.mapper = default
    dtype = _FROM_TORCH.get(known.dtype.name) if isinstance(known.dtype, TorchDType) else None
    tensor = _created(op, dtype, ROW_MAJOR)
    if op.get("cache_file_name"):
        # The file holds whatever an earlier run wrote, which is likely the same.
        return replace(tensor, guessed=True, spread=tensor.spread if tensor.device else Spread())
    return tensor


@handles(Operation, "Tensor")
def _construct(op: Operation) -> Value:
    call = op.call
    source, dtype = call.require(0), call.get(1, "data_type")
    plain = call.complete and len(call.args) + len(call.keywords) == 1 + bool(dtype)
    if not (plain and isinstance(source, TorchTensor)):
        return unknown_result(op)
    if dtype and member_name(dtype, "DataType") in (None, *BLOCK_FLOATS):
        return Tensor()
    return call_ttnn("from_torch", Call(op.site, (source,), {"dtype": dtype} if dtype else {}))


@handles(Creation, "zeros", "ones", "full", "empty", "rand")
def _filled(op: Creation) -> Value:
    op.whole, op.mapper = shape_of(op.get("shape")), op.get("mesh_mapper")
    return _created(op, "BFLOAT16", TILE if op.name == "rand" else ROW_MAJOR)


@handles(Creation, "arange")
def _arange(op: Creation) -> Value:
    bounds = as_ints(op.call.args)
    plain = bounds and len(bounds) <= 3 and bounds[2:] != (0,) and max(map(abs, bounds)) < 1 << 32
    if bounds and plain and not op.call.keywords.keys() & {"start", "end", "step"}:
        op.whole = (derived(len(range(*bounds)), *op.call.args),)
    return _created(op, "BFLOAT16", ROW_MAJOR)


@handles(Operation, "zeros_like", "ones_like", "full_like", "empty_like")
def _like(op: Operation) -> Value:
    like = op.tensor()
    if op.get("device") or op.get("optional_tensor"):
        return Tensor(like.shape, guessed=op.guessed)
    return Tensor(
        like.shape,
        trait(op, "dtype", "DataType") or like.dtype._replace(settable=False),
        trait(op, "layout", "Layout") or (Trait() if op.get("dtype") else like.layout),
        like.place if like.place.name == DEVICE else Trait(),
        like.device,
        guessed=op.guessed,
        buffer=Buffer(),
    )


def chunks(size: int, chips: int) -> tuple[int, int]:
    """How ttnn cuts a dim: the size of all but perhaps the last chunk, and how many there are."""
    each = -(-size // chips)
    return each, -(-size // each)


def _created(op: Creation, dtype: str | None, layout: str | None) -> Tensor:
    device, asked = op.get("device"), op.get("dtype")
    if asked:
        dtype = member_name(asked, "DataType")
    if given := op.get("layout"):
        layout = member_name(given, "Layout")
    elif dtype in BLOCK_FLOATS or (asked and dtype is None):
        layout = TILE if dtype else None
    if dtype in BLOCK_FLOATS and layout == ROW_MAJOR:
        layout = None
    mesh = device if isinstance(device, Device) else None
    if op.mapper:
        shape, spread = _mapped(op, op.mapper)
    else:
        shape = op.whole
        spread = Spread(as_int(mesh.chips) if mesh else None if device else 1, ())
    return Tensor(
        shape,
        Trait(dtype, op.call, settable=True),
        Trait(layout, op.call, settable=True),
        Trait(DEVICE if mesh else None if device else HOST, op.call, settable=True),
        mesh,
        spread,
        memory_of(op, DRAM),
        op.guessed,
        Buffer(),
    )


def _mapped(op: Creation, mapper: Value) -> tuple[Shape | None, Spread]:
    """The shape on each chip. Only a mapper over a line of chips may leave some without a shard."""
    shape = op.whole
    if not isinstance(mapper, Mapping) or mapper.kind != MAPPER:
        return None, Spread()
    if mapper.grid is None or mapper.dims is None or len(mapper.grid) != len(mapper.dims):
        return None, Spread()
    shards = as_int(volume(mapper.grid))
    splits: list[Split] | None = []
    for index, (count, dim) in enumerate(zip(mapper.grid, mapper.dims, strict=True)):
        if dim.is_none():
            continue
        axis = op.axis(dim, "mesh_mapper", sizes_of(op.whole))
        chips, size = as_int(count), as_int(shape[axis]) if shape and axis is not None else None
        if shape and axis is not None and size and chips and min(size, chips) > 0:
            op.cuts.append(Cut(size, chips, axis, (shape[axis], dim, count), len(mapper.grid) == 1))
        if len(mapper.grid) == 1 and chips != 1:
            # With an unknown size, there may be just one shard.
            shards = chunks(size, chips)[1] if size and chips and min(size, chips) > 0 else None
            count, chips = derived(shards, count), shards
        if shape is None or axis is None:
            shape, splits = None, None
        else:
            shape = resized(shape, axis, quotient(shape[axis], count, dim))
            if splits is not None and chips != 1:
                whole_mesh = len(mapper.grid) == 1 or chips == shards
                place = None if whole_mesh else index
                splits.append(Split(place, chips, axis - len(shape), mapper.made.site))
    if splits and len({split.dim for split in splits}) < len(splits):
        return None, Spread(shards)
    return shape, Spread(shards, None if splits is None else tuple(splits), untouched=True)
