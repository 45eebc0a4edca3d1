"""A kernel uses a feature that its target lacks.

## What it finds
`T.alloc_barrier` needs sm_90 or later. `T.wgmma_gemm` needs sm_90 itself, with M of 64 or more, a
multiple of 128 threads, B in shared memory and dtypes that the instruction takes. `T.alloc_tmem`
needs sm_100 to sm_110. On sm_90, `T.im2col` needs an image whose channels are a multiple of the
tile's columns.

## What the toolchain says
```text
ValueError: T.alloc_barrier() requires sm_90 (Hopper) or later, but the current target is sm_80
InternalError: T.wgmma_gemm() requires Hopper WGMMA lowering, but constraints were not satisfied
InternalError: Currently can only support divisible channel case
```

## Example
```python
ready = T.alloc_barrier(128)  # with --target sm_80
```

## Fix
Use `T.gemm` and `T.Pipelined`, which suit every target, or name the kernel's own target in a
comment: `# irlint: toolchain target=sm_90`. With no target named, the rule takes the kernel to be
meant for one that has the feature.
"""

from collections.abc import Iterator

from irlint_checks.core.rule import Fault, Setup
from irlint_checks.core.wording import by, counted
from irlint_checks.evaluator.site import Site
from irlint_checks.evaluator.values import as_int
from irlint_checks.evaluator.values.provenance import is_guessed
from irlint_checks.python.faults import fault
from irlint_checks.tilelang.ir.kernel import Kernel
from irlint_checks.tilelang.ir.program import Gemm, Im2Col
from irlint_checks.tilelang.passes.warps import tiling_of
from irlint_checks.tilelang.rule_kinds import gpu, size_rule


@size_rule("tilelang/unsupported-on-target")
def check(kernel: Kernel, setup: Setup) -> Iterator[Fault]:
    if not setup.selection.targets:
        return
    for site, problem in _problems(kernel, setup):
        yield fault(site, problem)
        return
    for load in kernel.all(Im2Col):
        values = load.source.extent(3), load.destination.extent(-1)
        channels, columns = map(as_int, values)
        if channels and columns and channels % columns and _is_hopper(kernel, setup):
            message = f"{channels} channels do not divide into tiles of {columns} columns"
            yield fault(load.site, message, values, maybe=load.maybe)


def _is_hopper(kernel: Kernel, setup: Setup) -> bool:
    target = gpu(kernel, setup)
    return target is not None and target.capability == 90


def _problems(kernel: Kernel, setup: Setup) -> Iterator[tuple[Site, str]]:
    special = [b for b in kernel.buffers if b.scope in ("shared.barrier", "shared.tmem")]
    used = {b for op in kernel.operations if not op.maybe for b in op.buffers} if special else ()
    gemms = [gemm for gemm in kernel.all(Gemm) if gemm.needs_wgmma and not gemm.maybe]
    target = gpu(kernel, setup) if special or gemms else None
    if not (target and target.capability):
        return
    for buffer in (each for each in special if each in used):
        if buffer.scope == "shared.tmem" and not 100 <= target.capability <= 110:
            yield buffer.site, "tensor memory needs sm_100 to sm_110, so this fails"
        elif target.capability < 90 and setup.since("0.1.9"):
            yield buffer.site, "a barrier needs sm_90 or later, so this fails"
    for gemm in gemms:
        tiling = tiling_of(gemm, kernel, target)
        if target.capability != 90:
            yield gemm.site, "`T.wgmma_gemm` needs sm_90, so this fails"
        elif tiling and not tiling.grouped and not is_guessed(gemm.m, gemm.threads):
            tile = f"{by((tiling.m, tiling.n))} on {counted(tiling.warps, 'warp')}"
            yield gemm.site, f"the warp-group instruction does not take {tile} with these operands"
