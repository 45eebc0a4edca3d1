"""The layouts that gemms force on fragments, and how loops and copies pass them on."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import NamedTuple

from irlint_checks.core.hardware import Target
from irlint_checks.evaluator.values import as_int
from irlint_checks.tilelang.buffers import Buffer
from irlint_checks.tilelang.facts import Kernel
from irlint_checks.tilelang.program import Gemm
from irlint_checks.tilelang.sweeps import Sweep, sweeps_of
from irlint_checks.tilelang.warps import ROWS, Grid, grid_of, tiling_of

_ACCUMULATOR_RUN = 2


class Layout(NamedTuple):
    """Which threads hold each element of a matrix."""

    gemm: Gemm
    grid: Grid
    operand: bool
    """It is the gemm's A, of which every warp along N holds a copy. Otherwise it is its C."""
    interleaved: bool
    """Warps take turns by 16 rows, instead of owning one band each."""
    run: int
    """How many neighbours in a row one thread holds."""

    def contains(self, other: Layout) -> bool:
        """Whether a thread that holds an element in the other layout holds it in this one."""
        if (self.grid.rows, self.interleaved) != (other.grid.rows, other.interleaved):
            return self.operand and self.grid.rows == 1 and self.run == other.run
        everywhere = self.operand or self.grid.columns == 1
        return self.run == other.run and (everywhere or not other.operand)


class Conflict(NamedTuple):
    sweep: Sweep | None
    """Where the two meet; None if two gemms use one fragment."""
    held: tuple[Buffer, Layout]
    needed: tuple[Buffer, Layout]


def conflicts(kernel: Kernel, target: Target, *, searches: bool) -> Iterator[Conflict]:
    layouts: dict[Buffer, Layout] = {}
    for buffer, layout in _forced(kernel, target, searches=searches):
        first = layouts.setdefault(buffer, layout)
        if not (first.contains(layout) and layout.contains(first)):
            yield Conflict(None, (buffer, first), (buffer, layout))
            return
    sweeps = [sweep for sweep in kernel.derive(sweeps_of) if sweep.free and not sweep.maybe]
    changed = bool(layouts)
    while changed:
        changed = False
        for sweep in sweeps:
            matrices = _matrices(sweep)
            if conflict := _conflict(sweep, matrices, layouts):
                yield conflict
                return
            # A fragment that is held once fixes the layout of the whole loop.
            known = (layouts[buffer] for buffer in matrices if buffer in layouts)
            exact = next(
                (each for each in known if not each.operand or each.grid.columns == 1), None
            )
            for buffer in (b for b, writes in matrices.items() if writes and b not in layouts):
                if exact:
                    layouts[buffer], changed = exact, True


def _forced(kernel: Kernel, target: Target, *, searches: bool) -> Iterator[tuple[Buffer, Layout]]:
    gemms = [gemm for gemm in kernel.all(Gemm) if not gemm.maybe]
    if len({as_int(gemm.threads) for gemm in gemms}) > 1 or any(g.block.lanes for g in gemms):
        return
    for gemm in gemms:
        tiling = tiling_of(gemm, kernel, target)
        grid = tiling and grid_of(tiling, target, searches=searches)
        dtype = gemm.a.buffer.dtype
        if not (tiling and grid and dtype) or dtype.bits not in (8, 16, 32):
            continue
        interleaved = tiling.grouped and tiling.m > ROWS * grid.rows and grid.rows > 1
        for region, operand in ((gemm.c, False), (gemm.a, True)):
            upright = not operand or gemm.transpose_a.truth() is False
            whole = region.indices is None and not region.buffer.tangled
            if region.buffer.is_fragment and upright and whole:
                run = 32 // dtype.bits if operand else _ACCUMULATOR_RUN
                yield region.buffer, Layout(gemm, grid, operand, interleaved, run)


def _matrices(sweep: Sweep) -> dict[Buffer, bool]:
    """The fragments that a sweep indexes as `[i, j]`, and whether it writes them."""
    found: dict[Buffer, bool] = {}
    for touch in sweep.touches if len(sweep.extents) == 2 else ():
        if touch.axes == (0, 1) and not touch.buffer.tangled:
            found[touch.buffer] = found.get(touch.buffer, False) or touch.writes
    return found if not any(operation.maybe for operation in sweep.operations) else {}


def _conflict(
    sweep: Sweep, matrices: Mapping[Buffer, bool], layouts: Mapping[Buffer, Layout]
) -> Conflict | None:
    """Each thread that writes an element must hold what that is computed from."""
    known = [(buffer, layouts[buffer]) for buffer in matrices if buffer in layouts]
    for needed in (each for each in known if matrices[each[0]]):
        for held in known:
            if not held[1].contains(needed[1]):
                return Conflict(sweep, held, needed)
    return None
