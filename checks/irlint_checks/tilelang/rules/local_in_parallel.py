"""A local buffer is indexed by the variable of a `T.Parallel` loop.

## What it finds
Each thread has its own copy of a `T.alloc_local` buffer, while the loop's iterations are spread
over the threads. TileLang refuses this from 0.1.14, unless `TL_DISABLE_PRELOWER_SEMANTIC_CHECK` is
set. An index that was first assigned to a name, as in `code = Q[i] & 15`, passes.

## What the toolchain says
```text
ValueError: [Tilelang Semantic Check] Local buffer `tmp` is indexed by T.Parallel loop variable `i`
```

## Example
```python
tmp = T.alloc_local((128,), "float32")
for i in T.Parallel(128):
    tmp[i] = X[i]
```

## Fix
Use a fragment, or a serial loop. The fix allocates a fragment, which is unsafe.
"""

from collections.abc import Iterator
from functools import partial

from irlint_checks.core.rule import Fault, Setup
from irlint_checks.python.faults import fault
from irlint_checks.tilelang.fixes.edits import as_fragment
from irlint_checks.tilelang.ir.buffers import Buffer
from irlint_checks.tilelang.ir.kernel import Kernel
from irlint_checks.tilelang.ir.program import Access, Loop
from irlint_checks.tilelang.ir.scalars import Expr, variables_of
from irlint_checks.tilelang.rule_kinds import has_threads, is_checked, kernel_rule
from irlint_grammars.python.index import index_of


@kernel_rule("tilelang/local-in-parallel")
def check(kernel: Kernel, setup: Setup) -> Iterator[Fault]:
    reported: set[Buffer] = set()
    for access in kernel.all(Access):
        buffer = access.buffer
        if buffer.scope != "local" or not access.block.nest or buffer in reported:
            continue
        parallel = any(_is_written_in(each, access) for each in variables_of(access.indices))
        if parallel and has_threads(kernel, setup) and is_checked(kernel, setup, "0.1.14"):
            reported.add(buffer)
            yield fault(
                access.site,
                f"local buffer {buffer.label} cannot be indexed by a `T.Parallel` variable",
                maybe=access.maybe,
                related=[buffer.site.related("each thread has its own")],
                fixes=partial(as_fragment, buffer),
            )


def _is_written_in(variable: Expr, access: Access) -> bool:
    """The compiler's check does not look through assignments."""
    loop = variable.meaning
    if not (isinstance(loop, Loop) and loop.kind == "parallel"):
        return False
    target = getattr(loop.statement and loop.statement.node, "target", None)
    is_named = target and index_of(target).variables & index_of(access.site.node).variables
    return variable in access.indices or bool(is_named)
