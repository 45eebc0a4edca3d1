"""A `T.const` name gets no value.

## What it finds
Each name must stand alone as an extent or a stride of some tensor. Its value then comes from that
argument, or from a keyword of the same name. `2 * N` in a shape does not bind `N`, and neither does
the shape of a `T.empty`, unless `N` is passed by keyword.

## What the toolchain says
```text
ValueError: Cannot find value for constexpr variable `N`
RuntimeError: Constexpr variable `N` is not used in any buffer shape or stride.
```

## Example
```python
N = T.const("N")
X: T.Tensor((2 * N,), T.float32)
```

## Fix
Declare a constant for the extent itself, and compute the others from it.
"""

from collections.abc import Iterator

from irlint_checks.core.rule import Fault, Setup, rule
from irlint_checks.tilelang.rule_kinds import fault
from irlint_checks.tilelang.tracing.misuses import UnboundConst


@rule("tilelang/unbound-const", UnboundConst)
def check(misuse: UnboundConst, setup: Setup) -> Iterator[Fault]:
    name = misuse.name
    message = f"`{name}` is not by itself an extent or a stride of any tensor"
    if misuse.tensor:
        message = (
            f"`{name}` gets no value: the call passes neither `{name}=` nor a tensor "
            f"`{misuse.tensor}`"
        )
    yield fault(misuse.site, message)
