"""Finds the tensors that are certain to be in memory while an operation runs.

Python frees a tensor with the last reference to it, so the live ones are those that the running
functions can still reach. To search for them at each call would cost too much. As a garbage
collector does, a running total of what was allocated says when the memory may be getting full, and
only then are the variables searched and the total set to what was found.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence

from irlint_checks.evaluator.interpreter import Evaluator
from irlint_checks.evaluator.stdlib.namespace import Namespace
from irlint_checks.evaluator.values import Value
from irlint_checks.evaluator.values.classes import Instance
from irlint_checks.evaluator.values.containers import List, Tuple
from irlint_checks.evaluator.values.dicts import Dict
from irlint_checks.ttnn.budget.sizes import buffer_of, bytes_per_bank
from irlint_checks.ttnn.chips import WORMHOLE
from irlint_checks.ttnn.explain import spelt
from irlint_checks.ttnn.facts import Held, Operation, Window
from irlint_checks.ttnn.values.devices import Device
from irlint_checks.ttnn.values.tensor import DEVICE, Tensor

_WORTH_A_LOOK = {"L1": WORMHOLE.l1_bytes // 8, "DRAM": WORMHOLE.dram_bytes * 9 // 10}
_BANKS = {"L1": 64, "DRAM": 1}
_FREE_EVERYTHING = ("DeallocateBuffers", "deallocate_buffers")
_MAX_VISITS = 500_000
"""For one file."""


class Census:
    def __init__(self, evaluator: Evaluator) -> None:
        self._evaluator = evaluator
        self._totals: Counter[str] = Counter()
        self._visits = 0

    def take(self, op: Operation) -> None:
        if op.name.endswith(_FREE_EVERYTHING):
            for tensor, _, _ in self._reachable():
                tensor.escape(op.site)
        parts = op.result.items() if isinstance(op.result, (Tuple, List)) else (op.result,)
        old = {operand.tensor.buffer for operand in op.operands}
        op.allocated = [
            each
            for each in parts or ()
            if isinstance(each, Tensor) and each.place.name == DEVICE and buffer_of(each)
            if each.buffer not in old and each.buffer.is_own
        ]
        self._add(op.allocated)
        kinds = {buffer_of(each) or "" for each in op.allocated}
        crowded = any(self._totals[kind] > _WORTH_A_LOOK[kind] for kind in kinds & _BANKS.keys())
        has_buffers = isinstance(op, Window) or "program_config" in op.arguments
        if (crowded or (has_buffers and self._totals["L1"])) and self._visits < _MAX_VISITS:
            everywhere = list(self._held(op))
            op.held = [each for each in everywhere if each.tensor.device is device_of(op)]
            self._totals.clear()
            self._add([*(each.tensor for each in everywhere), *op.allocated])
        for tensor in op.allocated:
            tensor.buffer.allocate(op.site)

    def _add(self, tensors: Sequence[Tensor]) -> None:
        for tensor in tensors:
            if (kind := buffer_of(tensor)) and kind in _BANKS:
                self._totals[kind] += bytes_per_bank(tensor, _BANKS[kind])

    def _held(self, op: Operation) -> Iterator[Held]:
        operands = [(each.tensor, spelt(each.site) or "an operand", False) for each in op.operands]
        seen = set()
        for tensor, name, is_local in (*operands, *self._reachable()):
            allocation = tensor.buffer.allocation
            if allocation and tensor.device and tensor.buffer not in seen:
                seen.add(tensor.buffer)
                yield Held(tensor, name, allocation.site, is_local)
        # Other operands may be views of each other, so only the largest in L1 is sure to count.
        rest = [
            o for o in op.operands if o.tensor.buffer not in seen and buffer_of(o.tensor) == "L1"
        ]
        if rest := [each for each in rest if not each.tensor.buffer.freed(each.tensor)]:
            largest = max(rest, key=lambda each: bytes_per_bank(each.tensor, _BANKS["L1"]))
            if not largest.tensor.buffer.may_be_any_of(seen):
                yield Held(largest.tensor, spelt(largest.site) or "an operand", largest.site)

    def _reachable(self) -> Iterator[tuple[Tensor, str, bool]]:
        frames = self._evaluator.frames
        scopes = dict.fromkeys(each for f in frames for each in (f.module.scope, f.scope))
        pending: list[tuple[Value, str, bool]] = [
            (value, name, scope is frames[-1].scope)
            for scope in scopes
            for name, value in scope.variables.items()
        ]
        pending += ((value, "the list", False) for frame in frames for value in frame.collected)
        seen: set[Value] = set()
        while pending:
            value, name, is_local = pending.pop()
            self._visits += 1
            if isinstance(value, Tensor):
                yield value, name, is_local
            elif isinstance(value, (Instance, Namespace, Tuple, List, Dict)) and value not in seen:
                seen.add(value)
                pending += ((part, label, False) for label, part in _parts(value, name))


def _parts(value: Value, name: str) -> Iterable[tuple[str, Value]]:
    if isinstance(value, (Instance, Namespace)):
        return value.attributes.items()
    if isinstance(value, Dict):
        return ((name, each) for _, each in value.entries.pairs.values())
    is_lazy = isinstance(value, List) and value.is_lazy
    return ((name, each) for each in (not is_lazy and value.items()) or ())


def device_of(op: Operation) -> Device | None:
    tensors = (*op.allocated, *(operand.tensor for operand in op.operands))
    return next((tensor.device for tensor in tensors if tensor.device), None)
