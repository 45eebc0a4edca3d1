"""A collective runs on a mesh that was opened with no fabric.

## What it finds
`all_gather`, `reduce_scatter` or `all_reduce` on a mesh that was opened in sight, with no
`set_fabric_config` before, or that comes from the fixture with no `fabric_config` in its
`device_params`. It fails where all chips are on PCIe. An N300 or T3000 starts a fabric by itself,
so this is a warning.

## What the toolchain says
```text
RuntimeError: Trying to get un-initialized fabric context
```

## Example
```python
mesh = ttnn.open_mesh_device(ttnn.MeshShape(1, 8))
ttnn.all_reduce(ttnn.ones([32, 256], layout=ttnn.TILE_LAYOUT, device=mesh))
```

## Fix
Call `ttnn.set_fabric_config(ttnn.FabricConfig.FABRIC_1D)` before opening the mesh. The fix is
unsafe: a fabric takes cores from the program.
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from functools import partial

from irlint_checks.core.finding import Fix, Severity
from irlint_checks.core.rule import Fault, Setup, rule
from irlint_checks.evaluator.values import as_int
from irlint_checks.ttnn.edits import spelling
from irlint_checks.ttnn.explain import fault
from irlint_checks.ttnn.facts import Collective
from irlint_checks.ttnn.values.devices import Device, Origin
from irlint_grammars.edits import TextEdit
from irlint_grammars.source import Span


@rule("ttnn/missing-fabric", Collective, Severity.WARNING)
def check(op: Collective, setup: Setup) -> Iterator[Fault]:
    mesh = op.tensor().device
    sends = op.name != "mesh_partition" and as_int(op.chips) != 1
    if mesh and sends and op.fabric.is_none() and setup.since("0.64.5"):
        message = f"{op.title} needs a fabric, but none is set before the mesh is opened"
        yield fault(op, message, related=[mesh.related], fixes=partial(_fixes, mesh))


def _fixes(mesh: Device) -> Iterator[Fix]:
    site, source = mesh.site, mesh.site.module.source
    line, column = site.span.start
    start = re.fullmatch(r"(\s*)[\w.]+ = ", source.lines[line - 1][:column])
    if start and mesh.origin is Origin.OPENED:
        name, imports = spelling(site, "set_fabric_config")
        text = f"{start[1]}{name}({spelling(site, 'FabricConfig.FABRIC_1D')[0]})\n"
        edit = TextEdit(source.path, Span(line, 0, line, 0), text)
        yield Fix("Set a 1-D fabric first", False, (*imports, edit))
