"""The registers of one thread that a kernel's fragments take, at least.

Element-wise work can be fused, so that a fragment never exists as a whole. A gemm or a reduction
cannot: what was computed before it and is read after it is held all at once, and so is a gemm's
accumulator. The figure is the largest such load. Addresses and counters come on top.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import NamedTuple

from irlint_checks.core.hardware import Target
from irlint_checks.evaluator.values import as_int, as_ints
from irlint_checks.tilelang.ir.buffers import Buffer
from irlint_checks.tilelang.ir.kernel import Kernel
from irlint_checks.tilelang.ir.program import Branch, Gemm, Loop, Operation, Reduce, RegisterLimit
from irlint_checks.tilelang.passes import thread_maps as maps
from irlint_checks.tilelang.passes.data_flow import needed
from irlint_checks.tilelang.passes.layouts import infer

IN_A_BLOCK = 65536
IN_A_THREAD = 255


class Pressure(NamedTuple):
    operation: Operation
    shares: dict[Buffer, int]
    """Largest first."""
    limit: int

    @property
    def registers(self) -> int:
        return sum(self.shares.values())


def peak(kernel: Kernel, target: Target) -> Pressure | None:
    """Where a thread comes nearest to its limit. None if there is no such place, or no sizes."""
    found = []
    for operation, buffers in kernel.derive(_held):
        if (threads := as_int(operation.threads)) and (limit := _limit(kernel, operation)):
            shares = {each: _share(kernel, target, each, threads) for each in buffers}
            ordered = sorted(shares.items(), key=lambda pair: -pair[1])
            found.append(Pressure(operation, {b: n for b, n in ordered if n}, limit))
    return max(found, key=lambda each: each.registers / each.limit, default=None)


def _share(kernel: Kernel, target: Target, buffer: Buffer, threads: int) -> int:
    placed = infer(kernel, target).fixed.get(buffer)
    holders = maps.size(placed.digits) // maps.copies(placed.digits) if placed else threads
    return math.ceil((buffer.bytes or 0) / holders / 4)


def _limit(kernel: Kernel, operation: Operation) -> int | None:
    around = list(operation.block.outwards())
    if own := [each.count for each in kernel.all(RegisterLimit) if each.block in around]:
        return min(as_int(own[-1]) or 0, IN_A_THREAD)
    threads = math.prod(as_ints(kernel.threads) or (0,))
    # TileLang moves registers between the groups of a specialised kernel by itself.
    working = as_int(operation.threads) if operation.block.lanes else threads
    return min(IN_A_BLOCK // working // 8 * 8, IN_A_THREAD) if working else None


def _held(kernel: Kernel) -> list[tuple[Operation, list[Buffer]]]:
    """For each gemm and reduction, the fragments that live through it."""
    operations = [op for op in kernel.operations if not op.maybe]
    uses: dict[Buffer, list[int]] = {}
    for position, operation in enumerate(operations):
        for buffer in dict.fromkeys(each for each in operation.buffers if each.is_fragment):
            uses.setdefault(buffer, []).append(position)
    found: list[tuple[Operation, list[Buffer]]] = []
    for position, operation in enumerate(operations):
        if isinstance(operation, (Gemm, Reduce)):
            own = operation.c.buffer if isinstance(operation, Gemm) else None
            live = (b for b, at in uses.items() if b is own or _lives(b, operations, at, position))
            found.append((operation, list(live)))
    return found


def _lives(buffer: Buffer, operations: Sequence[Operation], uses: Sequence[int], now: int) -> bool:
    """Whether the same threads have written it, and the next that they do with it is to read it."""
    around = list(operations[now].block.outwards())
    own = [at for at in uses if _beside(operations[at], around)]
    if not any(at <= now and buffer in operations[at].writes for at in own):
        return False
    for loop in (block for block in around if isinstance(block, Loop) and block.sizes != (1,)):
        inside = [at for at in own if loop in operations[at].block.outwards()]
        if inside:  # the rest of this pass comes first, and then the start of the next
            following = operations[min(inside, key=lambda at: (at <= now, at))]
            return buffer in needed(following)
    return any(buffer in needed(operations[at]) for at in [at for at in own if at > now][:1])


def _beside(operation: Operation, around: Sequence[object]) -> bool:
    """False for the other side of a condition, which other threads or other passes take."""
    sides = {block.site: block for block in around if isinstance(block, Branch)}
    return all(sides.get(block.site, block) is block for block in operation.block.outwards())
