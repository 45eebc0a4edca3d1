"""An operand has a rank or a padding that the operation does not take.

## What it finds

- A rank from 1 to 5 that every sample of the operation fails with on the mock cluster, such as
  anything but 4 for a cache or a rotary embedding. A pool also takes one image with no batch.
- `copy` or `assign` between tensors of different shapes.
- `upsample` of a tiled tensor whose last two sizes are not multiples of 32.

## What the toolchain says

```text
RuntimeError: Input tensor shape Shape([1, 1, 32, 128]) does not match output tensor shape
RuntimeError: Tiled input must be tile-aligned (no padding difference)
```

## Example

```python
ttnn.upsample(ttnn.ones([1, 8, 8, 32], layout=ttnn.TILE_LAYOUT, device=device), 2)
```

## Fix

Reshape the operand, as `unsqueeze_to_4D` does. For `upsample`, convert it to the row-major layout.
"""

from __future__ import annotations

from collections.abc import Iterator

from irlint_checks.core.rule import Fault, Setup, rule
from irlint_checks.evaluator.values import as_int
from irlint_checks.tensors.shapes import Sizes, differ
from irlint_checks.ttnn.explain import fault, named, sized
from irlint_checks.ttnn.facts import Operand, Operation, Window
from irlint_checks.ttnn.operators.layers import stated_input
from irlint_checks.ttnn.support import Condition, first_failure, refused_ranks, refusing
from irlint_checks.ttnn.values.constants import TILE, TILE_SIZE, padded

_SHAPED = ("upsample", "copy", "assign")


@rule("ttnn/operand-form", Operation)
def check(op: Operation, setup: Setup) -> Iterator[Fault]:
    for operand in op.operands:
        if not (op.name in _SHAPED or refused_ranks(op.name, operand.parameter)):
            continue
        if operand.tensor.sizes and (failure := first_failure(_conditions(op, operand), setup)):
            yield fault(
                op, failure[0], at=operand.site, tensors=[operand.tensor], severity=failure[1]
            )
            return


def _conditions(op: Operation, operand: Operand) -> Iterator[Condition]:
    tensor, sizes = operand.tensor, operand.tensor.sizes or ()
    given = f"{named(operand)} is {sized(tensor)}"
    failing = refused_ranks(op.name, operand.parameter).get(len(sizes))
    if failing and not _is_one_image(op, sizes):
        text = (
            f"{op.title} does not take rank {len(sizes)}, and {named(operand)} is {sized(tensor)}"
        )
        yield True, text, failing
    if op.name == "upsample" and tensor.layout.name == TILE:
        yield (
            any((size or 0) % TILE_SIZE for size in sizes[-2:]),
            f"`upsample` takes only whole tiles, and {given}",
            refusing("upsampling padded tiles"),
        )
    if op.name in ("copy", "assign") and len(op.operands) == 2 and operand is op.operands[0]:
        other = op.operands[1].tensor
        text = f"{op.title} needs equal shapes, not {sized(tensor)} and {sized(other)}"
        pairs = list(zip(sizes[::-1], (other.sizes or ())[::-1], strict=False))
        yield any(a and b and padded(a) != padded(b) for a, b in pairs), text
        unlike = differ(tensor.rank, other.rank) or any(differ(*pair) for pair in pairs)
        yield unlike, text, refusing("copying padded tiles")


def _is_one_image(op: Operation, sizes: Sizes) -> bool:
    if not isinstance(op, Window) or len(sizes) not in (2, 3):
        return False
    return not any(map(differ, sizes, map(as_int, stated_input(op)[1:3])))
