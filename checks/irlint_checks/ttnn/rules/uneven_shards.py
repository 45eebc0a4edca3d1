"""A mapper cannot cut a dim into equal shards.

## What it finds
Over a line of k chips, ttnn cuts a size n into chunks of ceil(n / k) and fails if the last is
smaller. So 12 over 8 chips passes, as 6 shards, and 9 fails. With a 2-D mapper each split size must
be a multiple of its mesh extent. Releases before 0.59 took uneven shards, so there it is a warning.

## What the toolchain says
```text
RuntimeError: Shard shape mismatch: expected Shape([64, 501]) but got Shape([64, 500])
RuntimeError: ND sharding requires the number of chunks 6 to match the mesh dimension size 8
```

## Example
```python
mesh = ttnn.open_mesh_device(ttnn.MeshShape(1, 2))
ttnn.from_torch(torch.rand(64, 1001), device=mesh, mesh_mapper=ttnn.ShardTensorToMesh(mesh, -1))
```

## Fix
Pad the dim to a multiple of the number of chips, or split another dim.
"""

from __future__ import annotations

from collections.abc import Iterator

from irlint_checks.core.finding import Severity
from irlint_checks.core.rule import Fault, Setup, rule
from irlint_checks.core.toolchains import version
from irlint_checks.ttnn.explain import fault
from irlint_checks.ttnn.facts import Creation
from irlint_checks.ttnn.operators.creation import chunks


@rule("ttnn/uneven-shards", Creation)
def check(op: Creation, setup: Setup) -> Iterator[Fault]:
    for size, chips, dim, values, line in op.cuts:
        if size % (chunks(size, chips)[0] if line else chips):
            message = f"dim {dim} has size {size}, which does not divide among {chips} chips"
            old = setup.selection.choice.newest.version < version("0.59")
            severity = Severity.WARNING if old else None
            yield fault(op, message, at=op.where("mesh_mapper"), values=values, severity=severity)
