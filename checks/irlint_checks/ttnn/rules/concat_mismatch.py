"""The tensors of a `concat` differ in more than the joined dim.

## What it finds
Their ranks differ, or another dim does on each chip, or their dtypes do. Where a tiled part
is not whole tiles along the joined dim, ttnn unpacks all of them: then they must all be tiled, and
block floats may be mixed with others. The tensors of a `stack` need one shape and one dtype.

## What the toolchain says
```text
RuntimeError: All dimensions must be the same size except for the dimension
RuntimeError: All Tensors should have same dtypes.
```

## Example
```python
ttnn.concat([ttnn.ones([32, 64], device=device), ttnn.ones([32, 32], device=device)], dim=0)
```

## Fix
Bring the tensors to one shape and dtype first.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import pairwise

from irlint_checks.core.rule import Fault, Setup, rule
from irlint_checks.core.wording import listing
from irlint_checks.tensors.shapes import Sizes, differ, shown
from irlint_checks.ttnn.explain import decided, fault, per_chip
from irlint_checks.ttnn.facts import Concat
from irlint_checks.ttnn.values.constants import BLOCK_FLOATS, ROW_MAJOR, TILE, TILE_SIZE
from irlint_checks.ttnn.values.tensor import Tensor


@rule("ttnn/concat-mismatch", Concat)
def check(op: Concat, setup: Setup) -> Iterator[Fault]:
    if op.name == "stack":
        yield from _stack(op)
        return
    parts = [each.tensor for each in op.operands if each.parameter == "tensors"]
    parts = [part for part in parts if 0 not in (part.sizes or ())]
    dim = op.number("dim") if op.get("dim") else 0
    ragged = _ragged(parts, dim)
    for first, other in ((parts[0], part) for part in parts[1:]):
        dtypes = {first.dtype.name, other.dtype.name}
        if first.sizes and other.sizes and _clash(first.sizes, other.sizes, dim):
            shapes = f"{shown(first.sizes)} and {shown(other.sizes)}{per_chip(first, other)}"
            along = "" if dim is None else f" on dim {dim}"
            yield fault(op, f"`concat` cannot join {shapes}{along}", tensors=(first, other))
            return
        if ragged and {first.layout.name, other.layout.name} == {TILE, ROW_MAJOR}:
            message = "`concat` cannot join a row-major tensor to one that ends in part of a tile"
            rows = first if first.layout.name == ROW_MAJOR else other
            yield fault(op, message, related=decided(rows.layout, "it becomes row-major here"))
            return
        converted = ragged is not False and not dtypes.isdisjoint(BLOCK_FLOATS)
        if len(dtypes) > 1 and None not in dtypes and not converted:
            names = [str(part.dtype.name).lower() for part in (first, other)]
            related = decided(other.dtype, f"{names[1]} is chosen here")
            yield fault(op, f"`concat` cannot join {listing(names)}", related=related)
            return


def _stack(op: Concat) -> Iterator[Fault]:
    parts = [each.tensor for each in op.operands if 0 not in (each.tensor.sizes or ())]
    for first, other in pairwise(parts):
        ours, theirs, dtypes = first.sizes, other.sizes, (first.dtype.name, other.dtype.name)
        if ours and theirs and (len(ours) != len(theirs) or any(map(differ, ours, theirs))):
            joined = f"{shown(ours)} and {shown(theirs)}{per_chip(first, other)}"
        elif dtypes[0] != dtypes[1] and set(dtypes).isdisjoint((None, *BLOCK_FLOATS)):
            joined = listing(str(name).lower() for name in dtypes)
        else:
            continue
        yield fault(op, f"`stack` cannot join {joined}", tensors=(first, other))
        return


def _ragged(parts: Sequence[Tensor], dim: int | None) -> bool | None:
    """Whether a tiled part has padding along the joined dim. None if that is unknown."""
    padding: list[int | None] = []
    for part in (part for part in parts if part.layout.name != ROW_MAJOR):
        sizes = part.sizes or ()
        if dim is None or not part.layout.name or not -len(sizes) <= dim < len(sizes):
            return None
        if dim % len(sizes) >= len(sizes) - 2:
            size = sizes[dim]
            padding.append(size and size % TILE_SIZE)
    return True if any(padding) else None if None in padding else False


def _clash(first: Sizes, other: Sizes, dim: int | None) -> bool:
    if len(first) != len(other) or dim is None or not -len(first) <= dim < len(first):
        return len(first) != len(other)
    return any(differ(first[i], other[i]) for i in range(len(first)) if i != dim % len(first))
