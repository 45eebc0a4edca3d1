"""Moving tensors between host, device and memories, changing their format, and freeing them."""

from __future__ import annotations

import ast
from dataclasses import replace

from irlint_checks.evaluator.values import NONE, UNKNOWN, Unknown, Value, as_int
from irlint_checks.ttnn.facts import Operation
from irlint_checks.ttnn.operators.registry import handles
from irlint_checks.ttnn.operators.results import (
    alias,
    interleaved,
    maybe_alias,
    memory_of,
    result,
    trait,
)
from irlint_checks.ttnn.values.buffers import Buffer
from irlint_checks.ttnn.values.constants import BLOCK_FLOATS, ROW_MAJOR, TILE, member_name
from irlint_checks.ttnn.values.devices import Device
from irlint_checks.ttnn.values.memory import DRAM, Memory
from irlint_checks.ttnn.values.spread import Spread
from irlint_checks.ttnn.values.tensor import DEVICE, HOST, Tensor, Trait

_INTERLEAVED = Memory(None, None)


@handles(Operation, "to_device")
def _to_device(op: Operation) -> Value:
    tensor, device = op.tensor(), op.call.require(1, "device")
    mesh = device if isinstance(device, Device) else None
    if tensor.place.name == DEVICE and tensor.device is mesh is not None:
        return alias(op, tensor) if not memory_of(op, None) else replace(_copy(op), memory=None)
    place = Trait(DEVICE if mesh or op.name == "to_device" else None, op.call)
    if tensor.place.name != HOST:
        return replace(_copy(op), place=place, device=mesh, spread=Spread(), memory=None)
    spread = tensor.spread
    if spread.shards == 1:
        # A plain tensor is copied to every chip. A single shard stays single.
        plain = tensor.place.settable and not spread.untouched
        spread = Spread(as_int(mesh.chips) if mesh and plain else None, ())
    memory = memory_of(op, DRAM if tensor.memory is DRAM else None)
    return replace(
        _copy(op), place=place, device=mesh, spread=spread, memory=memory, buffer=Buffer()
    )


@handles(Operation, "Tensor.to")
def _to(op: Operation) -> Value:
    target = op.call.require(1, "device", "target_layout")
    if isinstance(target, Device):
        return _to_device(op)
    layout = member_name(target, "Layout")
    if layout and op.tensor().dtype.name not in (None, *BLOCK_FLOATS):
        return replace(_copy(op), layout=Trait(layout, op.call))
    return Tensor(_copy(op).shape, guessed=op.guessed)


@handles(Operation, "from_device", "Tensor.cpu")
def _from_device(op: Operation) -> Value:
    tensor = op.tensor()
    place = tensor.place if tensor.place.name == HOST else Trait(HOST, op.call)
    return replace(tensor, place=place, device=None, memory=None, buffer=Buffer())


@handles(Operation, "to_layout")
def _to_layout(op: Operation) -> Value:
    tensor, layout = op.tensor(), trait(op, "layout", "Layout") or Trait()
    if layout.name and layout.name == tensor.layout.name:
        return alias(op, tensor)
    dtype = tensor.dtype
    if op.get("dtype"):
        converts = tensor.place.name == DEVICE and (tensor.layout.name, layout.name) == (
            ROW_MAJOR,
            TILE,
        )
        dtype = (converts and trait(op, "dtype", "DataType")) or Trait()
    elif layout.name != TILE and dtype.name in (None, *BLOCK_FLOATS):
        # Block floats exist only in tiles: a device converts them, and the host does nothing.
        unpacks = dtype.name and layout.name and tensor.place.name == DEVICE
        dtype = Trait("BFLOAT16", op.call) if unpacks else Trait()
        layout = layout if tensor.place.name == DEVICE else Trait()
    kept = interleaved(tensor.memory)
    if tensor.layout.name and layout.name:
        made = replace(tensor, guessed=op.guessed, buffer=Buffer())
        return replace(made, layout=layout, dtype=dtype, memory=memory_of(op, kept))
    memory = None if op.get("memory_config") else kept
    return replace(_copy(op), layout=layout, dtype=dtype, memory=memory)


@handles(Operation, "to_memory_config", "interleaved_to_sharded", "sharded_to_interleaved")
@handles(Operation, "reshard")
def _to_memory(op: Operation) -> Value:
    tensor = op.tensor()
    given = op.get("memory_config", "sharded_memory_config", "output_memory_config")
    memory = given if isinstance(given, Memory) else None
    if op.name == "sharded_to_interleaved" and not (tensor.memory and tensor.memory.strategy):
        memory = tensor.memory or (memory and _INTERLEAVED)  # an interleaved one stays where it is
    converts = op.get("dtype") or op.get("output_dtype") or len(op.call.args) > 2
    if memory and memory is tensor.memory and not converts and not op.get("output_tensor"):
        return alias(op, tensor)
    old, moves = tensor.memory, False
    if old and memory and old.buffer and memory.buffer and not op.get("output_tensor"):
        moves = (old.buffer, bool(old.strategy)) != (memory.buffer, bool(memory.strategy))
    made = replace(tensor, guessed=op.guessed, buffer=Buffer()) if moves else _copy(op)
    return replace(made, memory=memory, dtype=Trait() if converts else tensor.dtype)


@handles(Operation, "typecast", "to_dtype")
def _typecast(op: Operation) -> Value:
    tensor = op.tensor()
    dtype = Trait(member_name(op.get("output_dtype", "dtype"), "DataType"), op.call)
    may_tile = dtype.name in (None, *BLOCK_FLOATS) and tensor.layout.name != TILE
    layout = Trait() if may_tile else tensor.layout
    converts = dtype.name and tensor.dtype.name not in (None, dtype.name)
    is_new = converts and op.name == "typecast" and not op.get("output_tensor")
    made = replace(tensor, guessed=op.guessed, buffer=Buffer()) if is_new else _copy(op)
    return replace(made, dtype=dtype, layout=layout, memory=memory_of(op, tensor.memory))


@handles(Operation, "tilize", "tilize_with_zero_padding", "untilize")
def _tilize(op: Operation) -> Value:
    tensor = op.tensor()
    layout = Trait(ROW_MAJOR if op.name == "untilize" else TILE, op.call)
    return replace(result(op, tensor.shape, spread=tensor.spread), layout=layout)


@handles(Operation, "get_memory_config")
def _memory_config(op: Operation) -> Value:
    return op.tensor().memory or UNKNOWN


@handles(Operation, "deallocate", "Tensor.deallocate")
def _deallocate(op: Operation) -> Value:
    force = op.flag("force", default=op.name == "deallocate")
    value = op.call.require(0, "tensor")
    written = op.where("tensor").node
    if (
        isinstance(value, Unknown)
        and force
        and isinstance(written, ast.expr)
        and _is_variable(written)
    ):
        # Whatever it is, it is now known to be a tensor, and that variable to be of no use.
        value.escape(op.site)
        value = Tensor()
        op.site.evaluator.assign(written, value)
    if not isinstance(value, Tensor):
        value.escape(op.site)
    elif value.place.name != HOST:
        value.buffer.free(value, op.site, force=bool(force))
    return NONE


@handles(Operation, "reallocate", "move")
def _reallocate(op: Operation) -> Value:
    tensor = op.tensor()
    if tensor.place.name == DEVICE:
        tensor.buffer.free(tensor, op.site, force=False)
    return replace(_copy(op), memory=memory_of(op, tensor.memory))


def _copy(op: Operation) -> Tensor:
    tensor = op.tensor()
    return maybe_alias(op, tensor, tensor.shape)


def _is_variable(node: ast.AST) -> bool:
    return isinstance(node.value if isinstance(node, ast.Attribute) else node, ast.Name)
