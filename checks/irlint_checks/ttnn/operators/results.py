"""The tensor that an operation gives."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from irlint_checks.evaluator.values import UNKNOWN, Unknown, Value
from irlint_checks.tensors.shapes import Shape, differ, sizes_of
from irlint_checks.ttnn.api import overloads
from irlint_checks.ttnn.facts import Operation
from irlint_checks.ttnn.support import RELEASES, refusal, support
from irlint_checks.ttnn.values.buffers import Buffer
from irlint_checks.ttnn.values.constants import BLOCK_FLOATS, ROW_MAJOR, member_name
from irlint_checks.ttnn.values.memory import DRAM, Memory
from irlint_checks.ttnn.values.spread import Spread, combined
from irlint_checks.ttnn.values.tensor import DEVICE, HOST, Tensor, Trait

OUTPUTS = ("output_tensor", "optional_output_tensor", "optional_tensor", "output", "out")
_MOVE_DATA = (
    "chunk", "concat", "expand", "pad", "permute", "repeat", "repeat_interleave", "roll", "slice",
    "split", "transpose",
)  # fmt: skip


def unknown_result(op: Operation) -> Value:
    """Of a function with no handler. It may keep its operands, but frees nothing for certain."""
    for operand in op.operands:
        operand.tensor.escape(op.site)
    known = overloads(op.name)
    if not known:
        return op.call.escape()
    if not all(overload.gives == "Tensor" for overload in known):
        return UNKNOWN
    # One that takes a memory configuration and no device runs where its operands are.
    first, parameters = op.tensor(), known[0].parameters
    runs = "memory_config" in parameters and not op.devices and "mesh_coords" not in parameters
    if runs and first.place.name == DEVICE and not op.get(*OUTPUTS):
        spread = Spread(joint_spread(op).shards)
        return Tensor(place=first.place, device=first.device, spread=spread, guessed=op.guessed)
    return Tensor()


def result(
    op: Operation,
    shape: Sequence[Value] | None,
    *,
    spread: Spread | None = None,
    first: Tensor | None = None,
) -> Tensor:
    """A tensor on its operands' device, with the dtype and layout that were measured."""
    first = first or op.tensor()
    measured = support(op.name)
    fresh = measured.fresh and not may_do_nothing(op, shape)
    if not fresh or op.get(*OUTPUTS):
        for operand in op.operands:
            operand.tensor.escape(op.site)
    if op.get(*OUTPUTS):
        return Tensor()
    dtype = trait(op, "dtype", "DataType") or _follow(op, first.dtype)
    layout = trait(op, "layout", "Layout") or trait(op, "output_layout", "Layout")
    layout = layout or _follow(op, first.layout)
    if dtype.name in BLOCK_FLOATS and layout.name == ROW_MAJOR:
        layout = Trait()
    device_only = any(refusal(op.name, name, HOST) == RELEASES.every for name in op.arguments)
    devices = {operand.tensor.device for operand in op.operands} - {None}
    on_device = first.place.name == DEVICE or device_only
    return Tensor(
        None if shape is None else tuple(shape),
        dtype,
        layout,
        first.place if first.place.name == DEVICE else Trait(DEVICE if on_device else None),
        devices.pop() if len(devices) == 1 else None,
        spread or Spread(joint_spread(op).shards),
        _memory(op, first, shape),
        op.guessed,
        Buffer(shared=not fresh),
    )


def _memory(op: Operation, first: Tensor, shape: Sequence[Value] | None) -> Memory | None:
    """Many operations work out a shard spec of their own, whichever they are given."""
    if may_do_nothing(op, shape):
        return None if op.get("memory_config") or op.name == "concat" else interleaved(first.memory)
    memory = memory_of(op, DRAM if op.name == "concat" else interleaved(first.memory))
    return replace(memory, shard=None) if memory and memory.shard else memory


def interleaved(memory: Memory | None) -> Memory | None:
    return memory if memory and not memory.strategy else None


def may_do_nothing(op: Operation, shape: Sequence[Value] | None) -> bool:
    """Whether a call that gives this shape may just hand back its operand."""
    if op.name not in _MOVE_DATA or not op.operands:
        return False
    old, new = op.operands[0].tensor.sizes, sizes_of(shape)
    return old is None or new is None or not any(map(differ, old[::-1], new[::-1]))


def joint_spread(op: Operation) -> Spread:
    """That of all the operands together. An argument that may be an unseen tensor spoils it."""
    spreads = [operand.tensor.spread for operand in op.operands]
    for name, (value, _) in op.arguments.items():
        parts = value.items() if name == "tensors" else None
        if any(isinstance(part, Unknown) for part in parts or (value,)) and takes_tensor(op, name):
            spreads.append(Spread())
    return combined(spreads or [Spread()])


def trait(op: Operation, name: str, kind: str) -> Trait | None:
    """A dtype or layout that the call asks for. None if it asks for none."""
    given = op.get(name)
    return Trait(member_name(given, kind), op.call) if given else None


def memory_of(op: Operation, default: Memory | None) -> Memory | None:
    given = op.get("memory_config", "mem_config")
    return given if isinstance(given, Memory) else None if given else default


def alias(op: Operation, tensor: Tensor) -> Tensor:
    """The result of a call that had nothing to do: another name for the same memory."""
    tensor.buffer.share(op.site)
    return replace(tensor, guessed=tensor.guessed or op.guessed)


def maybe_alias(op: Operation, tensor: Tensor, shape: Shape | None) -> Tensor:
    tensor.buffer.share(op.site)
    return replace(tensor, shape=shape, guessed=op.guessed, buffer=Buffer(shared=True))


def in_place(op: Operation) -> Tensor:
    """The first operand, with new contents."""
    return replace(alias(op, op.tensor()), spread=joint_spread(op))


def _follow(op: Operation, source: Trait) -> Trait:
    name = support(op.name).gives.get(source.name or "")
    return source if name and name == source.name else Trait(name, op.call)


def takes_tensor(op: Operation, name: str) -> bool:
    parameters = (each.parameters[name] for each in overloads(op.name) if name in each.parameters)
    return any(kind in ("Tensor", "[Tensor]") for each in parameters for kind in each.kinds)
