"""A mapper, composer, submesh or new shape does not fit the mesh.

## What it finds
- A mapper or composer whose `mesh_shape` has more chips than the mesh. Any other mismatch passes.
- A config with another number of placements or dims than its mesh has axes.
- `reshape` of a mesh to another number of chips.
- `create_submeshes` with a shape that does not divide the mesh, and `create_submesh` with one that
  exceeds it.

## What the toolchain says
```text
RuntimeError: The size of the supplied mesh shape MeshShape([8, 4]) does not match the device shape
RuntimeError: Shape MeshShape([2, 4]) is not divisible by submesh shape MeshShape([1, 3])
```

## Example
```python
mesh = ttnn.open_mesh_device(ttnn.MeshShape(2, 4))
ttnn.ShardTensor2dMesh(mesh, mesh_shape=(8, 4), dims=(2, 3))
```

## Fix
Take the shape from the mesh. The fix `tuple(mesh.shape)` is unsafe: it changes the size of each
shard.
"""

from __future__ import annotations

import math
from collections.abc import Iterator
from functools import partial

from irlint_checks.core.finding import Fix
from irlint_checks.core.rule import Fault, Setup, rule
from irlint_checks.core.wording import by, counted
from irlint_checks.evaluator.values import as_int, as_ints
from irlint_checks.evaluator.values.provenance import is_guessed
from irlint_checks.tensors.shapes import volume
from irlint_checks.ttnn.edits import is_plain
from irlint_checks.ttnn.explain import fault
from irlint_checks.ttnn.facts import MeshChange, MeshUse
from irlint_checks.ttnn.operators.devices import mesh_shape
from irlint_checks.ttnn.values.devices import mesh_text
from irlint_checks.ttnn.values.spread import Mapping


@rule("ttnn/mesh-shape", MeshUse)
def check(op: MeshUse, setup: Setup) -> Iterator[Fault]:
    if isinstance(op.result, Mapping):
        yield from _mapping(op, op.result)
    elif isinstance(op, MeshChange):
        yield from _change(op)


def _mapping(op: MeshUse, mapping: Mapping) -> Iterator[Fault]:
    grid, dims, mesh = mapping.grid, mapping.dims, mapping.device
    if not grid or dims is None or mesh is None:
        return
    wanted, chips = as_int(volume(grid)), as_int(mesh.chips)
    if wanted and chips and wanted > chips:
        message = f"a grid of {mesh_text(grid)} needs {wanted} chips, but the mesh has {chips}"
        at, fixes = op.where("mesh_shape"), partial(_own_shape, op)
        yield fault(op, message, at=at, values=grid, related=[mesh.related], fixes=fixes)
    elif len(grid) != len(dims):
        axes = counted(len(dims), "mesh axis", "mesh axes")
        message = f"the config describes {axes}, but the mesh has {len(grid)}"
        yield fault(op, message, related=[mesh.related])


def _change(op: MeshChange) -> Iterator[Fault]:
    given = mesh_shape(op.call.get(1, "new_shape", "submesh_shape"))
    old, new = as_ints(op.mesh), as_ints(given)
    if not old or not new or 0 in new:
        return
    pairs = list(zip(old, new, strict=False)) if len(old) == len(new) else []
    fails, verb = {
        "MeshDevice.reshape": (math.prod(old) != math.prod(new), "become"),
        "MeshDevice.create_submeshes": (any(a % b for a, b in pairs), "be divided into meshes of"),
        "MeshDevice.create_submesh": (any(a < b for a, b in pairs), "hold a mesh of"),
    }[op.name]
    if fails:
        found = fault(
            op,
            f"a {by(old)} mesh cannot {verb} {by(new)}",
            values=(*(given or ()), *(op.mesh or ())),
        )
        found.guessed |= is_guessed(*(op.mesh or ()))
        yield found


def _own_shape(op: MeshUse) -> Iterator[Fix]:
    mesh, at = op.devices[0][1], op.where("mesh_shape")
    if at is not op.site and is_plain(mesh):
        yield Fix("Use the mesh's own shape", False, (at.replaced_by(f"tuple({mesh.text}.shape)"),))
