"""The tensors of a `concat` differ in more than the joined dim.

## What it finds
Their ranks differ, or another dim does on each chip, or their dtypes do. Mixed layouts are fine.
Block floats are left alone, since ttnn converts them where they are not whole tiles.

## What the toolchain says
```text
RuntimeError: All dimensions must be the same size except for the dimension along which the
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

from collections.abc import Iterator

from irlint_checks.core.rule import Fault, Setup, rule
from irlint_checks.core.wording import listing
from irlint_checks.ttnn.constants import BLOCK_FLOATS
from irlint_checks.ttnn.explain import decided, fault, per_chip
from irlint_checks.ttnn.facts import Concat
from irlint_checks.ttnn.shapes import Sizes, differ, shown


@rule("ttnn/concat-mismatch", Concat)
def check(op: Concat, setup: Setup) -> Iterator[Fault]:
    parts = [each.tensor for each in op.operands if each.parameter == "tensors"]
    parts = [part for part in parts if 0 not in (part.sizes or ())]
    dim = op.number("dim") if op.get("dim") else 0
    for first, other in ((parts[0], part) for part in parts[1:]):
        dtypes = {first.dtype.name, other.dtype.name}
        if first.sizes and other.sizes and _clash(first.sizes, other.sizes, dim):
            shapes = f"{shown(first.sizes)} and {shown(other.sizes)}{per_chip(first, other)}"
            along = "" if dim is None else f" on dim {dim}"
            yield fault(op, f"`concat` cannot join {shapes}{along}", tensors=(first, other))
            return
        if len(dtypes) > 1 and dtypes.isdisjoint((None, *BLOCK_FLOATS)):
            names = [str(part.dtype.name).lower() for part in (first, other)]
            related = decided(other.dtype, f"{names[1]} is chosen here")
            yield fault(op, f"`concat` cannot join {listing(names)}", related=related)
            return


def _clash(first: Sizes, other: Sizes, dim: int | None) -> bool:
    if len(first) != len(other) or dim is None or not -len(first) <= dim < len(first):
        return len(first) != len(other)
    return any(differ(first[i], other[i]) for i in range(len(first)) if i != dim % len(first))
