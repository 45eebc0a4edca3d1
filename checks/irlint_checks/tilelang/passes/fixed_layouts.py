"""The layouts that leave the compiler no choice: those of gemms, and the user's own."""

from __future__ import annotations

import math
from collections.abc import Iterator
from typing import NamedTuple

from irlint_checks.core.hardware import Target
from irlint_checks.evaluator.values import as_ints
from irlint_checks.tilelang.ir.buffers import Buffer
from irlint_checks.tilelang.ir.kernel import Kernel
from irlint_checks.tilelang.ir.layout import Layout
from irlint_checks.tilelang.ir.program import Gemm
from irlint_checks.tilelang.passes.thread_maps import COPIES, Digit, ThreadMap, joined
from irlint_checks.tilelang.passes.warps import GROUP, ROWS, Grid, Tiling, grid_of, tiling_of
from irlint_checks.tir.indices import value_at

_SAMPLES = 64


class Role(NamedTuple):
    """What a fragment is to a gemm."""

    gemm: Gemm
    operand: str
    """`A`, `B` or `C`."""
    grid: Grid


def gemm_layouts(
    gemm: Gemm, kernel: Kernel, target: Target, *, searches: bool
) -> Iterator[tuple[Buffer, tuple[Role, ThreadMap] | None]]:
    """For each operand that is a fragment, with None where its layout is not known."""
    tiling = None if gemm.maybe or gemm.annotated else tiling_of(gemm, kernel, target)
    grid = tiling and target.family == "cuda" and grid_of(tiling, target, searches=searches)
    for operand, region in zip("ABC", (gemm.a, gemm.b, gemm.c), strict=True):
        if not region.buffer.is_fragment:
            continue
        digits = None
        if tiling and grid and region.indices is None and (shape := region.buffer.extents):
            role = Role(gemm, operand, grid)
            digits = _digits(role, tiling, shape, searches=searches)
        yield region.buffer, None if digits is None else (role, digits)


def _digits(
    role: Role, tiling: Tiling, shape: tuple[int, ...], *, searches: bool
) -> ThreadMap | None:
    """After the instructions' own layouts, which NVIDIA's PTX manual draws."""
    gemm, operand, grid = role
    dtype = gemm.a.buffer.dtype
    flipped = {"A": gemm.transpose_a.truth(), "B": gemm.transpose_b.truth(), "C": False}[operand]
    if not dtype or dtype.bits not in (8, 16, 32) or flipped is None or len(shape) != 2:
        return None
    # The strides of the operand's own side, M or N, and of the other: K, or N for the result.
    upright = flipped == (operand == "B")
    own, other = (shape[1], 1) if upright else (1, shape[1])
    if shape[not upright] != (tiling.n if operand == "B" else tiling.m) or shape[upright] % 8:
        return None
    rows, columns = tiling.m // grid.rows, tiling.n // grid.columns
    lanes = Digit(4, other * (2 if operand == "C" else 32 // dtype.bits)), Digit(8, own)
    along_m = [Digit(grid.rows, COPIES if operand == "B" else own * rows)]
    if tiling.grouped and operand == "C" and searches:
        along_m = [Digit(GROUP, own * ROWS), Digit(grid.rows // GROUP, own * rows * GROUP)]
    elif tiling.grouped:
        along_m = [Digit(grid.rows, own * ROWS)]
    along_n = Digit(grid.columns, {"A": COPIES, "B": own * columns, "C": columns}[operand])
    return joined((*lanes, *along_m, along_n))


def own_thread_map(layout: Layout) -> ThreadMap | None:
    """If each bit of an element's number moves it by a bit of the thread's, or not at all."""
    extents = [each.bounds[1] + 1 if each.bounds else 0 for each in layout.variables]
    total, elements = math.prod(extents), math.prod(as_ints(layout.shape) or (0,))
    if not (extents and elements) or total & (total - 1):
        return None

    def thread(number: int) -> int | None:
        """The copy is the highest part of the number."""
        copy, number = divmod(number, elements)
        point = {layout.variables[-1]: copy}
        for variable, extent in reversed(
            [*zip(layout.variables, as_ints(layout.shape) or (), strict=False)]
        ):
            number, point[variable] = divmod(number, extent)
        return value_at(layout.thread, point)

    moves = {1 << bit: thread(1 << bit) or 0 for bit in range(total.bit_length() - 1)}
    for number in range(0, total, total // _SAMPLES | 1):
        if thread(number) != sum(move for bit, move in moves.items() if number & bit):
            return None
    order = sorted((move, bit) for bit, move in moves.items() if move)
    if [move for move, _ in order] != [1 << place for place in range(len(order))]:
        return None
    return joined(Digit(2, bit if bit < elements else COPIES) for _, bit in order)
