"""A `reshape` or `view` changes the number of elements.

## What it finds
The new shape holds another number of elements than each chip has, has two -1s, or has a -1 that
does not divide. On a mesh, the usual cause is a whole-tensor size where the per-chip size is
needed. A call that also gives the padded shape is left alone.

## What the toolchain says
```text
RuntimeError: Invalid arguments to reshape
```

## Example
```python
q = ttnn.from_torch(torch.rand(1, 32, 512), mesh_mapper=ttnn.ShardTensorToMesh(mesh, -1), **tiled)
ttnn.reshape(q, (1, 32, 8, 64))
```

## Fix
Divide the split size by the number of chips, or write -1 for it.
"""

from __future__ import annotations

from collections.abc import Iterator

from irlint_checks.core.rule import Fault, Setup, rule
from irlint_checks.evaluator.values import as_int
from irlint_checks.tensors.shapes import shown, sizes_of, volume
from irlint_checks.ttnn.explain import fault, sized
from irlint_checks.ttnn.facts import Reshape
from irlint_checks.ttnn.operators.reshaping import asked_shape, may_change_volume


@rule("ttnn/reshape-volume", Reshape)
def check(op: Reshape, setup: Setup) -> Iterator[Fault]:
    tensor, asked = op.tensor(), asked_shape(op)
    sizes, total = sizes_of(asked) or (), as_int(volume(tensor.shape))
    if may_change_volume(op):
        return
    free = sizes.count(-1)
    fixed = as_int(volume([size for size in asked or () if as_int(size) != -1]))
    if free > 1:
        message = f"{shown(sizes)} leaves more than one size to be worked out"
    elif not asked or not total or fixed is None or (fixed <= 0 and free):
        return
    elif free and total % fixed:
        message = f"the {total:,} elements of {sized(tensor)} do not divide into {shown(sizes)}"
    elif not free and total != fixed:
        message = f"{shown(sizes)} holds {fixed:,} elements, but {sized(tensor)} has {total:,}"
    else:
        return
    yield fault(op, message, tensors=[tensor], values=asked or ())
