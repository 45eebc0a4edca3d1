"""`out_idx` does not name parameters of the kernel.

## What it finds
For a kernel with n parameters, each index must be from -n to n - 1. Several go in a list,
not a tuple. An eager kernel takes no `out_idx`: it returns what it makes with `T.empty`.

## What the toolchain says
```text
ValueError: result_idx should be an integer between -2 and 1
ValueError: result_idx should be a list of integers
ValueError: out_idx is only supported in lazy mode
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
from irlint_checks.evaluator.values import Value, as_int
from irlint_checks.evaluator.values.containers import List, Tuple
from irlint_checks.evaluator.values.provenance import rewrites
from irlint_checks.python.faults import fault
from irlint_checks.tilelang.ir.kernel import Outputs


@rule("tilelang/out-idx", Outputs)
def check(outputs: Outputs, setup: Setup) -> Iterator[Fault]:
    count = outputs.parameters
    if count is None:
        given = isinstance(outputs.given, (List, Tuple)) or as_int(outputs.given) is not None
        if given and setup.since("0.1.8"):
            yield fault(outputs.site, "an eager kernel takes no `out_idx`")
        return
    if isinstance(outputs.given, Tuple):
        yield fault(outputs.site, "`out_idx` must be an integer or a list, not a tuple")
        return
    for value in outputs.indices:
        index = as_int(value)
        if index is not None and not -count <= index < count:
            yield fault(
                outputs.site,
                f"`out_idx` has {index}, but the kernel has {counted(count, 'parameter')}",
                (value,),
                related=[outputs.function.related("the kernel")],
                fixes=partial(_last, outputs, value, count - 1),
            )
            return


def _last(outputs: Outputs, value: Value, last: int) -> Iterator[Fix]:
    if not {last, -1} & set(map(as_int, outputs.indices)):
        for _, edit in rewrites(value, last):
            yield Fix(f"Use {last}, the last parameter", False, (edit,))
