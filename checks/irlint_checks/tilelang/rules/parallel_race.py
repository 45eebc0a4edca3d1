"""Several iterations of a `T.Parallel` loop write one element.

## What it finds
The store's index leaves out a variable of the loop, or part of one as `c // 32` does, and no
condition picks one iteration. If the value also reads the element, as `+=` does, updates are lost:
that is an error in global and shared memory, and a warning in a fragment. If the value only differs
between iterations, it is a warning.
So is an update whose iterations may all fall to one thread.
Reducers, local buffers, `T.alloc_var` and loops with a layout of your own are exempt.

## What the toolchain says
It compiles. With `TILELANG_ENABLE_DATA_RACE_CHECK=1` it logs a warning.

## Example
```python
for i in T.Parallel(256):
    Y[0] += X[i]
```

## Fix
Use `T.atomic_add` or a reduction, or make that loop serial. The fix rewrites `+=` as
`T.atomic_add`. It is unsafe, because floats then add up in any order.
"""

import ast
import math
from collections.abc import Iterator, Sequence
from functools import partial

from irlint_checks.core.finding import Fix, Severity
from irlint_checks.core.rule import Fault, Setup
from irlint_checks.evaluator.values import Value, as_int
from irlint_checks.evaluator.values.symbols import Symbol
from irlint_checks.python.faults import fault
from irlint_checks.tilelang.fixes.edits import module_name
from irlint_checks.tilelang.ir.kernel import Kernel
from irlint_checks.tilelang.ir.program import Access, Branch, Loop
from irlint_checks.tilelang.ir.scalars import Expr, variables_of
from irlint_checks.tilelang.passes.parallel_work import Sweep, sweeps_of
from irlint_checks.tilelang.rule_kinds import has_threads, kernel_rule
from irlint_checks.tir.indices import linear, value_at

_MAX_TRIED = 1024
_LONGEST_VECTOR = 8
_ATOMIC = ("float16", "bfloat16", "float32", "float64", "int32", "uint32", "int64", "uint64")


@kernel_rule("tilelang/parallel-race")
def check(kernel: Kernel, setup: Setup) -> Iterator[Fault]:
    for sweep in filter(_is_dealt_out, kernel.derive(sweeps_of)):
        for access in sweep.operations:
            if isinstance(access, Access) and access.value and (missing := _missing(access, sweep)):
                yield from _race(access, missing, sweep, kernel, setup)


def _is_dealt_out(sweep: Sweep) -> bool:
    """Among several threads, and not by a layout of the author's, who may have seen to this."""
    nests = (each.block.nest for each in sweep.operations)
    has_layout = any(nest and "loop_layout" in nest.options for nest in nests)
    is_annotated = any(each.is_fragment and each.layout for each in sweep.buffers)
    return as_int(sweep.threads) != 1 and not (has_layout or is_annotated)


def _may_share_thread(missing: Sequence[tuple[Expr, int]], sweep: Sweep) -> bool:
    """They lie in one vector of a fragment, or whole rounds of the threads apart."""
    if sweep.touches and math.prod(count for _, count in missing) <= _LONGEST_VECTOR:
        return True
    innermost = max(list(sweep.variables).index(variable) for variable, _ in missing)
    apart = math.prod(as_int(each) or 1 for each in sweep.extents[innermost + 1 :])
    return apart > 1 and not apart % (as_int(sweep.threads) or 1)


def _missing(access: Access, sweep: Sweep) -> list[tuple[Expr, int]]:
    """The loop's variables of which several values meet in one element, and how many do."""
    conditions = [b.condition for b in access.block.outwards() if isinstance(b, Branch) and b.nest]
    deciding = (*access.indices, *conditions)
    if access.maybe or any(v.vague if isinstance(v, Expr) else as_int(v) is None for v in deciding):
        return []
    used = set(variables_of(deciding))
    inner = [b for b in access.block.outwards() if isinstance(b, Loop) and b.nest]
    serial = [loop for loop in inner if loop.kind != "parallel"]
    may_skip = any(loop.sizes is None or loop.conditional for loop in serial)
    if may_skip or any(loop.is_left_early for loop in inner):
        return []
    # A serial loop that starts at a parallel variable passes that variable on.
    if any(v.bounds is None for v in used if isinstance(v.meaning, Loop) and v.meaning in inner):
        return []
    pairs = zip(sweep.variables, map(as_int, sweep.extents), strict=True)
    free = [
        (v, n) for v, n in pairs if n and v.meaning in inner and v not in variables_of(conditions)
    ]
    counts = [(v, _meeting(access, v, n) if v in used else n) for v, n in free]
    return [(variable, count) for variable, count in counts if count > 1]


def _meeting(access: Access, variable: Expr, extent: int) -> int:
    """How many of a variable's values give the same indices as its first."""
    indices = [each for each in access.indices if variable in variables_of((each,))]
    if variable in indices or any(
        variable in form.factors for form in filter(None, map(linear, indices))
    ):
        return 1
    bounds = {each: each.bounds for each in variables_of(indices)}
    ends: list[dict[Symbol, int]] = [
        {each: span[end] for each, span in bounds.items() if span} for end in (0, 1)
    ]
    if len(ends[0]) < len(bounds):
        return 1
    # A condition may exclude one end of another variable, as `d > 0` does for `i * d`.
    return min(_meeting_at(access, indices, variable, extent, others) for others in ends)


def _meeting_at(
    access: Access, indices: Sequence[Value], variable: Expr, extent: int, others: dict[Symbol, int]
) -> int:
    places = [
        [value_at(index, others | {variable: value}) for index in indices]
        for value in range(min(extent, _MAX_TRIED))
    ]
    if None in places[0]:
        return 1
    count = places.count(places[0])
    # A thread's own elements meet safely, and libraries sum those into a fragment on purpose.
    is_long_run = count > _LONGEST_VECTOR and places[:count].count(places[0]) == count
    return count if not access.buffer.is_fragment or (is_long_run and access.buffer.is_plain) else 1


def _race(
    access: Access, missing: Sequence[tuple[Expr, int]], sweep: Sweep, kernel: Kernel, setup: Setup
) -> Iterator[Fault]:
    buffer, value = access.buffer, access.value
    if not isinstance(value, Expr) or not (
        buffer.is_global or buffer.is_shared or buffer.is_fragment
    ):
        return
    updates = any(load.buffer is buffer and _is_written_alike(load, access) for load in value.loads)
    differs = any(_differs(value, variable, access) for variable, _ in missing)
    if not (differs or (updates and not buffer.is_fragment)) or not has_threads(kernel, setup):
        return
    is_lost = updates and not buffer.is_fragment and not _may_share_thread(missing, sweep)
    is_atomic = not buffer.is_fragment and (buffer.dtype is None or str(buffer.dtype) in _ATOMIC)
    count = math.prod(extent for _, extent in missing)
    yield fault(
        access.site,
        (
            f"{count} parallel iterations {'update' if updates else 'write'} the same element of "
            f"{buffer.label}"
        ),
        severity=None if is_lost else Severity.WARNING,
        fixes=partial(_atomic, value, kernel) if is_atomic else None,
    )


def _differs(value: Expr, variable: Expr, store: Access) -> bool:
    """A value that depends on the variable only as the index does is the same for all that meet."""
    if variable not in variables_of(store.indices):
        return variable in value.variables
    indices = (index for load in value.loads for index in load.indices)
    return any(variable in form.factors for form in filter(None, map(linear, indices)))


def _atomic(value: Expr, kernel: Kernel) -> Iterator[Fix]:
    site, node, prefix = value.site, value.site.node, module_name(kernel.site)
    if isinstance(node, ast.AugAssign) and isinstance(node.op, ast.Add) and prefix:
        call = f"{prefix}.atomic_add({site.at(node.target).text}, {site.at(node.value).text})"
        yield Fix(f"Use `{prefix}.atomic_add`", False, (site.replaced_by(call),))


def _is_written_alike(one: Access, other: Access) -> bool:
    return ast.unparse(one.site.node) == ast.unparse(other.site.node)
