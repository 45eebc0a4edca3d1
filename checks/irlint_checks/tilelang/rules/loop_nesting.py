"""A `T.Parallel` loop holds something that needs all the threads.

## What it finds
Inside `T.Parallel`, TileLang refuses from 0.1.7, and the two loops from 0.1.6.post2:

- another `T.Parallel` loop, unless it is the only statement;
- a tile operation, such as `T.copy`, `T.gemm`, `T.fill` or a reduction;
- a `T.Pipelined` loop with stages.

`TL_DISABLE_PRELOWER_SEMANTIC_CHECK` switches these checks off. An inner `T.Parallel` whose extent
depends on the outer variable has no layout either.

## What the toolchain says
```text
[Tilelang Semantic Check] Nested parallel loops are not allowed
[Tilelang Semantic Check] Only elementwise operations are allowed inside a parallel loop
[Tilelang Semantic Check] Pipelined loop cannot be nested inside a parallel loop
```

## Example
```python
for i in T.Parallel(16):
    T.copy(X[i, :], tile[i, :])
```

## Fix
Make one of the two loops serial. The fix does that, and is unsafe.
"""

import ast
from collections.abc import Iterator
from functools import partial

from irlint_checks.core.finding import Fix
from irlint_checks.core.rule import Fault, Setup
from irlint_checks.evaluator.site import Site
from irlint_checks.python.faults import fault
from irlint_checks.tilelang.fixes.edits import module_name
from irlint_checks.tilelang.ir.kernel import Kernel
from irlint_checks.tilelang.ir.program import Block, Loop, TileOperation
from irlint_checks.tilelang.ir.scalars import variables_of
from irlint_checks.tilelang.rule_kinds import is_checked, kernel_rule


@kernel_rule("tilelang/loop-nesting")
def check(kernel: Kernel, setup: Setup) -> Iterator[Fault]:
    for site, what, nest, serial, maybe in _nested(kernel):
        if is_checked(kernel, setup, "0.1.7" if serial is nest else "0.1.6.post2"):
            yield fault(
                site,
                f"{what} cannot stand inside `T.Parallel`",
                maybe=maybe,
                related=[nest.site.related("the loop around it")],
                fixes=partial(_as_serial, serial),
            )


def _nested(kernel: Kernel) -> Iterator[tuple[Site, str, Loop, Loop, bool]]:
    """Each place, what it is, the nest around it, the loop to make serial, and any doubt."""
    for loop in kernel.loops:
        outer = loop.parent
        if not (outer and outer.nest):
            continue
        if loop.kind == "pipelined" and loop.stages:
            yield loop.site, "a pipelined loop", outer.nest, loop, loop.maybe
        elif loop.kind == "parallel" and (what := _parallel_problem(loop, outer, outer.nest)):
            yield loop.site, what, outer.nest, loop, loop.maybe
    for operation in kernel.all(TileOperation):
        if nest := operation.block.nest:
            yield operation.site, "an operation on a whole tile", nest, nest, operation.maybe


def _parallel_problem(loop: Loop, outer: Block, nest: Loop) -> str | None:
    if isinstance(outer, Loop) and outer.kind == "unknown":
        return None
    if not (isinstance(outer, Loop) and outer.kind == "parallel" and outer.statements == 1):
        return "a parallel loop that is not the only statement"
    if variables_of(loop.extents) & set(nest.variables):
        return "a parallel loop whose extent depends on the outer variable"
    return None


def _as_serial(loop: Loop) -> Iterator[Fix]:
    node, prefix = loop.site.node, module_name(loop.site)
    if isinstance(node, ast.Call) and prefix and node.args:
        name = "grid" if loop.kind == "parallel" and len(node.args) > 1 else "serial"
        given = node.args if loop.kind == "parallel" else node.args[:2]
        extents = ", ".join(loop.site.at(each).text for each in given)
        edit = loop.site.replaced_by(f"{prefix}.{name}({extents})")
        yield Fix(
            f"Use `{prefix}.{name}` for the loop on line {loop.site.span.line}", False, (edit,)
        )
