"""The threads that hold a fragment cannot reduce it together.

## What it finds
A fragment that `T.copy` fills is dealt out row by row, in vectors of up to 16 bytes. For a
reduction over it:

1. A row's vectors and the threads in use must divide one another.
2. A single row must be held by a number of threads that divides the block, if they all read the
   result.
3. The threads that exchange values must be a power of two in number, and a power of two apart.

The last fails to compile from 0.1.13 (the number) and 0.1.15 (the distance). Before that it
compiles and gives wrong sums. With mixed dtypes, or a loop that is more than arithmetic, the
vectors may have several widths: it is an error if all of them fail.
A gemm's result has its own layout and is not judged.

## What the toolchain says
```text
InternalError: tl.reduce: XOR-butterfly AllReduce requires a power-of-two
InternalError: Check failed: (has_best) is false: no available layout found
InternalError: Inconsistent layouts between src and dst in ReduceOp
```

## Example
```python
with T.Kernel(1, threads=96):
    values = T.alloc_fragment((1, 384), "float32")
    T.copy(X, values)
    T.reduce_sum(values, total, dim=1)
```

## Fix
Use a power of two for the threads and the reduced extent, with padding if need be. The fixes are
the nearest values with which the whole kernel passes, and are unsafe.
"""

import math
from collections.abc import Iterator

from irlint_checks.core.rule import Fault, Setup
from irlint_checks.core.wording import by
from irlint_checks.evaluator.values import as_int, as_ints
from irlint_checks.python.faults import fault
from irlint_checks.tilelang.fixes.tuning_search import retunings
from irlint_checks.tilelang.ir.kernel import Kernel
from irlint_checks.tilelang.ir.program import Reduce
from irlint_checks.tilelang.passes.layout_steps import ReduceStep
from irlint_checks.tilelang.passes.layouts import Cause
from irlint_checks.tilelang.passes.parallel_work import Group, Sweep, groups_of, is_even
from irlint_checks.tilelang.passes.vectors import VECTOR_BITS, least_width
from irlint_checks.tilelang.rule_kinds import has_threads, layout_failure, size_rule


@size_rule("tilelang/reduce-layout")
def check(kernel: Kernel, setup: Setup) -> Iterator[Fault]:
    if not kernel.all(Reduce):
        return
    found = list(_plainly_dealt(kernel, setup))
    failure = None if found else layout_failure(kernel, setup, Cause.RAGGED)
    if failure and isinstance(failure.step, ReduceStep):
        problem = "the vectors of a row and the threads do not divide one another"
        found.append(_fault(kernel, setup, failure.step.reduction, problem))
    yield from found


def _fault(kernel: Kernel, setup: Setup, reduction: Reduce, problem: str) -> Fault:
    site, extents = reduction.site, reduction.source.extents or ()
    values = reduction.threads, *extents
    tile = f"{by(as_ints(extents) or ())} on {as_int(reduction.threads)} threads"
    fixes = retunings(kernel, setup, site, values)
    message = f"{tile} cannot be reduced: {problem}"
    return fault(site, message, values, maybe=reduction.maybe, fixes=fixes)


def _plainly_dealt(kernel: Kernel, setup: Setup) -> Iterator[Fault]:
    for reduction in kernel.all(Reduce):
        source, threads, dim = reduction.source, as_int(reduction.threads), as_int(reduction.dim)
        shape = as_ints(source.extents)
        if not (shape and threads and dim is not None) or not -len(shape) <= dim < len(shape):
            continue
        rows, columns = math.prod(shape[:-1]), shape[-1]
        along_rows = dim % len(shape) == len(shape) - 1
        if (
            min(shape) < 1
            or not is_even(rows * columns, threads)
            or (len(shape) > 2 and not along_rows)
        ):
            continue
        widths = _widths(kernel, reduction, rows, columns, threads)
        for_all = _is_for_all(kernel, reduction)
        problems = [_problem(rows, columns // w, threads, along_rows, for_all) for w in widths]
        if problems and all(problems) and has_threads(kernel, setup):
            yield _fault(kernel, setup, reduction, problems[0] or "")


def _widths(kernel: Kernel, reduction: Reduce, rows: int, columns: int, threads: int) -> list[int]:
    """The vector widths that the layout may have; none if it is not dealt out plainly."""
    source, result = reduction.source.buffer, reduction.destination.buffer
    groups = (g for g in kernel.derive(groups_of) if source in g.buffers or result in g.buffers)
    group = next(groups, Group([]))
    if not (group.plain and source.dtype) or group.has_gemm or not source.is_plain:
        return []
    if not (source.is_fragment or source.is_shared) or reduction.source.indices is not None:
        return []
    full = [sweep for sweep in group.sweeps if math.prod(sweep.sizes or ()) >= rows * columns]
    upright = tuple(size for size in as_ints(source.shape) or () if size != 1)
    if any(sweep.sizes != upright or not _is_upright(sweep) for sweep in full):
        return []
    fitting = [
        w for w in (32, 16, 8, 4, 2) if columns % w == 0 and rows * columns % (threads * w) == 0
    ]
    dtypes = {buffer.dtype for sweep in full for buffer in sweep.buffers}
    bits = min(dtype.bits if dtype else 1 for dtype in (source.dtype, *dtypes))
    fitting = [width for width in fitting if width * bits <= VECTOR_BITS] + [1]
    least = min(map(least_width, full), default=1) if source.is_fragment else 1
    fitting = [width for width in fitting if width >= min(least, fitting[0])]
    # The compiler takes the other layout if this one fails to be inferred, or needs more registers.
    inferred = all(_tiles(rows, columns // width, threads) for width in fitting)
    if group.may_start_small and not (inferred and 2 * math.prod(result.extents or ()) <= threads):
        return []
    copied = all(sweep.copy for sweep in group.sweeps) and dtypes == {source.dtype}
    return fitting[:1] if copied else fitting if full or source.is_shared else []


def _is_for_all(kernel: Kernel, reduction: Reduce) -> bool:
    """Whether every thread needs the result, as it does not under `if tx == 0`."""
    result, threads = reduction.destination.buffer, as_int(reduction.threads)
    readers = (op for op in kernel.operations if result in op.reads)
    return not result.is_fragment or any(as_int(op.threads) == threads for op in readers)


def _is_upright(sweep: Sweep) -> bool:
    return all(list(touch.axes or ()) == sorted(touch.axes or ()) for touch in sweep.touches)


def _tiles(rows: int, vectors: int, threads: int) -> bool:
    used = min(threads, rows * vectors)
    return vectors % used == 0 or used % vectors == 0


def _problem(rows: int, vectors: int, threads: int, along_rows: bool, for_all: bool) -> str | None:
    used = min(threads, rows * vectors)
    if not _tiles(rows, vectors, threads):
        return f"the {vectors} vectors of a row and the {used} threads do not divide one another"
    across = min(vectors, used)
    if along_rows and rows == 1 and threads % used and for_all:
        return f"the {used} threads that hold the row do not divide the block"
    count, distance = (across, 1) if along_rows else (used // across, across)
    if count & (count - 1):
        return f"{count} threads share each result, which is not a power of two"
    if count > 1 and distance & (distance - 1):
        return f"the threads that share a result are {distance} apart, which is not a power of two"
    return None
