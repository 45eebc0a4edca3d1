"""An assignment in a kernel does not follow the `if` or loop around it.

## What it finds
The body of a device `if` or loop runs once, while the kernel is traced. So a constant that is
assigned under a condition holds afterwards whatever the condition was, which is an error. And
`offset += 32` on a plain name does not carry over from one pass of a loop to the next, which is a
warning. `range` makes a device loop too.

## What the toolchain says
Nothing: it compiles, and computes something else.

## Example
```python
value = X[i]
if value > 1.0:
    value = 1.0
Y[i] = value  # always 1.0
```

## Fix
Declare the name with `T.alloc_var`, as the fix does, or use `T.if_then_else`. It changes the
result.
"""

from collections.abc import Iterator
from functools import partial

from irlint_checks.core.finding import Severity
from irlint_checks.core.rule import Fault, Setup, rule
from irlint_checks.python.faults import fault
from irlint_checks.tilelang.fixes.device_variables import declarations
from irlint_checks.tilelang.tracing.misuses import LostAssignment


@rule("tilelang/lost-assignment", LostAssignment)
def check(misuse: LostAssignment, setup: Setup) -> Iterator[Fault]:
    name, binding = misuse.name, misuse.binding
    fixes = partial(declarations, name, binding, misuse.prefix)
    if not misuse.in_loop:
        message = f"`{name}` takes this value whether the condition holds or not"
        yield fault(misuse.site, message, fixes=fixes)
    else:
        message = f"`{name}` starts from its old value on every pass of the loop"
        yield fault(misuse.site, message, severity=Severity.WARNING, fixes=fixes)
