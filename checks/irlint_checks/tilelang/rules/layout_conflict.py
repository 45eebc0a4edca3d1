"""An element of a fragment is needed on a thread that does not hold it.

## What it finds

Fragments cannot exchange data between threads. So the thread that runs an iteration of a `T.copy`
or a `T.Parallel` loop must hold the elements that it reads and writes. The rule infers the layouts
as TileLang does, from gemms, `T.annotate_layout`, loops and reductions. These are the usual causes:

- Two gemms have different warp grids, or a result feeds an A while the warps split the columns.
- A result feeds an A that is transposed or not of 16 bits, or a B.
- A fragment is read transposed, or with another loop variable than it was written with.
- The result of a reduction is read along the other axis, or beside one of the other axis.
- Nothing gives a fragment a layout, as when only `T.fill` and reductions use it.

Releases from 0.1.8 are judged, and kernels with gemms for CUDA targets from sm_80.

## What the toolchain says
```text
InternalError: Layout infer conflict between scores and probs in T.Parallel loop
InternalError: Get different layout for acc
InternalError: Check failed: (has_best) is false: no available layout found
InternalError: Layout may conflict with ReduceOp for buffer
InternalError: The layout for fragment peak can not be inferred correctly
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
from irlint_checks.evaluator.values import Value
from irlint_checks.python.faults import fault
from irlint_checks.tilelang.fixes.tuning_search import retunings
from irlint_checks.tilelang.ir.buffers import Buffer
from irlint_checks.tilelang.ir.kernel import Kernel
from irlint_checks.tilelang.ir.program import Fill, Gemm, Reduce
from irlint_checks.tilelang.passes.fixed_layouts import Role
from irlint_checks.tilelang.passes.layout_steps import LoopStep, ReduceStep
from irlint_checks.tilelang.passes.layouts import Cause, Failure, Placed
from irlint_checks.tilelang.rule_kinds import has_threads, layout_failure, size_rule


@size_rule("tilelang/layout-conflict")
def check(kernel: Kernel, setup: Setup) -> Iterator[Fault]:
    for reduction in kernel.derive(_without_layout):
        if has_threads(kernel, setup):
            label = reduction.source.buffer.label
            message = f"{label} gets no layout, as no copy, gemm or parallel loop uses it"
            yield fault(reduction.source.site, message)
    failure = layout_failure(kernel, setup, Cause.CONFLICT)
    if not (failure and failure.held) or _is_serial_over_result(failure, kernel):
        return
    sides = [each for each in (failure.held, failure.needed) if each]
    values = [value for each in sides for value in _values(each)]
    values += failure.buffer.shape or ()
    misuse, site = _misuse(failure), failure.step.site
    yield fault(
        site,
        misuse or _mismatch(failure),
        values,
        related=[each.site.related(_origin(each)) for each in sides if each.site != site],
        fixes=None if misuse or failure.searched else retunings(kernel, setup, site, values),
    )


def _without_layout(kernel: Kernel) -> list[Reduce]:
    reductions = [each for each in kernel.all(Reduce) if not each.maybe]
    if not reductions:
        return []
    laid_out = {each.destination.buffer for each in kernel.all(Reduce)}
    laid_out.update(
        b for op in kernel.operations if not isinstance(op, (Fill, Reduce)) for b in op.buffers
    )
    sources = ((each, each.source.buffer) for each in reductions)
    return [each for each, b in sources if b.is_fragment and b.is_plain and b not in laid_out]


def _is_serial_over_result(failure: Failure, kernel: Kernel) -> bool:
    """`tilelang/fragment-index` tells that."""
    pieces = failure.step.fragments.get(failure.buffer, (None,))[0] or ()
    is_result = any(gemm.c.buffer is failure.buffer for gemm in kernel.all(Gemm))
    return is_result and any(p.other < 0 and p.stride == 1 and p.extent >= 8 for p in pieces)


def _values(placed: Placed) -> tuple[Value, ...]:
    gemm = placed.role and placed.role.gemm
    return (gemm.threads, gemm.m, gemm.n, gemm.policy) if gemm else ()


def _origin(placed: Placed) -> str:
    grid = f" on {by(placed.role.grid)} warps" if placed.role else ""
    return f"this {'gemm ' * bool(placed.role)}lays it out{grid}"


def _misuse(failure: Failure) -> str | None:
    """What is wrong, if no other threads or policy can mend it."""
    step, label, held, needed = failure.step, failure.buffer.label, failure.held, failure.needed
    if not (held and needed):
        return f"the threads that hold {label} cannot run this loop with these indices"
    if isinstance(step, ReduceStep):
        source = step.reduction.source.buffer.label
        return f"other code needs {label} on threads that get no result from reducing {source}"
    for buffer, placed in ((failure.buffer, held), (failure.other, needed)):
        if buffer and (problem := _wrong_way(failure, buffer, placed)):
            return problem
    if (
        held.reduced
        and needed.reduced
        and held.reduced.axis != needed.reduced.axis
        and failure.other
    ):
        return f"{label} and {failure.other.label} are reductions along different axes"
    for one, other in ((held, needed), (needed, held)):
        if one.role and one.role.operand == "C" and (role := _turned(other.role)):
            buffer = failure.buffer if other is held else failure.other or failure.buffer
            return f"{buffer.label} holds a gemm's result, but as {role} it needs other threads"
    return None


def _wrong_way(failure: Failure, buffer: Buffer, placed: Placed) -> str | None:
    step = failure.step
    if not isinstance(step, LoopStep) or len(step.sweep.extents) != 2:
        return None
    axes = next((touch.axes for touch in step.sweep.touches if touch.buffer is buffer), None)
    if axes == (1, 0):
        held = "holds a gemm's result, which" if placed.role else "is a fragment, so here it"
        return f"{buffer.label} {held} cannot be read transposed"
    if placed.reduced and axes == (placed.reduced.axis,):
        own, read = ("row", "column") if placed.reduced.axis else ("column", "row")
        return f"{buffer.label} has a value for each {own}, but is read by {read}"
    return None


def _turned(role: Role | None) -> str | None:
    if role and role.operand == "A" and role.gemm.transpose_a.truth():
        return "a transposed A"
    return "a B" if role and role.operand == "B" else None


def _mismatch(failure: Failure) -> str:
    source, destination = failure.buffer, failure.other
    held, needed = (each and each.role for each in (failure.held, failure.needed))
    if not (held and needed and destination):
        if destination is source:
            return f"this gemm needs {source.label} in another layout than the one that it is given"
        beside = f"those that hold {destination.label}" if destination else "this loop's"
        return f"the elements of {source.label} lie on other threads than {beside}"
    have = f"{source.label} is spread over {by(held.grid)} warps"
    operand = next((each for each in (needed, held) if each.operand == "A"), None)
    dtype = operand and operand.gemm.a.buffer.dtype
    if dtype and dtype.bits != 16 and held.operand != needed.operand:
        return (
            f"a gemm's result and a `{dtype}` A operand lie on different threads, so "
            f"{destination.label} must go through shared memory"
        )
    if needed.operand == "A" and held.grid.columns > 1:
        return f"{have}, but as a gemm's A, {destination.label} needs whole rows in each warp"
    other = "another gemm" if source is destination else destination.label
    order = " with its elements in another order" if held.grid == needed.grid else ""
    return f"{have}, but {other} needs {by(needed.grid)}{order}"
