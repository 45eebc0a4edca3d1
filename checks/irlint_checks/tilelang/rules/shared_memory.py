"""A kernel needs more shared memory than its target has.

## What it finds
The compiler does not check this; the launch fails. The rule adds up the buffers that are alive at
once:

- In `T.Pipelined(num_stages=s)`, one that the loop fills from global memory and then reads counts
  `s` times. From sm_90 it counts once if the loop stands in a `while`, or loads it twice. From
  0.1.10 it counts once on every ROCm target but gfx950.
- Buffers whose lifetimes do not overlap share their space. Those used in one loop do not.
- An unused buffer costs nothing.

Alignment and scratch space for reductions are left out, so the figure is a lower bound. A buffer
with `scope="shared"` is static. It counts too, and before sm_90 may have 48 KiB at most. From sm_90
TileLang builds for `sm_90a` and the like, where CUDA 13 allows more and CUDA 12 does not; that is
not reported.

## What the toolchain says
```text
Failed to set the allowed dynamic shared memory size to 196608
ptxas error   : Entry function 'main_kernel' uses too much shared data (0x10000 bytes, 0xc000 max)
```

## Example
```python
a = T.alloc_shared((128, 128), "float16")
b = T.alloc_shared((128, 128), "float16")
for k in T.Pipelined(8, num_stages=3):  # 192 KiB; sm_80 allows 163 KiB
    ...
```

## Fix
Use fewer stages, which is safe, or smaller tiles, which is not. The fixes are the nearest values
with which the whole kernel passes, edited where they were written.
"""

from collections.abc import Iterator

from irlint_checks.core.hardware import STATIC_SHARED_BYTES, parse_target
from irlint_checks.core.rule import Fault, Setup
from irlint_checks.core.wording import size
from irlint_checks.evaluator.values import as_str
from irlint_checks.python.faults import fault
from irlint_checks.tilelang.fixes.tuning_search import retunings
from irlint_checks.tilelang.ir.kernel import Kernel
from irlint_checks.tilelang.passes.memory import (
    Share,
    dynamic_peak,
    dynamic_shares,
    static_peak,
    total,
)
from irlint_checks.tilelang.rule_kinds import gpu, is_unasked_rocm, size_rule

_SMALLEST_CUDA_LIMIT = parse_target("sm_86").shared_bytes or 0
_MAX_LISTED = 4


@size_rule("tilelang/shared-memory")
def check(kernel: Kernel, setup: Setup) -> Iterator[Fault]:
    dynamic, static = kernel.derive(dynamic_peak), kernel.derive(static_peak)
    fits_anywhere = total(dynamic) + total(static) <= STATIC_SHARED_BYTES
    if fits_anywhere or not (target := gpu(kernel, setup)):
        return
    if is_unasked_rocm(kernel, setup) and total([*dynamic, *static]) <= _SMALLEST_CUDA_LIMIT:
        return
    shares = [*dynamic_shares(kernel, target, setup), *static]
    if total(static) > STATIC_SHARED_BYTES and (target.capability or 90) < 90:
        yield _over(kernel, setup, static, "static shared memory", STATIC_SHARED_BYTES)
    elif target.shared_bytes and total(shares) > target.shared_bytes:
        yield _over(kernel, setup, shares, "shared memory", target.shared_bytes)


def _over(kernel: Kernel, setup: Setup, shares: list[Share], what: str, limit: int) -> Fault:
    shares = [share for share in shares if share.bytes]
    site = shares[0].buffer.site
    parts = [_shown(share) for share in shares[:_MAX_LISTED]]
    parts += [f"{len(shares) - _MAX_LISTED} more"] * (len(shares) > _MAX_LISTED)
    values = [value for share in shares for value in share.values]
    return fault(
        site,
        (
            f"the kernel needs {size(total(shares))} of {what} ({', '.join(parts)}), but the "
            f"limit is {size(limit)}"
        ),
        values,
        fixes=retunings(kernel, setup, site, [v for v in values if as_str(v) is None]),
    )


def _shown(share: Share) -> str:
    versions = f"{share.versions} x " if share.versions > 1 else ""
    return f"{share.buffer.label} {versions}{size(share.buffer.bytes or 0)}"
