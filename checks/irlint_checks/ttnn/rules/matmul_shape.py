"""The operands of `matmul`, `linear` or `minimal_matmul` do not fit each other.

## What it finds
On the shapes that each chip holds, after `transpose_a` and `transpose_b`:

- The inner sizes differ. Equal padding does not help. `linear` wants its weight as (in, out).
- The batch dims differ, and those of the second operand are not all 1. From ttnn 0.74 those of the
  first may be all 1 instead, at equal rank.
- The bias's width or height is neither the result's nor 1.

## What the toolchain says
```text
RuntimeError: The width of the first tensor must be equal to the height of the second tensor.
RuntimeError: bmm (non-bcast matmul) expects input tensors of shapes BCMK*BCKN=BCMN
```

## Example
```python
x = ttnn.from_torch(torch.rand(32, 256), mesh_mapper=ttnn.ShardTensorToMesh(mesh, 1), **tiled)
w = ttnn.from_torch(torch.rand(256, 64), **tiled)
ttnn.matmul(x, w)
```

## Fix
Split the weight along the dim that meets the activation's, or gather the activation first. Where
the second operand fits once transposed, `transpose_b=True` is offered, which is unsafe.
"""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial

from irlint_checks.core.finding import Fix
from irlint_checks.core.rule import Fault, Setup, rule
from irlint_checks.tensors.shapes import Sizes, differ, shown, sizes_of
from irlint_checks.ttnn.edits import with_keyword
from irlint_checks.ttnn.explain import fault, per_chip
from irlint_checks.ttnn.facts import Matmul
from irlint_checks.ttnn.operators.products import factors
from irlint_checks.ttnn.support import Condition, first_failure, refusing
from irlint_checks.ttnn.values.constants import padded


@rule("ttnn/matmul-shape", Matmul)
def check(op: Matmul, setup: Setup) -> Iterator[Fault]:
    left, right = factors(op)
    ours, theirs = sizes_of(left), sizes_of(right)
    if not (left and right and ours and theirs) or 0 in (*ours, *theirs):
        return  # an empty operand gives an empty result, unchecked
    tensors = [operand.tensor for operand in op.operands]
    product = f"{shown(ours)} by {shown(theirs)}{per_chip(*tensors)}"
    inner = -2 if len(theirs) > 1 else -1
    if differ(ours[-1], theirs[inner]):
        message = f"{op.title} of {product} has inner sizes {ours[-1]} and {theirs[inner]}"
        values = (left[-1], right[inner])
        yield fault(op, message, tensors=tensors, values=values, fixes=partial(_transposed, op))
    elif _batches_clash(ours[:-2], theirs[:-2], setup) and not op.get("program_config"):
        yield fault(op, f"{op.title} cannot broadcast the batch dims of {product}", tensors=tensors)
    elif len(theirs) > 1 and (failure := first_failure(_bias(op, ours, theirs), setup)):
        yield fault(op, failure[0], at=op.where("bias"), tensors=tensors, severity=failure[1])


def _bias(op: Matmul, ours: Sizes, theirs: Sizes) -> Iterator[Condition]:
    bias, split = op.tensor("bias").sizes, per_chip(*(each.tensor for each in op.operands))
    if not bias:
        return
    text = f"the bias is {bias[-1]} wide{split}, but the result is {theirs[-1]}"
    if 1 not in (bias[-1], theirs[-1]) and differ(bias[-1], theirs[-1]):
        yield padded(bias[-1] or 0) != padded(theirs[-1] or 0), text
        yield True, text, refusing("a bias that is narrower within a tile")
    # A program configuration adds the bias itself, and takes a tile of rows for one row.
    if min(len(bias), len(ours)) > 1 and not op.get("program_config"):
        yield (
            1 not in (bias[-2], ours[-2]) and differ(bias[-2], ours[-2]),
            f"the bias has {bias[-2]} rows, but needs 1, or the result's {ours[-2]}",
            refusing("a bias of other rows"),
        )


def _batches_clash(ours: Sizes, theirs: Sizes, setup: Setup) -> bool:
    if None in ours or None in theirs or set(theirs) <= {1} or ours == theirs:
        return False
    return len(ours) != len(theirs) or set(ours) != {1} or setup.before("0.74.0")


def _transposed(op: Matmul) -> Iterator[Fix]:
    if not op.get("transpose_b") and (edit := with_keyword(op.call, "transpose_b", "True")):
        yield Fix("Transpose the second operand", False, (edit,))
