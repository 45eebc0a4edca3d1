"""A tensor with several shards is read back with no composer.

## What it finds
`to_torch`, `to_numpy`, `to_list` or `item` on a tensor that has more than one shard. That covers a
replicated tensor, one uploaded to a mesh with no mapper, the result of `all_gather`, and a copy
that `from_device` made. On the `mesh_device` fixture with no shape, which may be one chip, it is a
warning.

## What the toolchain says
```text
RuntimeError: Can't convert a tensor distributed on MeshShape([1, 2]) mesh to row-major
```

## Example
```python
mesh = ttnn.open_mesh_device(ttnn.MeshShape(1, 2))
x = ttnn.from_torch(torch.rand(2, 32), device=mesh, mesh_mapper=ttnn.ShardTensorToMesh(mesh, 0))
ttnn.to_torch(x)
```

## Fix
Join the shards along the dim on which they are split now, or read one chip's copy of a replicated
tensor. Both fixes are safe. Where irlint has lost track of the split, or the chips hold partial
sums, it offers to stack the shards on dim 0, which is unsafe.
"""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial

from irlint_checks.core.finding import Fix
from irlint_checks.core.rule import Fault, Setup, rule
from irlint_checks.core.wording import listing
from irlint_checks.evaluator.values import as_ints
from irlint_checks.ttnn.edits import is_always_alike, is_plain, spelling, with_keyword
from irlint_checks.ttnn.facts import Readback
from irlint_checks.ttnn.values.devices import Origin
from irlint_checks.ttnn.values.tensor import DEVICE, Tensor


@rule("ttnn/missing-composer", Readback)
def check(op: Readback, setup: Setup) -> Iterator[Fault]:
    tensor = op.tensor()
    shards, mesh = tensor.spread.shards, tensor.device
    whole_machine = mesh and mesh.meant_as_mesh and mesh.origin is Origin.FIXTURE
    if op.composer or not ((shards or 0) > 1 or (shards is None and whole_machine)):
        return
    chips = f"{shards} chips" if shards else "every chip of the machine"
    state = "replicated on" if tensor.spread.splits == () else "spread over"
    if shards or tensor.spread.splits is not None:
        yield Fault(
            op.site.location,
            f"{op.title} needs one shard or a composer, but the tensor is {state} {chips}",
            related=[*tensor.spread.related(tensor.rank), *([mesh.related] if mesh else ())],
            guessed=op.guessed or not shards,
            fixes=partial(_fixes, op),
        )


def _fixes(op: Readback) -> Iterator[Fix]:
    tensor, operand = op.tensor(), op.operands[0].site
    splits = tensor.spread.splits
    if operand is op.site:
        return
    if splits == ():
        name, imports = spelling(op.site, "get_device_tensors")
        edit = operand.replaced_by(f"{name}({operand.text})[0]")
        yield Fix("Read the first chip's copy", is_always_alike(operand), (*imports, edit))
        return
    on_device = tensor.place.name == DEVICE and is_plain(operand)
    mesh = op.mesh_name or (f"{operand.text}.device()" if on_device else None)
    if mesh and op.name.endswith(("to_torch", "to_numpy")):
        title, safe, kind, arguments = _composer(tensor)
        name, imports = spelling(op.site, kind)
        if added := with_keyword(op.call, "mesh_composer", f"{name}({mesh}, {arguments})"):
            yield Fix(title, safe and is_always_alike(operand), (*imports, added))


def _composer(tensor: Tensor) -> tuple[str, bool, str, str]:
    """The fix's title, whether it is safe, and the composer's name and arguments."""
    rank, splits = tensor.rank, tensor.spread.splits or ()
    dims = {split.axis: split.dim + (rank or 0) for split in splits if split.dim is not None}
    if not dims or len(dims) < len(splits) or (rank or 0) < 1 + (None not in dims):
        return "Stack the shards on dim 0", False, "ConcatMeshToTensor", "dim=0"
    plural = "s" * (len(dims) > 1)
    title = f"Join the shards on dim{plural} {listing(sorted(dims.values()))}"
    if None in dims:
        return title, True, "ConcatMeshToTensor", f"dim={dims[None]}"
    # Along an axis of replicas, one chip is read, and any other dim will do.
    chips = {split.axis: split.chips for split in splits}
    spare = next(dim for dim in range(3) if dim not in dims.values())
    grid = chips.get(0, 1), chips.get(1, 1)
    arguments = f"mesh_shape={grid}, dims={dims.get(0, spare), dims.get(1, spare)}"
    # A column is the right chips only if the mapper's grid is the mesh's own.
    rows = as_ints(tensor.device.shape) if tensor.device else None
    safe = 1 in dims or (rows or ())[:1] == grid[:1]
    return title, safe, "ConcatMesh2dToTensor", arguments
