"""Work is spread over threads that a condition keeps out.

## What it finds

TileLang spreads a tile operation or a `T.Parallel` loop over the threads that it can prove to be
there. It follows `tx < 128`, `tx >= 128 and tx < 256`, `tx // 128 < 1`, `tx == 0` and `T.ws`. It
does not follow `tx // 128 == 1`, `tx % 256 < 128` or an `or`: it gives the other threads their
share, and that share is never done. A gemm may also fail to compile, which
`tilelang/gemm-warp-partition` tells. Nothing is lost if the first threads come, and there is no
more work than one element for each.

## What the toolchain says

It compiles, and part of the tile is left out.

## Example

```python
with T.Kernel(1, threads=256):
    if T.get_thread_binding() // 128 == 1:
        T.copy(X, tile)
```

## Fix

Compare the thread index with both ends of the range, or use `with T.ws(1):`. The fix writes the
comparisons. It is unsafe, as it changes the result.
"""

import ast
import math
from collections.abc import Iterator
from functools import partial

from irlint_checks.core.finding import Fix, Severity
from irlint_checks.core.rule import Fault, Setup
from irlint_checks.core.wording import counted
from irlint_checks.evaluator.values import as_int, as_ints
from irlint_checks.python.faults import fault
from irlint_checks.tilelang.ir.kernel import Kernel
from irlint_checks.tilelang.ir.program import Block, Branch, Copy, Fill, Gemm, Operation, Reduce
from irlint_checks.tilelang.ir.scalars import Expr
from irlint_checks.tilelang.passes.parallel_work import copied_extents
from irlint_checks.tilelang.rule_kinds import gpu, has_threads, kernel_rule

_WARP = 32


@kernel_rule("tilelang/absent-threads", Severity.WARNING)
def check(kernel: Kernel, setup: Setup) -> Iterator[Fault]:
    for operation in kernel.operations if kernel.reads_threads else ():
        block, assumed = operation.block, as_int(operation.threads)
        if not (block.entering and assumed) or len(block.entering) >= assumed:
            continue
        if operation.maybe or not _is_shared_out(operation) or _falls_to_them(operation):
            continue
        if has_threads(kernel, setup) and not _may_be_bulk(operation, kernel, setup):
            branch = [each for each in block.outwards() if _hides(each)][-1]
            test = branch.site.at(getattr(branch.site.node, "test", branch.site.node))
            yield fault(
                test,
                (
                    f"TileLang cannot see that this lets {counted(len(block.entering), 'thread')} "
                    f"in, and spreads the work over {assumed}"
                ),
                related=[(block.nest or operation).site.related("part of this is left out")],
                fixes=partial(_as_range, branch),
            )


def _is_shared_out(operation: Operation) -> bool:
    """Under a condition inside it, a parallel loop is spread as it is outside."""
    if nest := operation.block.nest:
        return _hides(nest) and nest.sizes != (1,)
    is_private = any(buffer.scope == "local" for buffer in operation.buffers)
    return isinstance(operation, (Copy, Fill, Gemm, Reduce)) and not is_private


def _falls_to_them(operation: Operation) -> bool:
    """Fewer elements than threads go to the first threads, one each."""
    nest = operation.block.nest
    if isinstance(operation, Copy):
        sizes = as_ints(copied_extents(operation)[0])
    elif isinstance(operation, Fill):
        sizes = as_ints(operation.region.extents)
    else:
        sizes = nest.sizes if nest else None
    is_replicated = any(buffer.is_fragment for buffer in operation.buffers)
    return bool(sizes) and not is_replicated and _has_first(math.prod(sizes or ()), operation)


def _may_be_bulk(operation: Operation, kernel: Kernel, setup: Setup) -> bool:
    """From sm_90, one thread of the first warp stores a whole tile."""
    if not (isinstance(operation, Copy) and _has_first(_WARP, operation)):
        return False
    is_store = operation.source.buffer.is_shared and operation.destination.buffer.is_global
    return is_store and bool((target := gpu(kernel, setup)) and (target.capability or 0) >= 90)


def _has_first(count: int, operation: Operation) -> bool:
    block = operation.block.nest or operation.block
    start = block.lanes.start if block.lanes else 0
    return all(thread in (block.entering or ()) for thread in range(start, start + count))


def _hides(block: Block) -> bool:
    return block.entering is not None and len(block.entering) < (as_int(block.threads) or 0)


def _as_range(block: Block) -> Iterator[Fix]:
    threads = sorted(block.entering or ())
    match block.site.node:
        case ast.If(ast.Compare(ast.BinOp(ast.Name(name), ast.FloorDiv()), [ast.Eq()]) as test):
            condition = block.condition if isinstance(block, Branch) else None
            is_index = isinstance(condition, Expr) and all(
                isinstance(each, Expr) and each.operands[0] in condition.variables
                for each in condition.operands[:1]
            )
            if is_index and threads:
                text = f"{name} >= {threads[0]} and {name} < {threads[-1] + 1}"
                yield Fix(f"Write `{text}`", False, (block.site.at(test).replaced_by(text),))
