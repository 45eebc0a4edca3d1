"""The output of a reduction or a scan does not fit its input and `dim`.

## What it finds
The output must have the input's shape with `dim` removed or set to 1, and `dim` must be one of the
input's dimensions. TileLang checks this from 0.1.6; before that it is a warning.

`T.cumsum` and `T.cummax` take one or two dimensions, and write the shape that they read.

## What the toolchain says
```text
ValueError: Invalid reduce output shape, buffer shape is (16, 64), dim is 0, output shape is [16]
InternalError: CumSum currently supports only 1D or 2D buffers, got 3D.
```

## Example
```python
values = T.alloc_fragment((16, 64), "float32")
sums = T.alloc_fragment((16,), "float32")
T.reduce_sum(values, sums, dim=0)
```

## Fix
Change `dim` or the output's shape. If another `dim` fits, the fix uses it, which is unsafe.
"""

from collections.abc import Iterator
from functools import partial

from irlint_checks.core.finding import Fix, Severity
from irlint_checks.core.rule import Fault, Setup
from irlint_checks.core.toolchains import version
from irlint_checks.core.wording import by, counted
from irlint_checks.evaluator.values import as_int, as_ints
from irlint_checks.python.edits import set_argument
from irlint_checks.python.faults import fault
from irlint_checks.tilelang.ir.kernel import Kernel
from irlint_checks.tilelang.ir.program import Reduce, Scan
from irlint_checks.tilelang.rule_kinds import size_rule


@size_rule("tilelang/reduce-shape")
def check(kernel: Kernel, setup: Setup) -> Iterator[Fault]:
    for reduction in kernel.all(Reduce):
        source, result = reduction.source.extents, reduction.destination.extents
        shape, given, dim = as_ints(source), as_ints(result), as_int(reduction.dim)
        if not shape or given is None or dim is None:
            continue
        axis = dim + len(shape) if dim < 0 else dim
        if given in _results(shape, axis):
            continue
        message = f"`dim` is {dim}, but the input has {counted(len(shape), 'dimension')}"
        if 0 <= axis < len(shape):
            wanted = by(_results(shape, axis)[len(shape) == 1])
            message = f"reducing {by(shape)} along dimension {dim} gives {wanted}, not {by(given)}"
        yield fault(
            reduction.site,
            message,
            (*(source or ()), *(result or ()), reduction.dim),
            maybe=reduction.maybe,
            severity=None
            if setup.selection.choice.newest.version >= version("0.1.6")
            else Severity.WARNING,
            fixes=partial(_other_dims, reduction, shape, given),
        )
    for scan in kernel.all(Scan):
        if problem := _scan_problem(scan, setup):
            yield fault(scan.site, problem, (scan.dim,), maybe=scan.maybe)


def _scan_problem(scan: Scan, setup: Setup) -> str | None:
    rank, dim = len(scan.source.extents or ()), as_int(scan.dim)
    shape, given = as_ints(scan.source.extents), as_ints(scan.destination.extents)
    if rank and dim is not None and not -rank <= dim < rank:
        return f"`dim` is {dim}, but the input has {counted(rank, 'dimension')}"
    if shape and given and shape != given and setup.since("0.1.8"):
        return f"a scan of {by(shape)} cannot be written to {by(given)}"
    if rank > 2 and scan.source.indices is None:
        return f"a scan takes 1 or 2 dimensions, not {rank}"
    return None


def _results(shape: tuple[int, ...], axis: int) -> list[tuple[int, ...]]:
    return [(*shape[:axis], *kept, *shape[axis + 1 :]) for kept in ((), (1,))]


def _other_dims(reduction: Reduce, shape: tuple[int, ...], given: tuple[int, ...]) -> Iterator[Fix]:
    for axis in reversed(range(len(shape))):
        edit = set_argument(reduction.site, 2, "dim", str(axis))
        if edit and given in _results(shape, axis):
            yield Fix(f"Reduce along dimension {axis}", False, (edit,))
