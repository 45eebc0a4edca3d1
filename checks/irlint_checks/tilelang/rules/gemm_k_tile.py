"""The K of a `T.gemm` is not a whole number of tensor-core steps.

## What it finds
On sm_80 and later, K must be a multiple of 256 bits of A: 16 for `float16` and `bfloat16`, 32 for
8-bit types, 8 for `float32`. Before 0.1.12 a K that holds one step and a remainder still lowers,
and before 0.1.16 half a step of `float16` or `float32` may compile. Those are warnings.

## What the toolchain says
```text
ValueError: MMA tile K=24 must be divisible by 16 for the current CUDA MMA emitter
```

## Example
```python
a = T.alloc_shared((64, 24), "float16")
T.gemm(a, b, acc)
```

## Fix
Use a multiple of the step, and fill what is past the data with zeros. The fixes are unsafe.
"""

from collections.abc import Iterator

from irlint_checks.core.finding import Severity
from irlint_checks.core.rule import Fault, Setup
from irlint_checks.evaluator.values import as_int
from irlint_checks.python.faults import fault
from irlint_checks.tensors.dtypes import DType
from irlint_checks.tilelang.fixes.tuning_search import retunings
from irlint_checks.tilelang.ir.kernel import Kernel
from irlint_checks.tilelang.ir.program import Gemm
from irlint_checks.tilelang.rule_kinds import gpu, size_rule


@size_rule("tilelang/gemm-k-tile")
def check(kernel: Kernel, setup: Setup) -> Iterator[Fault]:
    for gemm in kernel.all(Gemm):
        k, dtype = as_int(gemm.k), gemm.a.buffer.dtype
        if not (k and dtype) or dtype.bits not in (8, 16, 32) or dtype.lanes > 1:
            continue
        step = 256 // dtype.bits
        if k % step and (target := gpu(kernel, setup)) and (target.capability or 0) >= 80:
            yield fault(
                gemm.site,
                f"K is {k}, but `{dtype}` needs a multiple of {step}",
                (gemm.k, gemm.a.buffer.written_dtype),
                maybe=gemm.maybe,
                severity=Severity.WARNING if _compiles(k, step, dtype, setup) else None,
                fixes=retunings(kernel, setup, gemm.site, (gemm.k,)),
            )


def _compiles(k: int, step: int, dtype: DType, setup: Setup) -> bool:
    if k > step:
        return setup.before("0.1.12")
    return 2 * k == step and dtype.name in ("float16", "float32") and setup.before("0.1.16")
