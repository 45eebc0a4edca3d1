"""A parallel loop, a copy or a fragment does not divide evenly among the threads.

## What it finds
TileLang gives each thread an equal share of a `T.Parallel` loop or a `T.copy`. The elements must
be no more than the threads, or a multiple of them.

| What is touched | Releases | Condition |
|---|---|---|
| A fragment, each element once | All | The elements divide |
| Only shared and global memory | 0.1.6 to 0.1.10 | The elements divide |
| Only shared and global memory | Up to 0.1.5, `tvm.tl` and BitBLAS | The 16-byte vectors divide |

From 0.1.11 the last round of such a loop is guarded, and `tilelang/idle-threads` notes the cost. On
sm_90 and later, a copy between global and shared memory may go through TMA and is not judged. Nor
are a fragment that a gemm lays out, one with a layout of your own, or one that is broadcast
from a smaller one with a loop of its own.
BitBLAS's `MatmulFineGrainScheduler.apply_config` is checked as the kernel that it builds.

## What the toolchain says
```text
InternalError: Check failed: (has_best) is false: no available layout found
The iterations do not traverse full iter space
```

## Example
```python
with T.Kernel(1, threads=96):
    tile = T.alloc_fragment((16, 128), "float16")
    T.copy(X, tile)
```

## Fix
Use a thread count that divides the elements, or pad the tile. The fixes offer the nearest counts
that work, where the count was written. They are unsafe, since other code may rely on it.
"""

import math
from collections.abc import Iterator

from irlint_checks.core.rule import Fault, Setup
from irlint_checks.core.wording import by
from irlint_checks.evaluator.values import as_int
from irlint_checks.python.faults import fault
from irlint_checks.tilelang.fixes.tuning_search import retunings
from irlint_checks.tilelang.ir.kernel import Kernel
from irlint_checks.tilelang.passes.layout_steps import LoopStep, steps_of
from irlint_checks.tilelang.passes.layouts import Cause
from irlint_checks.tilelang.passes.parallel_work import Group, Sweep, groups_of, is_even
from irlint_checks.tilelang.passes.vectors import may_use_tma, memory_sweeps, vector_widths
from irlint_checks.tilelang.rule_kinds import has_threads, layout_failure, size_rule


@size_rule("tilelang/thread-divisibility")
def check(kernel: Kernel, setup: Setup) -> Iterator[Fault]:
    reported = set()
    sweeps = [*kernel.derive(_fragment_sweeps), *kernel.derive(memory_sweeps)]
    if any(
        isinstance(s, LoopStep) and not is_even(s.total, s.threads) for s in kernel.derive(steps_of)
    ):
        failure = layout_failure(kernel, setup, Cause.UNEVEN)
        sweeps += [failure.step.sweep] if failure and isinstance(failure.step, LoopStep) else []
    for sweep in sweeps:
        sizes, threads = sweep.sizes, as_int(sweep.threads)
        if not (sizes and threads) or (sizes, threads) in reported:
            continue
        if (width := _uneven_width(sweep, sizes, threads, setup)) is None:
            continue
        if not has_threads(kernel, setup) or may_use_tma(sweep, setup):
            continue
        reported.add((sizes, threads))
        what = f"{by(sizes)} elements"
        if sweep.touches:
            what = f"the {what} of fragment {sweep.touches[0].buffer.label}"
        if width > 1:
            what = f"{what}, in {math.prod(sizes) // width} vectors of {width},"
        values = (sweep.threads, *sweep.extents)
        yield fault(
            sweep.site,
            f"{what} do not divide among {threads} threads",
            values,
            maybe=sweep.maybe,
            fixes=retunings(kernel, setup, sweep.site, values),
        )


def _uneven_width(sweep: Sweep, sizes: tuple[int, ...], threads: int, setup: Setup) -> int | None:
    """The width of the vectors that do not divide; 1 if the elements themselves do not."""
    total, widths = math.prod(sizes), vector_widths(sweep)
    old_fails = not any(is_even(total // width, threads) for width in widths)
    new_fails = not is_even(total, threads)
    if not (old_fails or new_fails):
        return None
    if sweep.touches and old_fails and new_fails:
        return 1
    if setup.before("0.1.6"):
        return (1 if new_fails else widths[0]) if old_fails else None
    return 1 if new_fails and (sweep.touches or setup.before("0.1.11")) else None


def _fragment_sweeps(kernel: Kernel) -> list[Sweep]:
    """For each group of fragments that get a plain layout, the first sweep over its largest."""
    groups = [group for group in kernel.derive(groups_of) if _is_one_to_one(group)]
    return [max(group.sweeps, key=lambda s: math.prod(s.sizes or ())) for group in groups]


def _is_one_to_one(group: Group) -> bool:
    if not (group.plain and group.sweeps) or group.has_gemm:
        return False
    if len({as_int(sweep.threads) for sweep in group.sweeps}) > 1:
        return False
    largest = max(math.prod(sweep.sizes or ()) for sweep in group.sweeps)
    if any(math.prod(buffer.extents or (math.inf,)) > largest for buffer in group.buffers):
        return False
    if any(not reduction.source.buffer.is_fragment for reduction in group.reductions):
        return False
    results = [reduction.destination.buffer for reduction in group.reductions]
    return not group.may_start_small and all(buffer in results for buffer in group.broadcast)
