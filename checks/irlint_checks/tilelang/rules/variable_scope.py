"""A name is used after the `if` or `for` that bound it.

## What it finds
In a kernel, a name that holds a device value is immutable and ends with its block. Assigning to it
inside an `if` or a loop makes a new name; it does not update the outer one. This includes a loop's
own variable, and `total += X[k]` on a `total` that started as a Python number. Before 0.1.7 the
outer value was read without complaint, which gives a wrong result.

## What the toolchain says
```text
RuntimeError: Immutable variable `value` is used outside its defining region!
InternalError: In PrimFunc main variables (k,) are used, but are not passed in as API arguments
```

## Example
```python
total = 0.0
for k in range(16):
    total += X[i, k]
Y[i] = total
```

## Fix
Declare the name with `T.alloc_var` before the block. The fix does that. It is unsafe, because the
dtype is inferred.
"""

from collections.abc import Iterator
from functools import partial

from irlint_checks.core.rule import Fault, Setup, rule
from irlint_checks.python.faults import fault
from irlint_checks.tilelang.fixes.device_variables import declarations
from irlint_checks.tilelang.ir.program import Branch, Loop
from irlint_checks.tilelang.tracing.misuses import ExpiredName


@rule("tilelang/variable-scope", ExpiredName)
def check(misuse: ExpiredName, setup: Setup) -> Iterator[Fault]:
    binding = misuse.binding
    block = {Branch: "an `if`", Loop: "a loop"}.get(type(binding.block), "a block")
    yield fault(
        misuse.site,
        f"`{misuse.name}` was bound inside {block}, and ended with it",
        related=[binding.site.related("it is bound here")],
        fixes=partial(declarations, misuse.name, binding, misuse.prefix),
    )
