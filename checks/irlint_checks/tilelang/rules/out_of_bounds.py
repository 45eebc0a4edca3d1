"""An index runs past the end of a buffer.

## What it finds
Accesses to global memory are guarded, so a ragged last tile is fine. Those to shared memory,
fragments and local buffers are not: they compile, and read or overwrite something else. The rule
follows indices that are sums of loop and thread variables with constant bounds, and says nothing
under a condition. An index that is out of range on every pass is an error, or a warning in global
memory. One that is on some passes is a warning. `T.fill` on a constant slice past the end is
refused.

## What the toolchain says
Nothing for an index. For `T.fill`:
```text
ValueError: Check failed: (extent_imm->value <= shape_imm->value) is false: region[0] = 16 > 8
```

## Example
```python
tile = T.alloc_shared((128,), "float32")
for i in T.Parallel(128):
    Y[i] = tile[i + 1]
```

## Fix
Shorten the loop, enlarge the buffer, or put the access under a condition.
"""

from collections.abc import Iterator

from irlint_checks.core.finding import Severity
from irlint_checks.core.rule import Fault, Setup
from irlint_checks.core.wording import counted
from irlint_checks.evaluator.values import Value, as_int
from irlint_checks.evaluator.values.containers import Slice
from irlint_checks.python.faults import fault
from irlint_checks.tilelang.ir.buffers import Buffer
from irlint_checks.tilelang.ir.kernel import Kernel
from irlint_checks.tilelang.ir.program import Access, Fill, Loop
from irlint_checks.tilelang.ir.scalars import variables_of
from irlint_checks.tilelang.rule_kinds import size_rule
from irlint_checks.tir.indices import reached


@size_rule("tilelang/out-of-bounds")
def check(kernel: Kernel, setup: Setup) -> Iterator[Fault]:
    yield from kernel.derive(_faults)


def _faults(kernel: Kernel) -> list[Fault]:
    found: dict[Buffer, Fault] = {}
    for access in kernel.all(Access):
        buffer = access.buffer
        if access.guarded or access.block.conditional or buffer in found or not buffer.scope:
            continue
        for axis, (index, extent) in enumerate(
            zip(access.indices, buffer.shape or (), strict=False)
        ):
            if problem := _problem(access, index, as_int(extent)):
                where = f"dimension {axis} of " * (len(access.indices) > 1) + buffer.label
                found[buffer] = fault(
                    access.site,
                    (
                        f"the index {problem}, but {where} has "
                        f"{counted(as_int(extent) or 0, 'element')}"
                    ),
                    (index, extent, *_loop_extents(index)),
                    maybe=access.maybe,
                    severity=None
                    if _always(index, extent) and not buffer.is_global
                    else Severity.WARNING,
                )
    return [*found.values(), *(each for fill in kernel.all(Fill) for each in _overfills(fill))]


def _problem(access: Access, index: Value, extent: int | None) -> str | None:
    if not extent or not (span := reached(index)):
        return None
    low, high = span
    if access.buffer.is_global:
        return f"is {low}{' or more' * (high > low)}" if low >= extent else None
    if high >= extent or low < -extent or low < 0 <= high:
        return f"{'is' if low == high else 'reaches'} {high if high >= extent else low}"
    return None


def _always(index: Value, extent: Value) -> bool:
    """A few iterations too many often land in padding, or compute what nothing uses."""
    return (reached(index) or (0, 0))[0] >= (as_int(extent) or 1)


def _loop_extents(index: Value) -> Iterator[Value]:
    for variable in variables_of((index,)):
        if isinstance(variable.meaning, Loop):
            yield from variable.meaning.extents


def _overfills(fill: Fill) -> Iterator[Fault]:
    buffer = fill.region.buffer
    for index, extent in zip(fill.region.indices or (), buffer.shape or (), strict=False):
        if isinstance(index, Slice) and not buffer.is_global:
            stop, limit = as_int(index.stop), as_int(extent)
            if stop and limit and stop > limit:
                message = (
                    f"the slice ends at {stop}, but {buffer.label} has "
                    f"{counted(limit, 'element')} there"
                )
                yield fault(fill.region.site, message, (index.stop, extent), maybe=fill.maybe)
