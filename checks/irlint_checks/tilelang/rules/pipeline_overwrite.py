"""A pipelined loop loads one shared buffer twice in a pass.

## What it finds
`T.Pipelined` with stages runs its loads from global memory ahead of the rest. Two `T.copy` calls
that each fill the whole of the same shared buffer cannot both be moved. The rule was measured on
0.1.16 and applies from 0.1.8, where the loop is not warp-specialised. From 0.1.10, ROCm ignores
the stages except on gfx950.

## What the toolchain says
```text
InternalError: Pipeline planning error: Multiple writes to overlapping buffer regions detected
```

## Example
```python
for k in T.Pipelined(8, num_stages=2):
    T.copy(K[k * 64, 0], tile)
    T.gemm(q, tile, scores, transpose_B=True)
    T.copy(V[k * 64, 0], tile)
```

## Fix
Give each load a buffer of its own, or use `num_stages=0`.
"""

from collections.abc import Iterator

from irlint_checks.core.rule import Fault, Setup
from irlint_checks.python.faults import fault
from irlint_checks.tilelang.ir.buffers import Buffer
from irlint_checks.tilelang.ir.kernel import Kernel
from irlint_checks.tilelang.ir.program import Copy, Loop
from irlint_checks.tilelang.passes.memory import ignores_stages, is_prefetch, pipeline_of
from irlint_checks.tilelang.rule_kinds import gpu, kernel_rule


@kernel_rule("tilelang/pipeline-overwrite")
def check(kernel: Kernel, setup: Setup) -> Iterator[Fault]:
    first: dict[tuple[Loop, Buffer], Copy] = {}
    for copy in kernel.all(Copy):
        loop, buffer = pipeline_of(copy), copy.destination.buffer
        whole = copy.destination.indices is None and not copy.maybe
        if not (loop and whole and copy.block is loop and is_prefetch(copy)):
            continue
        earlier = first.setdefault((loop, buffer), copy)
        if earlier is copy or loop.sizes == (1,) or setup.before("0.1.8"):
            continue
        target = gpu(kernel, setup)
        if target and (target.capability or 0) < 90 and not ignores_stages(target, setup):
            yield fault(
                copy.site,
                f"{buffer.label} is loaded twice in one pass of a pipelined loop",
                (loop.options["num_stages"],),
                related=[earlier.site.related("it is first loaded here")],
            )
