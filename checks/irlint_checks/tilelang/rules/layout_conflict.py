"""Data that a gemm has laid out is needed on other threads.

## What it finds
A gemm decides which thread holds each element of its accumulator, and of an A that is a fragment.
Fragments cannot exchange data between threads, so a copy or a `T.Parallel` loop between two such
fragments needs layouts that agree. They do not if the gemms have different warp grids, if a result
feeds an A while the warps split the columns, or if that A is not of 16 bits. Nor can a result feed
a transposed A, or in general a B. The layouts are followed through further fragments.

The reduction of a result stays with the threads that held each row or column. It cannot be read
along the other axis, or beside a result whose warps split that axis in another way.

CUDA targets from sm_80 and releases from 0.1.8 are judged.

## What the toolchain says
```text
InternalError: Layout infer conflict between scores and probs in T.Parallel loop
InternalError: Get different layout for acc
```

## Example
```python
T.gemm(q, k, scores, transpose_B=True)  # 2 x 2 warps
T.copy(scores, probs)
T.gemm(probs, v, out)
```

## Fix
Use `GemmWarpPolicy.FullRow` on both gemms, with 16 rows or a multiple for every warp, or pass the
data through shared memory. A change of policy is safe; one of threads or tiles is not.
"""

from collections.abc import Iterator

from irlint_checks.core.rule import Fault, Setup
from irlint_checks.core.wording import by
from irlint_checks.python.faults import fault
from irlint_checks.tilelang.fixes.tuning_search import retunings
from irlint_checks.tilelang.ir.kernel import Kernel
from irlint_checks.tilelang.ir.program import Gemm
from irlint_checks.tilelang.passes.layouts import Conflict, conflicts
from irlint_checks.tilelang.passes.warps import SEARCHES_SINCE, search_matters
from irlint_checks.tilelang.rule_kinds import gpu, size_rule


@size_rule("tilelang/layout-conflict")
def check(kernel: Kernel, setup: Setup) -> Iterator[Fault]:
    if not kernel.all(Gemm) or not (target := gpu(kernel, setup)) or target.family != "cuda":
        return
    found = [next(conflicts(kernel, target, searches=True), None)] * 2
    if search_matters(kernel, target):
        found[False] = next(conflicts(kernel, target, searches=False), None)
    if not any(found) or setup.before("0.1.8"):
        return
    if conflict := found[setup.since(SEARCHES_SINCE)]:
        gemms = (conflict.held[1].gemm, conflict.needed[1].gemm)
        site = conflict.sweep.site if conflict.sweep else gemms[1].site
        values = [value for each in gemms for value in (each.threads, each.m, each.n, each.policy)]
        yield fault(
            site,
            conflict.problem or _message(conflict),
            values,
            related=[
                layout.gemm.site.related(f"this gemm lays it out on {by(layout.grid)} warps")
                for _, layout in (conflict.held, conflict.needed)
            ],
            fixes=None if conflict.problem else retunings(kernel, setup, site, values),
        )


def _message(conflict: Conflict) -> str:
    (source, held), (destination, needed) = conflict.held, conflict.needed
    have = f"{source.label} is spread over {by(held.grid)} warps"
    if held.run != needed.run:
        dtype = (needed if needed.operand else held).gemm.a.buffer.dtype
        return (
            f"a gemm's result and a `{dtype}` A operand lie on different threads, so "
            f"{destination.label} must go through shared memory"
        )
    if needed.operand and held.grid.columns > 1:
        return f"{have}, but as a gemm's A, {destination.label} needs whole rows in each warp"
    other = "another gemm" if source is destination else destination.label
    order = " with its rows in another order" if held.grid == needed.grid else ""
    return f"{have}, but {other} needs {by(needed.grid)}{order}"
