"""What an editor shows of tensors and devices: the per-chip shape, the sharding and the layout."""

from __future__ import annotations

import ast
from collections.abc import Iterator, Sequence

from irlint_checks.core.facts import Note, NoteKind
from irlint_checks.core.hardware import Target
from irlint_checks.core.wording import counted, size
from irlint_checks.evaluator.site import Site
from irlint_checks.evaluator.values import Value, as_int
from irlint_checks.python.targets import assigned
from irlint_checks.tensors.shapes import Sizes, shown, sizes_of
from irlint_checks.ttnn.budget.circular import circular_buffers
from irlint_checks.ttnn.budget.overflow import usual_l1
from irlint_checks.ttnn.chips import CHIPS, WORMHOLE, Chip
from irlint_checks.ttnn.facts import Operation
from irlint_checks.ttnn.values.constants import LAYOUT_WORDS
from irlint_checks.ttnn.values.devices import Device
from irlint_checks.ttnn.values.memory import ANY, Memory
from irlint_checks.ttnn.values.tensor import HOST, Tensor


def notes_for(op: Operation, targets: Sequence[Target]) -> Iterator[Note]:
    chip = next((CHIPS[each.name] for each in targets if each.name in CHIPS), WORMHOLE)
    for operand in op.operands:
        if isinstance(operand.site.node, (ast.Name, ast.Attribute)):
            yield from _hover(operand.tensor, operand.site, freed=operand.freed is not None)
    if isinstance(op.site.node, ast.Call):
        yield from _hover(op.result, op.site.at(op.site.node.func))
    for value, site in assigned(op.site, op.result):
        yield from _hover(value, site)
        if hint := _hint(value):
            yield Note(NoteKind.HINT, site.location, f": {hint}{_load(op, chip)}")


def _hint(value: Value) -> str:
    if not isinstance(value, Tensor) or not any(value.sizes or ()):
        return ""
    head = " ".join((shown(value.sizes), *_format(value)))
    return ", ".join(filter(None, (head, _sharding(value), HOST * (value.place.name == HOST))))


def _load(op: Operation, chip: Chip) -> str:
    """What each core's L1 holds at least while the operation runs."""
    budget, buffers = usual_l1(op, chip), circular_buffers(op)
    own = budget.new + (sum(buffers.parts.values()) if buffers else 0)
    return f", L1 {size(own + budget.held)} of {size(budget.room)}" if own else ""


def _hover(value: Value, site: Site, *, freed: bool = False) -> Iterator[Note]:
    if not isinstance(value, Tensor):
        return
    several = (value.spread.shards or 2) > 1
    rows = {
        "shape on each chip" if several else "shape": value.shape is not None
        and shown(value.sizes),
        "whole shape": (whole := _whole(value)) and shown(whole),
        "sharding": _sharding(value),
        "format": " ".join(_format(value)),
        "place": "deallocated" if freed else _place(value),
    }
    if lines := [f"{name}: {text}" for name, text in rows.items() if text]:
        yield Note(NoteKind.HOVER, site.location, "\n".join(lines))


def _format(tensor: Tensor) -> list[str]:
    words = ((tensor.dtype.name or "").lower(), LAYOUT_WORDS.get(tensor.layout.name or ""))
    return [word for word in words if word]


def _sharding(tensor: Tensor) -> str:
    shards, splits = tensor.spread.shards, tensor.spread.splits
    if splits:
        return ", ".join(split.text(tensor.rank) for split in splits)
    if shards is None or shards == 1:
        return ""
    return f"{'on' if splits is None else 'replicated on'} {counted(shards, 'chip')}"


def _whole(tensor: Tensor) -> Sizes | None:
    sizes = list(tensor.sizes or ())
    for split in tensor.spread.splits or ():
        if split.dim is not None and -split.dim <= len(sizes):
            part = sizes[split.dim]
            sizes[split.dim] = part and split.chips and part * split.chips
    return None if tuple(sizes) == tensor.sizes else tuple(sizes)


def _place(tensor: Tensor) -> str:
    if tensor.place.name == HOST or tensor.device is None:
        return tensor.place.name or ""
    return ", ".join(filter(None, (_device(tensor.device), _memory(tensor.memory))))


def _device(device: Device) -> str:
    chips = as_int(device.chips)
    return "device" if chips is None else "one chip" if chips == 1 else f"mesh of {chips} chips"


def _memory(memory: Memory | None) -> str:
    if memory is None or memory.buffer is None:
        return ""
    if not memory.strategy:
        return f"interleaved in {memory.buffer}"
    shard = f" as {shown(sizes_of(memory.shard.shape))}" if memory.shard else ""
    way = "" if memory.strategy == ANY else f"{memory.strategy.lower()}-"
    return f"{way}sharded in {memory.buffer}{shard}"
