"""A collective has no usable line of chips to run on.

## What it finds
- `cluster_axis` is not an axis of the mesh.
- The axis, or the whole mesh, has one chip. `mesh_partition` accepts that.
- `all_reduce` or `reduce_scatter` is given a tensor with a single shard, as when a dim of size 1
  was split. This was measured on ttnn 0.81 only.
- `all_gather` has no `cluster_axis` on a mesh with two extents above 1, under a 1-D fabric. This
  fails from ttnn 0.76.

## What the toolchain says
```text
RuntimeError: all_gather collective will only work for num_devices > 1, got 1
RuntimeError: Invalid cluster axis 2. Must be 0 or 1
RuntimeError: 1D fabric on a 2D mesh_device requires cluster_axis to be set
```

## Example
```python
ttnn.set_fabric_config(ttnn.FabricConfig.FABRIC_1D)
mesh = ttnn.open_mesh_device(ttnn.MeshShape(1, 8))
ttnn.all_gather(ttnn.ones([32, 32], device=mesh), dim=1, cluster_axis=0)
```

## Fix
Name an axis that has several chips. The fixes are unsafe, since the axis decides the result.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import partial

from irlint_checks.core.finding import Fix
from irlint_checks.core.rule import Fault, Setup, rule
from irlint_checks.core.wording import by
from irlint_checks.evaluator.values import as_int, as_ints
from irlint_checks.evaluator.values.provenance import is_guessed, rewrites
from irlint_checks.ttnn.edits import with_keyword
from irlint_checks.ttnn.explain import fault
from irlint_checks.ttnn.facts import Collective
from irlint_checks.ttnn.values.constants import member_name


@rule("ttnn/cluster-axis", Collective)
def check(op: Collective, setup: Setup) -> Iterator[Fault]:
    mesh, given, device = as_ints(op.mesh), op.get("cluster_axis"), op.tensor().device
    axis = as_int(given)
    if axis is not None and not 0 <= axis < max(len(mesh or ()), 2 if mesh else 3):
        message = f"`cluster_axis` is {axis}, but a mesh has axes 0 and 1"
    elif mesh and as_int(op.chips) == 1 and op.name != "mesh_partition":
        where = "the mesh" if axis is None else f"axis {axis} of the {by(mesh)} mesh"
        message = f"{op.title} needs several chips, but {where} has one"
    elif "reduce" in op.name and op.tensor().spread.shards == 1 and (as_int(op.chips) or 0) > 1:
        if setup.before("0.81.0"):
            return
        message = f"{op.title} needs several chips, but the tensor has a shard on only one"
    elif mesh and not given and _needs_axis(op, mesh) and setup.since("0.76.0"):
        message = f"`all_gather` on a {by(mesh)} mesh with a 1-D fabric needs a `cluster_axis`"
    else:
        return
    related = [device.related] if device else []
    at, fixes = op.where("cluster_axis"), partial(_fixes, op)
    found = fault(op, message, at=at, values=[given], related=related, fixes=fixes)
    found.guessed |= is_guessed(*(op.mesh or ()))
    yield found


def _needs_axis(op: Collective, mesh: Sequence[int]) -> bool:
    fabric = member_name(op.fabric, "FabricConfig") or ""
    return op.name == "all_gather" and len(mesh) == 2 and min(mesh) > 1 and "_1D" in fabric


def _fixes(op: Collective) -> Iterator[Fix]:
    given = op.get("cluster_axis")
    for axis, chips in reversed(list(enumerate(as_ints(op.mesh) or ()))):
        edits = (
            [edit for _, edit in rewrites(given, axis)]
            if given
            else [with_keyword(op.call, "cluster_axis", str(axis))]
        )
        if chips > 1 and edits and edits[0]:
            yield Fix(f"Use `cluster_axis={axis}`", False, (edits[0],))
