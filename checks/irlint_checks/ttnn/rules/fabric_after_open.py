"""The fabric is changed while a device is open.

## What it finds
`set_fabric_config` with a new config other than `DISABLED`, between opening a device and closing
it. The mock cluster shows this from ttnn 0.75; on older releases it is a warning.

## What the toolchain says
```text
RuntimeError: SetFabricConfig(FABRIC_1D) is not allowed while devices are still open
```

## Example
```python
mesh = ttnn.open_mesh_device(ttnn.MeshShape(1, 8))
ttnn.set_fabric_config(ttnn.FabricConfig.FABRIC_1D)
```

## Fix
Set the fabric before opening the mesh.
"""

from __future__ import annotations

from collections.abc import Iterator

from irlint_checks.core.finding import Severity
from irlint_checks.core.rule import Fault, Setup, rule
from irlint_checks.ttnn.explain import fault
from irlint_checks.ttnn.facts import FabricChange


@rule("ttnn/fabric-after-open", FabricChange)
def check(op: FabricChange, setup: Setup) -> Iterator[Fault]:
    if op.still_open:
        severity = None if setup.since("0.75.0") else Severity.WARNING
        message = "the fabric cannot be set while a device is open"
        yield fault(op, message, related=[op.still_open.related], severity=severity)
