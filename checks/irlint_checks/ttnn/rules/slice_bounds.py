"""A slice or index reaches past what each chip holds.

## What it finds
Unlike torch, ttnn does not clip a slice. It fails if the start is past the end of the dim, if the
end is past its last tile, or if `slice` gets another number of bounds than there are dims. An end
within the padding is a warning. Also `split` with sizes that do not add up to the dim.

## What the toolchain says
```text
RuntimeError: Ends 128 must be less than or equal to the shape of the tensor 32
RuntimeError: Slice start[2] (40) must be less than input tensor shape[2] (32)
```

## Example
```python
qkv = ttnn.from_torch(torch.rand(32, 384), mesh_mapper=ttnn.ShardTensorToMesh(mesh, 1), **tiled)
qkv[:, 256:384]
```

## Fix
Use per-chip offsets.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from irlint_checks.core.finding import Severity
from irlint_checks.core.rule import Fault, Setup, rule
from irlint_checks.evaluator.values import Value, as_int, as_ints
from irlint_checks.tensors.shapes import differ
from irlint_checks.ttnn.explain import fault, sized
from irlint_checks.ttnn.facts import Operation, Slicing
from irlint_checks.ttnn.operators.movement import slice_range
from irlint_checks.ttnn.values.constants import ROW_MAJOR, padded
from irlint_checks.ttnn.values.shapes import shape_of
from irlint_checks.ttnn.values.tensor import DEVICE


@rule("ttnn/slice-bounds", Operation)
def check(op: Operation, setup: Setup) -> Iterator[Fault]:
    if isinstance(op, Slicing) and op.bounds:
        yield from _slice(op, op.bounds)
    elif op.name == "slice":
        starts, ends = (
            shape_of(op.call.get(*each)) for each in ((1, "slice_start"), (2, "slice_end"))
        )
        if starts and ends and len(starts) != len(ends):
            yield fault(op, f"`slice` has {len(starts)} starts, but {len(ends)} ends")
    elif op.name == "split" and op.axes:
        tensor, (dim, _, rank, sizes) = op.tensor(), op.axes[0]
        parts, axis = as_ints(shape_of(op.get("split_size"))), as_int(dim) or 0
        if parts and -rank <= axis < rank and differ(sum(parts), sizes[axis]):
            message = (
                f"the parts add up to {sum(parts)}, which is not dim {axis} of {sized(tensor)}"
            )
            yield fault(
                op,
                message,
                tensors=[tensor],
                severity=None if setup.since("0.81.1") else Severity.WARNING,
            )


def _slice(op: Slicing, bounds: Sequence[tuple[Value, Value]]) -> Iterator[Fault]:
    tensor = op.tensor()
    sizes = tensor.sizes
    if not sizes or tensor.place.name != DEVICE:
        return
    if len(bounds) != len(sizes):
        yield fault(
            op, f"`slice` has bounds for {len(bounds)} dims, but the tensor is {sized(tensor)}"
        )
        return
    ranges = [slice_range(*each, size) for each, size in zip(bounds, sizes, strict=True)]
    for dim, (size, (first, last)) in enumerate(zip(sizes, ranges, strict=True)):
        if size and last is not None and last > size:
            room = (
                padded(size) if dim >= len(sizes) - 2 and tensor.layout.name != ROW_MAJOR else size
            )
            # ttnn skips a slice that it takes for empty, or for the whole tensor.
            cuts = all(
                start is not None and end is not None and start < end for start, end in ranges
            )
            severity = None if cuts and (last > room or (first or 0) >= room) else Severity.WARNING
            message = f"the slice ends at {last} in dim {dim}, but the tensor is {sized(tensor)}"
            yield fault(op, message, tensors=[tensor], values=bounds[dim], severity=severity)
            return
