"""`view` is asked for a shape that needs the data to move.

## What it finds
The last dim changes. Or the tensor is tiled, and its second-last dim changes while the old or the
new size is not a multiple of 32.

## What the toolchain says
```text
RuntimeError: The last dimension can not change in view
RuntimeError: Invalid second last dims for TILED reshape, from 64 to 16, use reshape instead
```

## Example
```python
ttnn.view(ttnn.zeros([1, 64, 128], device=device), [1, 64, 4, 32])
```

## Fix
Use `reshape`, which copies where it must. The fix is safe.
"""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial

from irlint_checks.core.rule import Fault, Setup, rule
from irlint_checks.tensors.shapes import shown, sizes_of
from irlint_checks.ttnn.edits import view_as_reshape
from irlint_checks.ttnn.explain import fault, sized
from irlint_checks.ttnn.facts import Reshape
from irlint_checks.ttnn.operators.reshaping import new_shape, view_obstacle


@rule("ttnn/view-needs-copy", Reshape)
def check(op: Reshape, setup: Setup) -> Iterator[Fault]:
    if op.name != "view":
        return
    tensor, new = op.tensor(), sizes_of(new_shape(op))
    if tensor.sizes and new and (dim := view_obstacle(tensor.sizes, new, tensor.layout.name)):
        what = "the last dim" if dim == -1 else "rows that are not whole tiles"
        message = f"`view` cannot change {what}, as from {sized(tensor)} to {shown(new)}"
        yield fault(op, message, tensors=[tensor], fixes=partial(view_as_reshape, op))
