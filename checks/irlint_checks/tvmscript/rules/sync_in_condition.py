"""Threads that must wait for each other inside an `if`.

## What it finds
Where one statement writes a shared buffer and a later one reads it at another index, or the
reverse, TVM puts a barrier between them. The same goes for two iterations of a loop. It does not
ask whether the accesses really overlap, and it cannot put a barrier under a condition.

## What the toolchain says
```text
Check failed: condition_counter() == 0 (1 vs. 0) : Cannot insert syncs inside condition
```

## Example
```python
if tx == 0:
    for i in range(1, 32):
        part[0] += part[i]
```

## Fix
Accumulate in a local variable and write once, or give each statement its own `if`.
"""

from collections.abc import Iterator

from irlint_checks.core.finding import Related
from irlint_checks.core.rule import Fault, Setup, rule
from irlint_checks.evaluator.values import as_int
from irlint_checks.python.faults import fault
from irlint_checks.tvmscript.primfunc.expressions import Var
from irlint_checks.tvmscript.primfunc.iterations import SIZES, Iterations, Point
from irlint_checks.tvmscript.primfunc.nodes import Access, Block, Branch, Loop, Node, Statement
from irlint_checks.tvmscript.primfunc.ranges import Resolver, value_at, variables
from irlint_checks.tvmscript.programs import Kernel

_Conflict = tuple[Access, Access]


@rule("tvmscript/sync-in-condition", Kernel)
def check(kernel: Kernel, setup: Setup) -> Iterator[Fault]:
    for launch in kernel.launches:
        for branch in launch.below(Branch):
            conflict = next(_conflicts(branch, kernel.resolve), None)
            if conflict and _stays(branch, kernel.resolve):
                yield _fault(*conflict, branch)


def _fault(earlier: Access, later: Access, branch: Branch) -> Fault:
    now, then = ("written", "read") if later.is_write else ("read", "written")
    order = f"{later.buffer.label} is {now} after it was {then}"
    related = [
        Related(earlier.site.location, f"{then} here"),
        Related(branch.site.location, "under this condition"),
    ]
    return fault(
        later.site,
        f"{order}, which needs a barrier, and TVM cannot put one under an `if`",
        related=related,
    )


def _conflicts(node: Node, resolve: Resolver, passes: int = 1) -> Iterator[_Conflict]:
    """Accesses in separate statements under a node that TVM would keep apart."""
    earlier: list[Access] = []
    for step in list(_straight(node)) * passes:
        if not all(map(_is_plain, step.walk())):
            earlier = []
            continue
        if isinstance(step, Loop) and step.kind == "serial" and as_int(step.extent) != 1:
            yield from _conflicts(step, resolve, passes=2)
        shared = [
            a
            for each in step.walk()
            for a in each.accesses
            if (a.buffer.scope or "").startswith("shared")
        ]
        yield from (
            (first, later) for later in shared for first in earlier if _clash(first, later, resolve)
        )
        earlier += shared


def _straight(node: Node) -> Iterator[Node]:
    for child in node.body:
        if isinstance(child, Block) and _is_plain(child):
            yield from _straight(child)
        else:
            yield child


def _is_plain(node: Node) -> bool:
    """Whether it certainly runs as it is written, and is no barrier."""
    if isinstance(node, Loop):
        return not node.thread and (isinstance(node.extent, Var) or (as_int(node.extent) or 0) > 0)
    if isinstance(node, Block):
        return not (node.predicate or node.has_init)
    return isinstance(node, Statement) and not node.is_sync and not node.is_opaque


def _clash(first: Access, second: Access, resolve: Resolver) -> bool:
    if first.buffer is not second.buffer or first.is_write == second.is_write:
        return False
    forms = [[resolve.linear(index) for index in access.indices] for access in (first, second)]
    return None not in (*forms[0], *forms[1]) and forms[0] != forms[1]


def _stays(branch: Branch, resolve: Resolver) -> bool:
    """Whether the condition goes both ways at run time, so that no pass removes it."""
    condition = resolve(branch.guard.condition)
    if not any(var.owner is None or var.owner.is_launched for var in variables((condition,))):
        return False
    iterations = Iterations(branch, resolve)
    outcomes = set()
    for size in (1, *SIZES):
        sizes: Point = dict.fromkeys(iterations.sizes(condition), size)
        outcomes |= {value_at(condition, sizes | p) for p in iterations.corners((condition,), size)}
    return outcomes >= {0, 1}
