"""`T.view` or `T.reshape` changes the size of a buffer.

## What it finds
The new shape and dtype must hold as many bits as the old. `-1` does not stand for "the rest".

## What the toolchain says
```text
ValueError: T.view shape and dtype must preserve the logical bit count
AssertionError: T.reshape/view shape check failed
```

## Example
```python
flat = T.alloc_shared((256,), "float32")
folded = T.reshape(flat, (4, 32))
```

## Fix
Give a shape with the same number of elements.
"""

import math
from collections.abc import Iterator

from irlint_checks.core.rule import Fault, Setup
from irlint_checks.core.wording import by
from irlint_checks.python.faults import fault
from irlint_checks.tilelang.ir.kernel import Kernel
from irlint_checks.tilelang.ir.program import View
from irlint_checks.tilelang.rule_kinds import size_rule


@size_rule("tilelang/view-size")
def check(kernel: Kernel, setup: Setup) -> Iterator[Fault]:
    for view in kernel.all(View):
        old, new = view.source, view.result
        if old.extents is None or new.extents is None:
            continue
        same = old.written_dtype is new.written_dtype
        widths = [1 if same else b.dtype and b.dtype.bits * b.dtype.lanes for b in (old, new)]
        if not (widths[0] and widths[1]):
            continue
        before, after = math.prod(old.extents) * widths[0], math.prod(new.extents) * widths[1]
        if before != after:
            unit = "elements" if same else "bits"
            message = f"{by(new.extents)} holds {after} {unit}, but {old.label} has {before}"
            yield fault(
                view.site, message, (*(old.shape or ()), *(new.shape or ())), maybe=view.maybe
            )
