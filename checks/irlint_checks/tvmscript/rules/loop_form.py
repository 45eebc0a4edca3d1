"""Loops that TVM cannot generate code for.

## What it finds
A parallel loop inside another, on a CPU; a vectorized loop inside another; a step that is not
positive; and, before 0.22, a parallel or vectorized loop that does not start at 0. A loop of one
iteration does not count, since TVM removes it.

## What the toolchain says
```text
Nested parallel loop is not supported by threadpool, try fuse them instead
Loop step for i may not be positive: -1
```

## Example
```python
for i in T.parallel(64):
    for j in T.parallel(64):
```

## Fix
Fuse the loops, or make one of them serial. Count upwards, and compute the index from the count.
"""

from collections.abc import Iterator

from irlint_checks.core.finding import Related
from irlint_checks.core.rule import Fault, Setup, rule
from irlint_checks.evaluator.values import as_int
from irlint_checks.python.faults import fault
from irlint_checks.tvmscript.primfunc.expressions import Var
from irlint_checks.tvmscript.primfunc.nodes import Loop
from irlint_checks.tvmscript.programs import Kernel


@rule("tvmscript/loop-form", Kernel)
def check(kernel: Kernel, setup: Setup) -> Iterator[Fault]:
    for loop in kernel.loops:
        if loop.step and (step := as_int(loop.step)) is not None and step <= 0:
            yield fault(
                loop.site, f"a loop's step must be positive, and this is {step}", [loop.step]
            )
        if loop.kind not in ("parallel", "vectorized") or not _repeats(loop):
            continue
        if loop.kind == "parallel" and (
            kernel.launches or (setup.selection.targets and setup.target.name != "llvm")
        ):
            continue
        if outer := next(
            (o for o in loop.above(Loop) if o.kind == loop.kind and _repeats(o)), None
        ):
            related = [Related(outer.site.location, "the outer one")]
            yield fault(
                loop.site, f"a {loop.kind} loop cannot stand inside another", related=related
            )
        elif as_int(loop.start) and setup.before("0.22"):
            yield fault(loop.site, f"a {loop.kind} loop must start at 0", [loop.start])


def _repeats(loop: Loop) -> bool:
    count = as_int(loop.extent)
    return isinstance(loop.extent, Var) if count is None else count > 1
