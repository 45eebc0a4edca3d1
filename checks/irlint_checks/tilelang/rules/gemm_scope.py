"""An operand of a `T.gemm` is in the wrong kind of memory.

## What it finds
A and B must be in shared memory or fragments, and C must be a fragment. Blackwell's tensor memory
has rules of its own and is not judged.

## What the toolchain says
```text
ValueError: Unsupported gemm combination, A: global, B: shared.dyn
AssertionError: local_buf acc must be a fragment, but got shared.dyn
```

## Example
```python
acc = T.alloc_shared((64, 64), "float32")
T.gemm(a, b, acc)
```

## Fix
Copy global operands to shared memory first, and accumulate in a fragment. The fix does the latter.
It is unsafe, since other threads can no longer read the elements.
"""

from collections.abc import Iterator
from functools import partial

from irlint_checks.core.rule import Fault, Setup
from irlint_checks.python.faults import fault
from irlint_checks.tilelang.fixes.edits import as_fragment
from irlint_checks.tilelang.ir.kernel import Kernel
from irlint_checks.tilelang.ir.program import Gemm
from irlint_checks.tilelang.rule_kinds import has_threads, kernel_rule

_PLACES = {"global": "global memory", "local": "a local buffer", "shared": "shared memory"}


@kernel_rule("tilelang/gemm-scope")
def check(kernel: Kernel, setup: Setup) -> Iterator[Fault]:
    for gemm in kernel.all(Gemm):
        for name, region in zip("ABC", (gemm.a, gemm.b, gemm.c), strict=True):
            buffer = region.buffer
            place = _PLACES.get("shared" if buffer.is_shared else buffer.scope or "")
            if not place or (buffer.is_shared and name != "C") or not has_threads(kernel, setup):
                continue
            wanted = "a fragment" if name == "C" else "in shared memory or a fragment"
            yield fault(
                region.site,
                f"{buffer.label} is in {place}, but {name} must be {wanted}",
                maybe=gemm.maybe,
                related=[buffer.site.related("it is declared here")],
                fixes=partial(as_fragment, buffer) if name == "C" else None,
            )
