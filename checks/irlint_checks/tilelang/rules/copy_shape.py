"""The two sides of a `T.copy` have different shapes.

## What it finds
Two whole buffers must have the same shape, even in extents of 1 (from 0.1.3). A point such as
`A[i, j]` takes the other side's extents, and needs as many dimensions as that side's buffer. With
slices, extents of 1 are skipped and the loop follows the more local side: it is an error if that is
the destination and it is smaller (from 0.1.7), or if the sides have different numbers of
dimensions. Other mismatches compile but copy something else than is written, and are warnings. The
two sides of `T.atomic_add` and its like must have one shape too.

## What the toolchain says
```text
ValueError: StructuralEqual check failed, caused by lhs at <root>[0].value
InternalError: Selected loop range is smaller than original src range at matched non-1 dimension
```

## Example
```python
tile = T.alloc_shared((32, 64), "float32")
T.copy(X[0:64, 0:64], tile)
```

## Fix
Make the extents agree, or write the global side as a point: `T.copy(X[0, 0], tile)`.
"""

from collections.abc import Iterator, Sequence

from irlint_checks.core.finding import Severity
from irlint_checks.core.rule import Fault, Setup
from irlint_checks.core.toolchains import version
from irlint_checks.core.wording import by, counted
from irlint_checks.evaluator.values import Value, as_int, as_ints
from irlint_checks.python.faults import fault
from irlint_checks.tilelang.ir.kernel import Kernel
from irlint_checks.tilelang.ir.program import AsyncCopy, Atomic, Copy, Transfer
from irlint_checks.tilelang.passes.parallel_work import copied_extents, follows_source, without_ones
from irlint_checks.tilelang.passes.written_sizes import unequal
from irlint_checks.tilelang.rule_kinds import size_rule


@size_rule("tilelang/copy-shape")
def check(kernel: Kernel, setup: Setup) -> Iterator[Fault]:
    tiles = [a for a in kernel.all(Atomic) if not (a.source.is_point or a.destination.is_point)]
    for copy in (*kernel.all(Copy), *kernel.all(AsyncCopy), *tiles):
        source, destination = copied_extents(copy)
        if source is None or destination is None:
            continue
        if not (problem := _problem(copy, source, destination) or _unequal(kernel, copy, source)):
            continue
        message, since = problem
        # Asking for the release only where it matters keeps it out of the message.
        certain = since is not None and setup.selection.choice.newest.version >= version(since)
        severity = Severity.ERROR if certain else Severity.WARNING
        yield fault(
            copy.site, message, (*source, *destination), maybe=copy.maybe, severity=severity
        )


def _problem(
    copy: Transfer, source: Sequence[Value], destination: Sequence[Value]
) -> tuple[str, str | None] | None:
    """What is wrong, and the first release that refuses it, if one does."""
    sides = (copy.source, copy.destination)
    if point := next((side for side in sides if side.is_point), None):
        if len(source) <= len(point.indices or ()):
            return None
        rank = counted(len(point.indices or ()), "dimension")
        return f"{point.buffer.label} has {rank}, too few for a tile of {_shown(source)}", "0.1.7"
    message = (
        f"{_shown(source)} of {sides[0].buffer.label} is copied to {_shown(destination)} of "
        f"{sides[1].buffer.label}"
    )
    if all(side.indices is None for side in sides):
        pairs = zip(map(as_int, source), map(as_int, destination), strict=False)
        differ = len(source) != len(destination) or any(a and b and a != b for a, b in pairs)
        return (f"{message}; whole buffers must have one shape", "0.1.3") if differ else None
    ours, theirs = as_ints(without_ones(source)), as_ints(without_ones(destination))
    if not ours or not theirs or ours == theirs or not all(side.buffer.scope for side in sides):
        return None
    if isinstance(copy, Atomic):
        return message, "0.1.16" if len(ours) == len(theirs) else None
    if len(ours) != len(theirs):
        return message, None if follows_source(copy) else "0.1.7"
    too_small = not follows_source(copy) and any(b < a for a, b in zip(ours, theirs, strict=True))
    return message, "0.1.7" if too_small else None


def _unequal(kernel: Kernel, copy: Transfer, extents: Sequence[Value]) -> tuple[str, str] | None:
    for axis in (i for i, each in enumerate(extents, -len(extents)) if as_int(each) is None):
        if sizes := unequal(kernel, copy.source, axis, copy.destination, axis):
            labels = f"{copy.source.buffer.label} and {copy.destination.buffer.label}"
            return f"{labels} have the extents {sizes}; whole buffers must have one shape", "0.1.3"
    return None


def _shown(extents: Sequence[Value]) -> str:
    return by(as_int(extent) or "?" for extent in extents)
