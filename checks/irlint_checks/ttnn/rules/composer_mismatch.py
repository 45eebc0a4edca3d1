"""A composer does not undo the mapper that split the tensor.

## What it finds
The composer joins the shards on another dim than the one on which they were split, or covers only
some of the chips that hold parts. ttnn accepts this and gives a wrong shape or misplaced blocks.
Stacking on another dim is also an idiom, so this is a warning, and only where nothing but
elementwise operations lies between mapper and composer.

It is an error if a composer for several chips gets a plain host tensor, or a 2-D composer gets
fewer shards than it has chips. It is also an error if the code that follows fails on the shape that
is read from a mesh: in an `assert a == b`, a torch `reshape` or `view`, arithmetic or a comparison
with another torch tensor, `torch.allclose` or `torch.testing.assert_close`.

## What the toolchain says
```text
RuntimeError: ND composition requires the number of tensors 4 to match the mesh shape
RuntimeError: Coordinate MeshCoordinate([0, 1]) is out of bounds for shape MeshShape([1, 1])
RuntimeError: The size of tensor a (16) must match the size of tensor b (8)
```

## Example
```python
mesh = ttnn.open_mesh_device(ttnn.MeshShape(1, 2))
x = ttnn.from_torch(torch.rand(32, 64), mesh_mapper=ttnn.ShardTensorToMesh(mesh, dim=1))
ttnn.to_torch(x, mesh_composer=ttnn.ConcatMeshToTensor(mesh, dim=0))
```

## Fix
Give the composer the mapper's dims. The fix is unsafe, since it changes the result. A composer
puts the copies of a replicated tensor end to end; `ttnn.get_device_tensors(x)[0]` reads one.
"""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial

from irlint_checks.core.finding import Fix, Related, Severity
from irlint_checks.core.rule import Fault, Setup, rule
from irlint_checks.evaluator.values import as_ints
from irlint_checks.evaluator.values.provenance import is_guessed, rewrites
from irlint_checks.tensors.shapes import shown, sizes_of
from irlint_checks.tensors.torch.tensor import Tensor as TorchTensor
from irlint_checks.ttnn.explain import fault
from irlint_checks.ttnn.facts import Misfit, Readback, Reading
from irlint_checks.ttnn.values.spread import COMPOSER, Mapping, Split
from irlint_checks.ttnn.values.tensor import HOST


@rule("ttnn/composer-mismatch", Reading, Severity.WARNING)
def check(fact: Reading, setup: Setup) -> Iterator[Fault]:
    if isinstance(fact, Readback):
        yield from _joined(fact)
    elif isinstance(fact, Misfit):
        yield _unexpected(fact)


def _unexpected(misfit: Misfit) -> Fault:
    op = misfit.source
    whole = shown(sizes_of(op.result.shape if isinstance(op.result, TorchTensor) else None))
    parts = f"{op.tensor().spread.shards or 'several'} shards of {shown(op.tensor().sizes)}"
    how = f"the composer joins {parts} into {whole}" if op.composer else f"one chip gives {whole}"
    found = fault(
        op,
        f"{misfit.problem}: {how}",
        at=misfit.site,
        tensors=[op.tensor()],
        related=[Related(op.site.location, "it is read back here")],
        severity=Severity.ERROR,
    )
    return replace(found, guessed=op.guessed or is_guessed(*misfit.values))


def _joined(op: Readback) -> Iterator[Fault]:
    tensor, composer = op.tensor(), op.composer
    if not isinstance(composer, Mapping) or composer.kind != COMPOSER or not tensor.rank:
        return
    grid, dims = as_ints(composer.grid), as_ints(composer.dims)
    if not grid or not dims or len(grid) != len(dims):
        return
    spread, at, chips = tensor.spread, op.where("mesh_composer"), math.prod(grid)
    plain = tensor.place.name == HOST and tensor.place.settable and not spread.untouched
    too_few = len(grid) > 1 and min(grid) > 1 and spread.splits and 1 < (spread.shards or 0) < chips
    if (plain and spread.shards == 1 and chips > 1) or too_few:
        message = f"the composer joins {chips} shards, but the tensor has {spread.shards}"
        yield fault(op, message, at=at, tensors=[tensor], severity=Severity.ERROR)
    elif spread.untouched and all(-tensor.rank <= dim < tensor.rank for dim in dims):
        for split in spread.splits or ():
            if problem := _problem(split, grid, [dim % tensor.rank for dim in dims], tensor.rank):
                message = f"the tensor is split as {split.text(tensor.rank)}, but {problem}"
                yield fault(
                    op, message, at=at, tensors=[tensor], fixes=partial(_fixes, op, composer)
                )
                return


def _problem(split: Split, grid: Sequence[int], dims: Sequence[int], rank: int) -> str | None:
    if split.dim is None or split.chips is None:
        return None
    if len(grid) == 1 and split.axis is not None:
        return None  # stacking all the chips' blocks is a way to look at each
    axes = [i for i, n in enumerate(grid) if n > 1] if split.axis is None else [split.axis]
    for axis in axes:
        if dims[axis] != split.dim + rank:
            return f"the composer joins those shards on dim {dims[axis]}"
    joined = math.prod(grid[axis] for axis in axes)
    return f"the composer joins only {joined} of them" if joined < split.chips else None


def _fixes(op: Readback, composer: Mapping) -> Iterator[Fix]:
    tensor, dims = op.tensor(), composer.dims or ()
    edits = []
    for split in tensor.spread.splits or ():
        if split.dim is None or (split.axis is None and len(dims) > 1):
            return
        options = rewrites(dims[split.axis or 0], split.dim + (tensor.rank or 0))
        edits += [edit for _, edit in options][:1]
    if edits and len(set(edits)) == len(edits):
        yield Fix("Join the shards as they were split", False, tuple(edits))
