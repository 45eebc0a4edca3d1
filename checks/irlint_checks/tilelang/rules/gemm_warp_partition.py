"""The warps cannot share out the tile of a `T.gemm`.

## What it finds
The `threads // 32` warps form a grid over the M x N tile, and each must own a multiple of 16 rows
and 8 columns.

| Path | Compiles when |
|---|---|
| CUDA from 0.1.13 | Some grid covers the tile, whatever the policy |
| CUDA 0.1.8 to 0.1.12 | The one grid that the policy picks covers the tile |
| gfx9, with warps of 64 and 16 columns | The policy's grid gives each warp 16 x 16 or more |

On sm_90, with M of 64 or more, a multiple of 4 warps and B in shared memory, the warps along M must
be a multiple of 4 too, and each needs a multiple of 16 columns of a 16-bit B that is not
transposed. On gfx9, a grid that leaves part of the tile out compiles, and is a warning.
Under `if tx < 128:` or `T.ws`, only those threads count. sm_70 and sm_75 are not judged.

## What the toolchain says
```text
InternalError: No valid warp partition for T.gemm: M=64, N=64 cannot be evenly covered by 3 warps
InternalError: Check failed: (M % kMPerWarp == 0) is false: M must be divisible by 16, but got 24
AssertionError: warp_col_tiles must be divisible by 8, got 21
AssertionError: Not a canonical GMMA_MN layout: stride<1,0>=2 != W=1
```

## Example
```python
with T.Kernel(1, threads=96):
    acc = T.alloc_fragment((64, 64), "float32")
    T.gemm(a, b, acc)
```

## Fix
Change the threads, the tile or the policy. The fixes are the nearest values with which the whole
kernel passes, edited where they were written. A change of policy is safe; the others are not.
"""

from collections.abc import Iterator

from irlint_checks.core.finding import Severity
from irlint_checks.core.hardware import Target
from irlint_checks.core.rule import Fault, Setup
from irlint_checks.core.wording import by, counted
from irlint_checks.evaluator.values import as_int
from irlint_checks.python.faults import fault
from irlint_checks.tilelang.fixes.tuning_search import retunings
from irlint_checks.tilelang.ir.kernel import Kernel
from irlint_checks.tilelang.ir.program import Gemm
from irlint_checks.tilelang.passes.warps import (
    GROUP,
    ROWS,
    SEARCHES_SINCE,
    Tiling,
    picked,
    searched,
    tiling_of,
)
from irlint_checks.tilelang.rule_kinds import gpu, is_unasked_rocm, size_rule


@size_rule("tilelang/gemm-warp-partition")
def check(kernel: Kernel, setup: Setup) -> Iterator[Fault]:
    for gemm in kernel.all(Gemm):
        target = gpu(kernel, setup)
        tiling = tiling_of(gemm, kernel, target) if target else None
        if not target or not gemm.c.buffer.is_fragment:
            continue
        if tiling is None:
            yield from _uneven_side(gemm, kernel, target, setup)
            continue
        on_cuda = tiling._replace(warps=(as_int(gemm.threads) or 0) // 32, unit=8)
        if is_unasked_rocm(kernel, setup) and on_cuda.splits:
            continue
        problem, severity = _problem(gemm, tiling, target, setup), Severity.ERROR
        if problem and target.family == "rocm" and _compiles_on_rocm(tiling):
            problem, severity = f"{problem}, so part of it is not computed", Severity.WARNING
        if problem:
            uneven = tiling.m % ROWS or tiling.n % tiling.unit
            values = (gemm.m, gemm.n) if uneven else (gemm.threads, gemm.m, gemm.n, gemm.policy)
            fixes = retunings(kernel, setup, gemm.site, values)
            yield fault(
                gemm.site, problem, values, maybe=gemm.maybe, severity=severity, fixes=fixes
            )


def _uneven_side(gemm: Gemm, kernel: Kernel, target: Target, setup: Setup) -> Iterator[Fault]:
    """One side of the tile can rule out every split, whatever the other and the threads are."""
    if (target.capability or 0) < 80:
        return
    for name, extent, unit in (("M", gemm.m, ROWS), ("N", gemm.n, 8)):
        if (as_int(extent) or 0) % unit:
            message = f"{name} is {as_int(extent)}, which is not a multiple of {unit}"
            fixes = retunings(kernel, setup, gemm.site, (extent,))
            yield fault(gemm.site, message, (extent,), maybe=gemm.maybe, fixes=fixes)


def _problem(gemm: Gemm, tiling: Tiling, target: Target, setup: Setup) -> str | None:
    tile, warps = by((tiling.m, tiling.n)), counted(tiling.warps, "warp")
    for name, extent, unit in (("M", tiling.m, ROWS), ("N", tiling.n, tiling.unit)):
        if extent % unit:
            return f"{name} is {extent}, which is not a multiple of {unit}"
    if not tiling.warps:
        return f"{as_int(gemm.threads)} threads are less than one warp of {target.warp_size}"
    share = f"a multiple of {by((ROWS, tiling.unit))}"
    if not tiling.splits:
        groups = f", with a multiple of {GROUP} warps along M" if tiling.grouped else ""
        return f"{tile} on {warps} has no split that gives each warp {share}{groups}"
    if tiling.grouped:
        return _narrow_columns(gemm, tiling, setup)
    grid = picked(tiling)
    if not grid or grid in tiling.splits:
        return None
    if target.family == "cuda" and (setup.since(SEARCHES_SINCE) or setup.before("0.1.8")):
        return None
    return (
        f"the `{tiling.policy}` policy splits {tile} among {warps} as {by(grid)}, which does not "
        "cover it"
    )


def _narrow_columns(gemm: Gemm, tiling: Tiling, setup: Setup) -> str | None:
    grid, dtype = searched(tiling), gemm.b.buffer.dtype
    if not (grid and dtype and dtype.bits == 16) or gemm.transpose_b.truth() is not False:
        return None
    columns = tiling.n // grid.columns
    if columns % 16 == 0 or setup.before(SEARCHES_SINCE):
        return None
    return (
        f"{by((tiling.m, tiling.n))} on {by(grid)} warps leaves each {columns} columns; "
        "a 16-bit B that is not transposed needs a multiple of 16"
    )


def _compiles_on_rocm(tiling: Tiling) -> bool:
    grid = picked(tiling)
    if not grid:
        return tiling.policy is None
    large = tiling.m // grid.rows >= ROWS and tiling.n // grid.columns >= tiling.unit
    return large and grid.rows * grid.columns == tiling.warps
