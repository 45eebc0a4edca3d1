"""Work is spread over threads that a condition keeps out.

## What it finds

TileLang spreads a tile operation or a `T.Parallel` loop over the threads that it can prove to be
there. It follows `tx < 128`, `tx >= 128 and tx < 256`, `tx // 128 < 1`, `tx == 0` and `T.ws`. It
does not follow `tx // 128 == 1`, `tx % 256 < 128` or an `or`: it gives the other threads their
share, and that share is never done. A gemm may also fail to compile, which
`tilelang/gemm-warp-partition` tells.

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
from collections.abc import Iterator
from functools import partial

from irlint_checks.core.finding import Fix, Severity
from irlint_checks.core.rule import Fault, Setup
from irlint_checks.evaluator.values import as_int
from irlint_checks.python.faults import fault
from irlint_checks.tilelang.ir.kernel import Kernel
from irlint_checks.tilelang.ir.program import Block, Branch, Copy, Fill, Gemm, Operation, Reduce
from irlint_checks.tilelang.ir.scalars import Expr
from irlint_checks.tilelang.rule_kinds import has_threads, kernel_rule


@kernel_rule("tilelang/absent-threads", Severity.WARNING)
def check(kernel: Kernel, setup: Setup) -> Iterator[Fault]:
    for operation in kernel.operations if kernel.reads_threads else ():
        block, counted = operation.block, as_int(operation.threads)
        if not (block.entering and counted) or len(block.entering) >= counted:
            continue
        if _is_shared_out(operation) and not operation.maybe and has_threads(kernel, setup):
            branch = [each for each in block.outwards() if _hides(each)][-1]
            test = branch.site.at(getattr(branch.site.node, "test", branch.site.node))
            yield fault(
                test,
                (
                    f"TileLang cannot see that this lets {len(block.entering)} threads in, and "
                    f"spreads the work over {counted}"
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
