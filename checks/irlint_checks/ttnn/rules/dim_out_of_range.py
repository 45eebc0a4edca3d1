"""An argument names a dim that the tensor does not have.

## What it finds
A dim outside `[-rank, rank)` in a mapper, a composer, a collective, a reduction, `softmax`,
`concat`, `transpose`, `permute`, `squeeze`, `split` and the like. Also a `permute` order whose
length is not the rank, and `unsqueeze_to_4D` of a higher rank. An order that has a dim twice is a
warning, since ttnn lets some pass.

## What the toolchain says
```text
RuntimeError: Invalid dimension index; got dims: {3}, tensor dimension: 2
RuntimeError: ShapeBase[] index out of range. 3 not in [-4, 2)
```

## Example
```python
ttnn.from_torch(torch.rand(512, 128), device=mesh, mesh_mapper=ttnn.ShardTensorToMesh(mesh, 3))
```

## Fix
Count the dim from the end, or give the tensor the rank that the code expects. Where dim 2 or 3 is
used on a lower rank, irlint offers -2 or -1, which is unsafe.
"""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial

from irlint_checks.core.finding import Fix, Severity
from irlint_checks.core.rule import Fault, Setup, rule
from irlint_checks.core.wording import counted
from irlint_checks.evaluator.values import Value, as_int, as_ints
from irlint_checks.evaluator.values.provenance import rewrites
from irlint_checks.tensors.shapes import shown
from irlint_checks.ttnn.explain import fault
from irlint_checks.ttnn.facts import Operation
from irlint_checks.ttnn.values.shapes import shape_of

_LENIENT = ("mesh_partition", "repeat_interleave", "split", "chunk", "topk", "cumsum")


@rule("ttnn/dim-out-of-range", Operation)
def check(op: Operation, setup: Setup) -> Iterator[Fault]:
    for value, site, choices, sizes in op.axes:
        dim = as_int(value)
        if dim is not None and not -choices <= dim < choices:
            yield fault(
                op,
                f"{op.title} is given dim {dim}, but the tensor is {shown(sizes)}",
                at=site,
                values=[value],
                # Some operations count in a shape that is padded to a higher rank.
                severity=Severity.WARNING if dim < 0 and op.name in _LENIENT else None,
                fixes=partial(_from_the_end, value, dim),
            )
            return
    if op.name in ("permute", "unsqueeze_to_4D") and (rank := op.tensor().rank):
        order = shape_of(op.get("dims"))
        if order and len(order) != rank:
            message = f"`permute` orders {counted(len(order), 'dim')}, but the tensor has {rank}"
            yield fault(op, message, at=op.where("dims"))
        elif (dims := as_ints(order)) and len({dim % rank for dim in dims}) < rank:
            message = f"`permute` is given a dim twice in {list(dims)}"
            yield fault(op, message, at=op.where("dims"), severity=Severity.WARNING)
        elif op.name != "permute" and rank > 4:
            yield fault(op, f"{op.title} is given a tensor of rank {rank}")


def _from_the_end(value: Value, dim: int) -> Iterator[Fix]:
    for _, edit in rewrites(value, dim - 4) if dim in (2, 3) else ():
        yield Fix(f"Use dim {dim - 4}", False, (edit,))
