"""`out_idx` names a parameter that the kernel does not have.

## What it finds
For a kernel with n parameters, each index must be from -n to n - 1.

## What the toolchain says
```text
ValueError: result_idx should be an integer between -2 and 1
```

## Example
```python
@tilelang.jit(out_idx=[2])
def increment():
    @T.prim_func
    def kernel(X: T.Tensor((256,), "float32"), Y: T.Tensor((256,), "float32")): ...
```

## Fix
Count from 0. The fix names the last parameter, which is unsafe.
"""

from collections.abc import Iterator
from functools import partial

from irlint_checks.core.finding import Fix
from irlint_checks.core.rule import Fault, Setup, rule
from irlint_checks.core.wording import counted
from irlint_checks.evaluator.provenance import rewrites
from irlint_checks.evaluator.values import Value, as_int
from irlint_checks.tilelang.checking import fault
from irlint_checks.tilelang.facts import Outputs


@rule("tilelang/out-idx", Outputs)
def check(outputs: Outputs, setup: Setup) -> Iterator[Fault]:
    count = outputs.parameters
    for value in outputs.indices:
        index = as_int(value)
        if index is not None and not -count <= index < count:
            yield fault(
                outputs.site,
                f"`out_idx` has {index}, but the kernel has {counted(count, 'parameter')}",
                (value,),
                related=[(outputs.function, "the kernel")],
                fixes=partial(_last, outputs, value),
            )
            return


def _last(outputs: Outputs, value: Value) -> Iterator[Fix]:
    last = outputs.parameters - 1
    if not {last, -1} & set(map(as_int, outputs.indices)):
        for _, edit in rewrites(value, last):
            yield Fix(f"Use {last}, the last parameter", False, (edit,))
