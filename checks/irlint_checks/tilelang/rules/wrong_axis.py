"""A reduction, a broadcast or a copy mixes up rows and columns.

## What it finds

The sizes cannot show this where a tile is square, or where they are unknown. The rule goes by how
the code is written, and warns if:

- the output of a reduction is sized by the name of the axis that is reduced, not of the one left;
- a reduction has a value for each row of a tile, and a loop over that tile indexes it by column, or
  the other way round;
- the two sides of a copy are sized by the same two names, the other way round, and their values
  are unknown.

## What the toolchain says

With different sizes, it refuses the shapes. With equal ones it fails to infer a layout, or compiles
and computes something else.

## Example

```python
held = T.alloc_fragment((rows, width), "float32")
total = T.alloc_fragment((rows,), "float32")
T.reduce_sum(held, total, dim=0)
```

## Fix

Change `dim`, the index or the shape. For a reduction the fix changes `dim`, which is unsafe.
"""

from collections.abc import Iterator
from functools import partial

from irlint_checks.core.finding import Fix, Severity
from irlint_checks.core.rule import Fault, Setup
from irlint_checks.evaluator.values import as_int, as_ints
from irlint_checks.python.edits import set_argument
from irlint_checks.python.faults import fault
from irlint_checks.tilelang.ir.buffers import Buffer
from irlint_checks.tilelang.ir.kernel import Kernel
from irlint_checks.tilelang.ir.program import Access, Copy, Reduce, Transfer
from irlint_checks.tilelang.ir.scalars import Expr
from irlint_checks.tilelang.passes.layouts import Cause
from irlint_checks.tilelang.passes.written_sizes import names_of
from irlint_checks.tilelang.rule_kinds import kernel_rule, layout_failure


@kernel_rule("tilelang/wrong-axis", Severity.WARNING)
def check(kernel: Kernel, setup: Setup) -> Iterator[Fault]:
    found = [*_reductions(kernel), *_copies(kernel), *_broadcasts(kernel)]
    # Where the compiler fails, another rule says so.
    yield from () if found and layout_failure(kernel, setup, Cause.CONFLICT) else found


def _axis(reduction: Reduce) -> int | None:
    """For a whole matrix."""
    dim, source = as_int(reduction.dim), reduction.source
    is_matrix = source.indices is None and len(source.buffer.shape or ()) == 2
    return dim % 2 if is_matrix and dim in (-2, -1, 0, 1) and not reduction.maybe else None


def _may_be_square(transfer: Transfer) -> bool:
    sizes = as_ints(transfer.source.extents)
    return not sizes or (sizes[0] == sizes[1] > 1)


def _reductions(kernel: Kernel) -> Iterator[Fault]:
    for reduction in kernel.all(Reduce):
        if (axis := _axis(reduction)) is None or not _may_be_square(reduction):
            continue
        source, result = (names_of(kernel, e) for e in (reduction.source, reduction.destination))
        if source and result == [source[axis]] != [source[1 - axis]] and _are_names(source):
            label = reduction.destination.buffer.label
            leaves = f"reducing along dimension {axis} leaves `{source[1 - axis]}` elements"
            message = f"{leaves}, but {label} has `{source[axis]}`"
            yield fault(reduction.site, message, fixes=partial(_other_dim, reduction, 1 - axis))


def _other_dim(reduction: Reduce, axis: int) -> Iterator[Fix]:
    if edit := set_argument(reduction.site, 2, "dim", str(axis)):
        yield Fix(f"Reduce along dimension {axis}", False, (edit,))


def _copies(kernel: Kernel) -> Iterator[Fault]:
    for copy in kernel.all(Copy):
        if len(copy.source.extents or ()) != 2 or copy.maybe or as_ints(copy.source.extents):
            continue
        one, other = (names_of(kernel, each) for each in (copy.source, copy.destination))
        if one and other and one[::-1] == other != one and _are_names(one):
            sides = copy.source.buffer.label, copy.destination.buffer.label
            message = "{} is `{}` x `{}`, but {} is `{}` x `{}`".format(
                sides[0], *one, sides[1], *other
            )
            yield fault(copy.site, f"{message}; a copy does not transpose")


def _are_names(sizes: list[str]) -> bool:
    return not any(map(str.isdigit, sizes))


def _broadcasts(kernel: Kernel) -> Iterator[Fault]:
    latest: dict[Buffer, Reduce] = {}
    for operation in kernel.operations if kernel.all(Reduce) else ():
        if isinstance(operation, Reduce):
            latest[operation.destination.buffer] = operation
        elif isinstance(operation, Access) and isinstance(operation.value, Expr):
            loads = operation.value.loads
            for load in (each for each in loads if each.buffer in latest):
                reduction = latest[load.buffer]
                tiles = [each for each in loads if each.buffer is reduction.source.buffer]
                if (
                    tiles
                    and (axis := _axis(reduction)) is not None
                    and _is_turned(load, tiles, axis, loads)
                ):
                    own, read = ("row", "column") if axis else ("column", "row")
                    each = f"each {own} of {tiles[0].buffer.label}"
                    message = f"{load.buffer.label} has a value for {each}, but is read by {read}"
                    yield fault(
                        load.site, message, related=[reduction.site.related("it is made here")]
                    )
        elif not isinstance(operation, Access):
            latest = {b: r for b, r in latest.items() if b not in operation.writes}


def _is_turned(load: Access, tiles: list[Access], axis: int, loads: tuple[Access, ...]) -> bool:
    """Reading it along both axes is how a symmetric matrix is scaled."""
    used = [each.indices for each in loads if each.buffer is load.buffer]
    return all(
        list(indices) == [tile.indices[axis]] != [tile.indices[1 - axis]]
        for tile in tiles
        for indices in used
    )
