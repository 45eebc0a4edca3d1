"""The shared memory that a kernel needs, with pipeline stages and buffer lifetimes."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

from irlint_checks.core.hardware import Target
from irlint_checks.core.rule import Setup
from irlint_checks.evaluator.values import Value, as_int
from irlint_checks.tilelang.ir.buffers import Buffer
from irlint_checks.tilelang.ir.kernel import Kernel
from irlint_checks.tilelang.ir.program import Access, Block, Copy, Im2Col, Loop, Operation
from irlint_checks.tilelang.ir.scalars import Expr

_LARGEST_WAVE = 1024
"""A persistent kernel runs about one block on each multiprocessor, and no GPU has this many."""


class Share(NamedTuple):
    buffer: Buffer
    pipeline: Loop | None
    """The loop that keeps one version of it for each stage."""

    @property
    def versions(self) -> int:
        return (self.pipeline.stages or 1) if self.pipeline else 1

    @property
    def bytes(self) -> int:
        return (self.buffer.bytes or 0) * self.versions

    @property
    def values(self) -> Iterator[Value]:
        if self.pipeline:
            yield self.pipeline.options["num_stages"]
        yield from self.buffer.shape or ()
        yield self.buffer.written_dtype


def total(shares: list[Share]) -> int:
    return sum(share.bytes for share in shares)


def dynamic_peak(kernel: Kernel) -> list[Share]:
    """The buffers that are certainly alive together where that takes most, largest first."""
    sharing = kernel.option("TL_ENABLE_AGGRESSIVE_SHARED_MEMORY_MERGE") is not False
    apart = kernel.option("TL_DISABLE_SHARED_MEMORY_REUSE")
    lives: dict[Buffer, tuple[int, int]] = {}
    statements: dict[object, int] = {}
    for operation in kernel.operations:
        for buffer in () if operation.maybe else operation.buffers:
            if buffer.base.scope == "shared.dyn":
                statement = _outermost_loop(operation.block, sharing=sharing) or operation
                now = 0 if apart else statements.setdefault(statement, len(statements))
                lives[buffer.base] = lives.get(buffer.base, (now, now))[0], now
    pipelines = _prefetched(kernel)
    moments = (
        [Share(b, pipelines.get(b)) for b, (first, last) in lives.items() if first <= start <= last]
        for start in dict.fromkeys(first for first, _ in lives.values())
    )
    return sorted(max(moments, key=total, default=[]), key=lambda share: -share.bytes)


def ignores_stages(target: Target, setup: Setup | None) -> bool:
    """From 0.1.10, ROCm has pipelines only on gfx950. No setup means the newest release."""
    on_rocm = target.family == "rocm" and target.name != "gfx950"
    return on_rocm and (setup is None or setup.since("0.1.10"))


def dynamic_shares(kernel: Kernel, target: Target, setup: Setup | None = None) -> list[Share]:
    shares = kernel.derive(dynamic_peak)
    if any(share.pipeline for share in shares) and ignores_stages(target, setup):
        return [Share(share.buffer, None) for share in shares]
    if (target.capability or 0) < 90:
        return shares
    plain = kernel.derive(unspecialised)
    return [Share(s.buffer, None) if s.pipeline in plain else s for s in shares]


def unspecialised(kernel: Kernel) -> set[Loop | None]:
    """The pipelined loops that warp specialisation gives up on, which then run without stages.

    It does so for all of them if one stands in a `while`, and for one that loads a tile twice.
    """
    pipelines = [loop for loop in kernel.loops if loop.stages]
    around = (block for loop in pipelines for block in loop.outwards())
    if any(isinstance(block, Loop) and block.kind in ("while", "unknown") for block in around):
        return set(pipelines)
    copies = filter(is_prefetch, kernel.all(Copy))
    loads = Counter((pipeline_of(copy), copy.destination.buffer) for copy in copies)
    return {loop for (loop, _), count in loads.items() if count > 1}


def static_peak(kernel: Kernel) -> list[Share]:
    """The largest buffer with `scope="shared"`: the compiler may merge it with the others."""
    used = (buffer.base for op in kernel.operations if not op.maybe for buffer in op.buffers)
    shares = [Share(buffer, None) for buffer in dict.fromkeys(used) if buffer.scope == "shared"]
    return sorted(shares, key=lambda share: -share.bytes)[:1]


def pipeline_of(operation: Operation) -> Loop | None:
    """The loop whose stages the compiler plans, if the operation is directly one of them."""
    start = operation.block.nest.parent if operation.block.nest else operation.block
    loop = next((b for b in start.outwards() if isinstance(b, Loop)), None) if start else None
    planned = loop and loop.kind == "pipelined" and not loop.options.keys() & {"order", "stage"}
    return loop if loop and planned and loop.stages else None


def is_prefetch(operation: Operation) -> bool:
    """Whether it only moves data from global to shared memory."""
    if isinstance(operation, (Copy, Im2Col)):
        return operation.source.buffer.is_global and operation.destination.buffer.is_shared
    if not (isinstance(operation, Access) and operation.block.nest and operation.buffer.is_shared):
        return False
    value = operation.value
    while isinstance(value, Expr) and value.op == "cast":
        value = value.operands[0]
    plain = isinstance(value, Expr) and value.op == "load" and value.loads
    return bool(plain) and all(load.buffer.is_global for load in plain or ())


def _prefetched(kernel: Kernel) -> dict[Buffer, Loop]:
    """The buffers that a pipelined loop fills from global memory and then reads."""
    filled: dict[Buffer, tuple[Loop, Block | Operation]] = {}
    found: dict[Buffer, Loop] = {}
    for operation in kernel.operations:
        step = operation.block.nest or operation
        for buffer in operation.reads:
            if buffer in filled and not operation.maybe:
                loop, producer = filled[buffer]
                if step is not producer and loop in operation.block.outwards():
                    found[buffer] = loop
        if not operation.maybe and is_prefetch(operation) and (own := pipeline_of(operation)):
            filled[operation.writes[0]] = own, step
    return found


def _outermost_loop(block: Block, *, sharing: bool) -> Block | None:
    """Buffers that are used in one loop do not share space, unless the loop is unrolled away."""
    if sharing:
        return block.nest
    found = None
    for outer in block.outwards():
        if isinstance(outer, Loop) and outer.kind in ("serial", "pipelined", "parallel", "while"):
            passes = (outer.stages or 0) + 1
            if any(isinstance(e, Expr) or (as_int(e) or 0) > passes for e in outer.extents):
                found = outer
        elif isinstance(outer, Loop) and outer.kind == "persistent":
            wave = as_int(outer.options.get("wave_size")) or _LARGEST_WAVE
            if math.prod(outer.sizes or ()) > wave:
                found = outer
    return found or block.nest
