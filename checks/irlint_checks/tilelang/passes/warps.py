"""How a `T.gemm` is split among warps, after TileLang's `src/cuda/op/gemm.cc` and its ROCm twin."""

from __future__ import annotations

from functools import lru_cache
from typing import NamedTuple

from irlint_checks.core.hardware import Target
from irlint_checks.evaluator.values import as_int, as_str
from irlint_checks.tilelang.ir.dtypes import is_float8
from irlint_checks.tilelang.ir.kernel import Kernel
from irlint_checks.tilelang.ir.program import Gemm

ROWS = 16
"""Of one warp's instruction."""
GROUP = 4
"""The warps of a warp group."""
SEARCHES_SINCE = "0.1.13"
"""Before it, the policy picked one split, which was only checked afterwards."""


class Grid(NamedTuple):
    rows: int
    columns: int


class Tiling(NamedTuple):
    """A gemm's output tile on one target."""

    m: int
    n: int
    warps: int
    unit: int
    """The columns of one warp's instruction."""
    policy: str | None
    grouped: bool
    """It uses Hopper's warp-group instruction."""

    @property
    def splits(self) -> list[Grid]:
        """Every split that covers the tile, with the fewest warps along M first."""
        step = GROUP if self.grouped else 1
        rows = (m for m in range(step, self.warps + 1, step) if self.warps % m == 0)
        return [grid for m in rows if self.covers(grid := Grid(m, self.warps // m))]

    def covers(self, grid: Grid) -> bool:
        return self.m % (ROWS * grid.rows) == 0 and self.n % (self.unit * grid.columns) == 0

    def imbalance(self, grid: Grid) -> float:
        shape = (self.m / grid.rows / ROWS) / (self.n / grid.columns / self.unit)
        return abs(shape - self.m / self.n)


def tiling_of(gemm: Gemm, kernel: Kernel, target: Target) -> Tiling | None:
    """None if it is unknown, or if the target may not use tensor cores."""
    m, n, threads = as_int(gemm.m), as_int(gemm.n), as_int(gemm.threads)
    if not (m and n and threads and target.warp_size) or min(m, n, threads) < 0 or threads > 4096:
        return None
    if (target.capability or 80) < 80 or (target.family == "rocm" and target.warp_size != 64):
        return None
    warps = threads // target.warp_size
    grouped = target.capability == 90 and m >= 64 and warps % GROUP == 0 and _wgmma(gemm, kernel)
    if grouped is None:
        return None
    return Tiling(m, n, warps, 16 if target.family == "rocm" else 8, as_str(gemm.policy), grouped)


@lru_cache(maxsize=4096)
def searched(tiling: Tiling) -> Grid | None:
    """The split that a policy prefers among those that cover the tile."""
    splits = tiling.splits
    if len(splits) < 2 or tiling.policy == "FullCol":
        return splits[0] if splits else None
    if tiling.policy == "FullRow":
        return splits[-1]
    return min(splits, key=tiling.imbalance) if tiling.policy == "Square" else None


@lru_cache(maxsize=4096)
def picked(tiling: Tiling) -> Grid | None:
    """The one split that ROCm and older releases try. It need not fit."""
    m, n, warps, unit, policy, _ = tiling
    if policy is None or not warps or m % ROWS or n % unit:
        return None
    if policy == "FullRow":
        rows = warps if m % (ROWS * warps) == 0 else m // ROWS
        return Grid(rows, max(1, warps // rows))
    if policy == "FullCol":
        columns = warps if n % (unit * warps) == 0 else n // unit
        return Grid(max(1, warps // columns), columns)
    counts = (rows for rows in range(1, min(warps, m // ROWS) + 1) if warps % rows == 0)
    grids = [Grid(rows, warps // rows) for rows in counts if n >= unit * (warps // rows)]
    return min(grids, key=tiling.imbalance, default=Grid(1, 1))


def grid_of(tiling: Tiling, target: Target, *, searches: bool) -> Grid | None:
    """The split that the compiler uses, if that is known and works."""
    if target.family == "cuda" and searches:
        return searched(tiling)
    if tiling.grouped:
        return tiling.splits[0] if len(tiling.splits) == 1 else None
    grid = picked(tiling)
    return grid if grid in tiling.splits else None


def search_matters(kernel: Kernel, target: Target) -> bool:
    """Whether the releases that search split or lay out any gemm unlike those before."""
    tilings = filter(None, (tiling_of(gemm, kernel, target) for gemm in kernel.all(Gemm)))
    return any(
        (grid := grid_of(tiling, target, searches=True)) != grid_of(tiling, target, searches=False)
        or (grid and tiling.grouped and grid.rows > GROUP)
        for tiling in tilings
    )


def _wgmma(gemm: Gemm, kernel: Kernel) -> bool | None:
    """Whether the operands suit the warp-group instruction."""
    a, b, c = (region.buffer.dtype for region in (gemm.a, gemm.b, gemm.c))
    # A depth that does not suit this instruction suits no other, so an unknown one decides nothing.
    k, disabled = as_int(gemm.k) or 0, kernel.option("TL_DISABLE_WGMMA")
    if disabled or gemm.b.buffer.is_fragment:
        return False
    if not (a and b and c and gemm.b.buffer.is_shared) or disabled is None:
        return None
    if a.bits == 16:
        accumulators = ("float32", "float16") if a.name == "float16" else ("float32",)
        return a == b and a.is_float and c.name in accumulators and k % 16 == 0
    floats = is_float8(a) and is_float8(b) and c.name in ("float16", "float32")
    integers = a.is_integer and b.is_integer and a.bits == b.bits == 8 and c.name == "int32"
    tensor_floats = a.kind == b.kind == "tfloat" and c.name == "float32"
    if not (floats or integers or tensor_floats) or k % (256 // a.bits):
        return False
    transposed = gemm.transpose_a.truth(), gemm.transpose_b.truth()
    return None if None in transposed else transposed == (False, True)
