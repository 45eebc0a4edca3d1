"""Work that is spread over threads (parallel loops and copies), and the fragments that it links."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from irlint_checks.evaluator.site import Site
from irlint_checks.evaluator.values import Value, as_int, as_ints
from irlint_checks.tilelang.ir.buffers import Buffer, Region
from irlint_checks.tilelang.ir.kernel import Kernel
from irlint_checks.tilelang.ir.program import (
    Access,
    Copy,
    Fill,
    Gemm,
    Loop,
    Operation,
    Reduce,
    Transfer,
)
from irlint_checks.tilelang.ir.scalars import Expr, variables_of

_LEVELS = {"local.fragment": 2, "local": 2, "shared": 1, "shared.dyn": 1, "shared.tmem": 1}


class Touch(NamedTuple):
    """A sweep's access to a fragment."""

    buffer: Buffer
    axes: tuple[int, ...] | None
    """The sweep's axis that runs along each whole axis of the fragment. None for anything else."""
    writes: bool


@dataclass(eq=False)
class Sweep:
    """A `T.Parallel` nest or a `T.copy`. Axes of extent 1 are left out, as the compiler does."""

    site: Site
    extents: Sequence[Value]
    threads: Value
    maybe: bool
    free: bool
    """The compiler chooses its layout."""
    copy: Copy | None = None
    variables: Sequence[Expr] = ()
    operations: list[Operation] = field(default_factory=list)
    touches: list[Touch] = field(default_factory=list)

    @property
    def sizes(self) -> tuple[int, ...] | None:
        return as_ints(self.extents)

    @property
    def buffers(self) -> list[Buffer]:
        return [buffer for operation in self.operations for buffer in operation.buffers]

    def covers(self, touch: Touch) -> bool:
        """Whether it visits each element of the fragment once."""
        return touch.axes is not None and sorted(touch.axes) == list(range(len(self.extents)))


@dataclass(eq=False)
class Group:
    """Fragments whose layouts depend on each other."""

    buffers: list[Buffer]
    sweeps: list[Sweep] = field(default_factory=list)
    reductions: list[Reduce] = field(default_factory=list)
    has_gemm: bool = False
    plain: bool = True
    """Everything that touches them is followed, and certain."""

    @property
    def broadcast(self) -> list[Buffer]:
        """Those that some sweep reads along only some of its axes."""
        touches = (touch for s in self.sweeps for touch in s.touches if not s.covers(touch))
        return [touch.buffer for touch in touches if touch.axes != ()]

    @property
    def may_start_small(self) -> bool:
        """Whether the compiler can lay out a smaller fragment first, and give each thread rows."""
        shares = {(math.prod(s.sizes or ()), as_int(s.threads) or 1) for s in self.sweeps}
        largest = max((size for size, _ in shares), default=0)
        return bool(self.broadcast) and any(s < largest and is_even(s, n) for s, n in shares)


def is_even(total: int, threads: int) -> bool:
    return total <= threads or total % threads == 0


def without_ones(extents: Sequence[Value]) -> list[Value]:
    return [extent for extent in extents if as_int(extent) != 1]


def copied_extents(copy: Transfer) -> tuple[Sequence[Value] | None, Sequence[Value] | None]:
    """Of the source and the destination. A point takes those of the other side."""
    source, destination = copy.source, copy.destination
    return (
        (destination if source.is_point else source).extents,
        (source if destination.is_point else destination).extents,
    )


def follows_source(copy: Transfer) -> bool:
    """The loop of a copy runs over its more local side."""
    source, destination = copy.source.buffer.scope, copy.destination.buffer.scope
    return _LEVELS.get(source or "", 0) >= _LEVELS.get(destination or "", 0)


def sweeps_of(kernel: Kernel) -> list[Sweep]:
    nests: dict[Loop, Sweep] = {}
    for loop in kernel.loops:
        if loop.kind == "parallel" and loop.nest:
            sweep = nests.setdefault(
                loop.nest, Sweep(loop.site, (), loop.threads, loop.maybe, True)
            )
            kept = [p for p in zip(loop.extents, loop.variables, strict=True) if as_int(p[0]) != 1]
            sweep.extents = [*sweep.extents, *(extent for extent, _ in kept)]
            sweep.variables = [*sweep.variables, *(variable for _, variable in kept)]
            sweep.free &= not loop.options and (loop is loop.nest or loop.parent is loop.nest)
    sweeps: dict[Sweep, None] = {}
    for operation in kernel.operations:
        if operation.block.nest in nests:
            sweep = nests[operation.block.nest]
            sweep.operations.append(operation)
            sweep.touches += _touches(operation, sweep)
            sweep.free &= not _stores_along_row(operation)
            sweeps[sweep] = None
        elif isinstance(operation, Copy) and (copy := _copy_sweep(operation)):
            sweeps[copy] = None
    return list(sweeps)


def _stores_along_row(operation: Operation) -> bool:
    """A serial loop that is all that a nest holds counts for its vectors, if it can have any."""
    if not (isinstance(operation, Access) and operation.value):
        return False
    loops = (each.meaning for each in variables_of(operation.indices[-1:]))
    return any(
        loop.kind != "parallel" and loop.parent and loop.parent.nest and loop.parent.statements == 1
        for loop in loops
        if isinstance(loop, Loop)
    )


def groups_of(kernel: Kernel) -> list[Group]:
    groups: dict[Buffer, Group] = {}

    def link(buffers: Sequence[Buffer]) -> Group:
        found = (
            groups.setdefault(b, Group([b], plain=b.is_plain)) for b in buffers if b.is_fragment
        )
        group, *others = dict.fromkeys(found) or [Group([])]
        for other in others:
            group.buffers += other.buffers
            group.sweeps += other.sweeps
            group.reductions += other.reductions
            group.has_gemm |= other.has_gemm
            group.plain &= other.plain
            groups.update(dict.fromkeys(other.buffers, group))
        return group

    # Under `if tx == 0`, a fragment of one element goes to that thread, and draws others along.
    everyone = as_int(kernel.threads[0])
    narrowed = {
        access.buffer
        for access in kernel.all(Access)
        if _is_scalar(access) and as_int(access.threads) != everyone
    }
    swept: set[Operation] = set()
    for sweep in kernel.derive(sweeps_of):
        swept.update(sweep.operations)
        # A fragment of one element is on every thread, and so binds no layout.
        touches = [touch for touch in sweep.touches if touch.axes != () or not sweep.extents]
        group = link([touch.buffer for touch in touches])
        group.sweeps.append(sweep)
        followed = all(touch.axes is not None for touch in touches)
        followed &= not any(touch.buffer in narrowed for touch in sweep.touches)
        group.plain &= followed and sweep.free and not any(op.maybe for op in sweep.operations)
    for operation in kernel.operations:
        if operation not in swept and not _is_scalar(operation):
            group = link(operation.buffers)
            group.has_gemm |= isinstance(operation, Gemm)
            group.reductions += [operation] if isinstance(operation, Reduce) else []
            group.plain &= _is_whole(operation) and not operation.maybe
    return list(dict.fromkeys(groups.values()))


def _is_scalar(operation: Operation) -> bool:
    return isinstance(operation, Access) and math.prod(operation.buffer.extents or (0,)) == 1


def _is_whole(operation: Operation) -> bool:
    if isinstance(operation, Reduce):
        return operation.source.indices is None and operation.destination.indices is None
    return isinstance(operation, Gemm) or (
        isinstance(operation, Fill) and not operation.region.indices
    )


def _copy_sweep(copy: Copy) -> Sweep | None:
    extents = copied_extents(copy)[0 if follows_source(copy) else 1]
    if extents is None or not (copy.source.buffer.scope and copy.destination.buffer.scope):
        return None
    free = not copy.options.keys() & {"loop_layout", "coalesced_width", "annotations"}
    sweep = Sweep(copy.site, without_ones(extents), copy.threads, copy.maybe, free, copy)
    sweep.operations.append(copy)
    for region in (copy.source, copy.destination):
        if region.buffer.is_fragment:
            axes = tuple(range(len(sweep.extents))) if _fills(region, sweep) else None
            sweep.touches.append(Touch(region.buffer, axes, region is copy.destination))
    return sweep


def _fills(region: Region, sweep: Sweep) -> bool:
    sizes = as_ints(without_ones(region.buffer.shape or ()))
    known = region.buffer.shape is not None and sizes is not None
    return known and sizes == sweep.sizes and not region.is_point


def _touches(operation: Operation, sweep: Sweep) -> list[Touch]:
    if not isinstance(operation, Access):
        return [Touch(buffer, None, True) for buffer in operation.buffers if buffer.is_fragment]
    buffer, writes = operation.buffer, operation.value is not None
    if not buffer.is_fragment:
        return []
    axes = []
    for index, size in zip(operation.indices, buffer.extents or (), strict=False):
        if size == 1:
            continue
        axis = next((at for at, variable in enumerate(sweep.variables) if variable is index), None)
        if axis is None or axis in axes or as_int(sweep.extents[axis]) != size:
            return [Touch(buffer, None, writes)]
        axes.append(axis)
    return [Touch(buffer, tuple(axes) if buffer.extents else None, writes)]
