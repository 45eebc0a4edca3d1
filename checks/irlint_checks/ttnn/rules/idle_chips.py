"""A mapper makes fewer shards than there are chips.

## What it finds
A size that ttnn can cut evenly, but into fewer chunks than the mesh has chips: 12 over 8 chips
gives 6 shards of 2. The other chips hold nothing, and code that computes the per-chip size as `n //
chips` gets it wrong. A dim of size 1, and a tensor that stays on the host, are left alone.

## What the toolchain says
```text
Nothing: later shapes are wrong, or part of the batch is lost.
```

## Example
```python
mesh = ttnn.open_mesh_device(ttnn.MeshShape(1, 8))
ttnn.from_torch(torch.rand(12, 32), device=mesh, mesh_mapper=ttnn.ShardTensorToMesh(mesh, 0))
```

## Fix
Make the size a multiple of the number of chips, or use a smaller mesh.
"""

from __future__ import annotations

from collections.abc import Iterator

from irlint_checks.core.finding import Severity
from irlint_checks.core.rule import Fault, Setup, rule
from irlint_checks.ttnn.explain import fault
from irlint_checks.ttnn.facts import Creation
from irlint_checks.ttnn.operators.creation import chunks


@rule("ttnn/idle-chips", Creation, Severity.WARNING)
def check(op: Creation, setup: Setup) -> Iterator[Fault]:
    for size, chips, dim, values, line in op.cuts:
        each, shards = chunks(size, chips)
        if line and op.devices and not size % each and 1 < shards < chips:
            message = f"dim {dim} of size {size} makes {shards} shards of {each}, "
            message += f"so {chips - shards} of {chips} chips get none"
            yield fault(op, message, at=op.where("mesh_mapper"), values=values)
