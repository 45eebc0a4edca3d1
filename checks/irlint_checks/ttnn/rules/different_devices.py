"""The operands of an operation are on different devices.

## What it finds
A binary operation, `matmul`, `linear` or `concat` of tensors on two meshes or submeshes that were
opened apart.

## What the toolchain says
```text
RuntimeError: Operands to matmul need to be on the same device!
```

## Example
```python
top, bottom = mesh.create_submeshes(ttnn.MeshShape(1, 4))
ttnn.add(ttnn.ones([32, 32], device=top), ttnn.ones([32, 32], device=bottom))
```

## Fix
Move one through the host: `ttnn.to_device(ttnn.from_device(b), top)`.
"""

from __future__ import annotations

import itertools
from collections.abc import Iterator

from irlint_checks.core.rule import Fault, Setup, rule
from irlint_checks.ttnn.explain import decided, fault, named
from irlint_checks.ttnn.facts import Concat, Elementwise, Matmul, Operation
from irlint_checks.ttnn.values.devices import Origin


@rule("ttnn/different-devices", Operation)
def check(op: Operation, setup: Setup) -> Iterator[Fault]:
    if not isinstance(op, (Elementwise, Matmul, Concat)):
        return
    # Two parameters may well stand for the same device.
    placed = [
        (operand, device)
        for operand in op.operands
        if (device := operand.tensor.device) and device.origin is Origin.OPENED
    ]
    for (first, one), (second, other) in itertools.pairwise(placed):
        if one is not other:
            yield fault(
                op,
                f"{named(second)} is on another device than the other operand of {op.title}",
                at=second.site,
                related=[
                    *decided(second.tensor.place, "it is put on its device here"),
                    *decided(first.tensor.place, "the other is put on its device here"),
                ],
            )
            return
