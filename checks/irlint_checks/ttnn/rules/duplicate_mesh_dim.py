"""Both axes of a 2-D mapper or composer name the same tensor dim.

## What it finds
`dims=(3, -1)` at rank 4, or `(0, 0)`. It fails even where one of the mesh's extents is 1.

## What the toolchain says
```text
RuntimeError: dims must be unique
```

## Example
```python
mapper = ttnn.ShardTensor2dMesh(mesh, mesh_shape=(2, 4), dims=(3, -1))
ttnn.from_torch(torch.rand(1, 1, 64, 256), device=mesh, mesh_mapper=mapper)
```

## Fix
To split one dim over all the chips, use `ShardTensorToMesh`. To replicate along an axis, give
`None` for it.
"""

from __future__ import annotations

from collections.abc import Iterator
from itertools import combinations

from irlint_checks.core.rule import Fault, Setup, rule
from irlint_checks.evaluator.values import as_ints
from irlint_checks.ttnn.explain import fault
from irlint_checks.ttnn.facts import Creation, Operation, Readback


@rule("ttnn/duplicate-mesh-dim", Operation)
def check(op: Operation, setup: Setup) -> Iterator[Fault]:
    if len(op.axes) < 2 or not isinstance(op, (Creation, Readback)):
        return
    for first, second in combinations(op.axes, 2):
        dims, rank = as_ints((first.value, second.value)) or (), first.choices
        if dims and all(-rank <= dim < rank for dim in dims) and not (dims[0] - dims[1]) % rank:
            message = f"both mesh axes are given dim {dims[0] % rank} of a tensor of rank {rank}"
            yield fault(op, message, at=first.site, values=(first.value, second.value))
