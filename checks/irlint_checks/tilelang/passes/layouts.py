"""The layouts that gemms force on fragments, and how loops and copies pass them on.

A fragment is spread over the registers of a block's threads, and its *layout* says which thread
holds which element. A gemm leaves no choice: the tensor core instruction and the grid of warps fix
the layouts of its accumulator and of a fragment that is its left operand. A parallel loop or a copy
that touches two fragments at the same indices needs each thread to hold both elements, so a layout
spreads from the gemms along such loops, and a reduction leaves its result with the threads that
held the row. TileLang fails where two layouts meet and neither contains the other.

TileLang works with general index maps, and searches where no gemm decides. This models only what
gemms force, as a few numbers for each layout, and says nothing of the rest.
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from irlint_checks.core.hardware import Target
from irlint_checks.evaluator.values import as_int
from irlint_checks.tilelang.ir.buffers import Buffer
from irlint_checks.tilelang.ir.kernel import Kernel
from irlint_checks.tilelang.ir.program import Gemm, Reduce
from irlint_checks.tilelang.passes.parallel_work import Sweep, Touch, sweeps_of
from irlint_checks.tilelang.passes.warps import ROWS, Grid, grid_of, tiling_of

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
    problem: str | None = None
    """What is wrong, if it is more than the two grids."""


class _Vector(NamedTuple):
    """What a reduction leaves: only the threads that hold a row, or a column, hold its result."""

    layout: Layout
    axis: int

    def serves(self, other: Layout) -> bool:
        have, need = self.layout.grid[self.axis], other.grid[self.axis]
        if self.axis == 1 or self.layout.interleaved or other.interleaved:
            return have <= need
        return have in (1, need)


def conflicts(kernel: Kernel, target: Target, *, searches: bool) -> Iterator[Conflict]:
    layouts: dict[Buffer, Layout] = {}
    for buffer, layout in _forced(kernel, target, searches=searches):
        first = layouts.setdefault(buffer, layout)
        if not (first.contains(layout) and layout.contains(first)):
            yield Conflict(None, (buffer, first), (buffer, layout))
            return
    sweeps = [sweep for sweep in kernel.derive(sweeps_of) if sweep.free and not sweep.maybe]
    matrices_of = {sweep: _matrices(sweep) for sweep in sweeps}
    changed = bool(layouts)
    while changed:
        changed = False
        for sweep, matrices in matrices_of.items():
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
    results = {buffer: layout for buffer, layout in layouts.items() if not layout.operand}
    if results:
        yield from _turned(kernel, target, sweeps, results, searches=searches)
        yield from _broadcasts(sweeps, results, _vectors(kernel, sweeps, results))


def _turned(
    kernel: Kernel,
    target: Target,
    sweeps: Sequence[Sweep],
    results: Mapping[Buffer, Layout],
    *,
    searches: bool,
) -> Iterator[Conflict]:
    """Results that go into a B, or into a transposed A."""
    for gemm in kernel.all(Gemm):
        tiling = tiling_of(gemm, kernel, target)
        grid = tiling and grid_of(tiling, target, searches=searches)
        for region in (gemm.a, gemm.b):
            operand, is_a = region.buffer, region is gemm.a
            held = results.get(operand)
            transposed = (gemm.transpose_a if is_a else gemm.transpose_b).truth()
            if not (grid and held and operand.dtype) or operand.dtype.bits != 16 or gemm.maybe:
                continue
            by_rows = grid.rows == held.grid.columns == 1
            if transposed is None or (not transposed if is_a else transposed and by_rows):
                continue
            role = "a transposed A" if is_a else "a B"
            problem = f"{operand.label} holds a gemm's result, but as {role} it needs other threads"
            sweep = next((each for each in sweeps if _matrices(each).get(operand)), None)
            needed = Layout(gemm, grid, True, False, _ACCUMULATOR_RUN)
            yield Conflict(sweep, (operand, held), (operand, needed), problem)


def _vectors(
    kernel: Kernel, sweeps: Sequence[Sweep], results: Mapping[Buffer, Layout]
) -> dict[Buffer, _Vector]:
    found: dict[Buffer, _Vector] = {}
    for reduction in kernel.all(Reduce):
        source, result, dim = reduction.source, reduction.destination, as_int(reduction.dim)
        whole = source.indices is None and result.indices is None and not reduction.maybe
        if whole and dim is not None and source.buffer in results and result.buffer.is_fragment:
            found.setdefault(result.buffer, _Vector(results[source.buffer], 1 - dim % 2))
    for sweep in sweeps:
        touches = _certain(sweep, (0,)) if len(sweep.extents) == 1 else []
        for held in [found[touch.buffer] for touch in touches if touch.buffer in found][:1]:
            found = {touch.buffer: held for touch in touches if touch.writes} | found
    return found


def _broadcasts(
    sweeps: Sequence[Sweep], results: Mapping[Buffer, Layout], vectors: Mapping[Buffer, _Vector]
) -> Iterator[Conflict]:
    for sweep in sweeps:
        matrix = next((buffer for buffer in _matrices(sweep) if buffer in results), None)
        if not matrix:
            continue
        for other in (touch.buffer for touch in _certain(sweep, (1, 0))):
            if other in results:
                problem = f"{other.label} holds a gemm's result, which cannot be read transposed"
                yield Conflict(sweep, (other, results[other]), (matrix, results[matrix]), problem)
        for axis, line in enumerate(("row", "column")):
            for buffer in (touch.buffer for touch in _certain(sweep, (axis,))):
                if not (vector := vectors.get(buffer)):
                    continue
                held, needed = (buffer, vector.layout), (matrix, results[matrix])
                if vector.axis != axis:
                    own = "column" if vector.axis else "row"
                    problem = f"{buffer.label} has a value for each {own}, but is read by {line}"
                    yield Conflict(sweep, held, needed, problem)
                elif not vector.serves(results[matrix]):
                    yield Conflict(sweep, held, needed)


def _certain(sweep: Sweep, axes: tuple[int, ...]) -> list[Touch]:
    found = [touch for touch in sweep.touches if touch.axes == axes and not touch.buffer.tangled]
    return [] if found and any(operation.maybe for operation in sweep.operations) else found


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
    for touch in _certain(sweep, (0, 1)) if len(sweep.extents) == 2 else ():
        found[touch.buffer] = found.get(touch.buffer, False) or touch.writes
    return found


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
