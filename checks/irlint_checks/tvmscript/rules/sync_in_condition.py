"""Threads that must wait for each other inside an `if` that only some of them enter.

## What it finds
Where one statement writes a shared buffer and the next reads it at another index, or the reverse,
TVM puts a barrier between them. It does not ask whether the two really overlap, and it cannot put a
barrier under a condition.

## What the toolchain says
```text
Check failed: condition_counter() == 0 (1 vs. 0) : Cannot insert syncs inside condition
```

## Example
```python
if tx < half:
    part[0, tx] += part[0, tx + half]
    part[1, tx] += part[1, tx + half]
```

## Fix
Give each statement its own `if`, use separate buffers, or read into local variables first and write
after the `if`.
"""

from collections.abc import Iterator

from irlint_checks.core.finding import Related
from irlint_checks.core.rule import Fault, Setup, rule
from irlint_checks.tvmscript.faults import fault
from irlint_checks.tvmscript.primfunc.iterations import SIZES, Iterations
from irlint_checks.tvmscript.primfunc.nodes import Access, Block, Branch, Node, Statement
from irlint_checks.tvmscript.primfunc.ranges import Resolver, value_at, variables
from irlint_checks.tvmscript.programs import Kernel


@rule("tvmscript/sync-in-condition", Kernel)
def check(kernel: Kernel, setup: Setup) -> Iterator[Fault]:
    for launch in kernel.launches:
        for branch in launch.below(Branch):
            if (conflict := _conflict(branch, kernel.resolve)) and _divides_threads(
                branch, kernel.resolve
            ):
                earlier, later = conflict
                verbs = ("written", "read") if later.is_write else ("read", "written")
                order = f"{later.buffer.label} is {verbs[0]} after it was {verbs[1]}"
                message = f"{order}, which needs a barrier, but only some threads get here"
                related = [
                    Related(earlier.site.location, f"{verbs[1]} here"),
                    Related(branch.site.location, "under this condition"),
                ]
                yield fault(later.site, message, related=related)


def _conflict(branch: Branch, resolve: Resolver) -> tuple[Access, Access] | None:
    """The first two accesses in separate statements of an arm that TVM would keep apart."""
    earlier: list[Access] = []
    for statement in _straight(branch):
        if not isinstance(statement, Statement) or statement.is_sync:
            earlier = []
            continue
        shared = [a for a in statement.accesses if (a.buffer.scope or "").startswith("shared")]
        for later in shared:
            for first in earlier:
                if (
                    first.buffer is later.buffer
                    and first.is_write != later.is_write
                    and _differ(first, later, resolve)
                ):
                    return first, later
        earlier += shared
    return None


def _straight(node: Node) -> Iterator[Node]:
    for child in node.body:
        if isinstance(child, Block) and not (child.predicate or child.has_init):
            yield from _straight(child)
        else:
            yield child


def _differ(first: Access, second: Access, resolve: Resolver) -> bool:
    forms = [[resolve.linear(index) for index in access.indices] for access in (first, second)]
    return None not in (*forms[0], *forms[1]) and forms[0] != forms[1]


def _divides_threads(branch: Branch, resolve: Resolver) -> bool:
    """Whether the condition holds for some threads and not for others, so that it stays."""
    condition = resolve(branch.guard.condition)
    if not any(
        var.owner and var.owner.tag.startswith("threadIdx.") for var in variables((condition,))
    ):
        return False
    points = Iterations(branch, resolve).corners((condition,), SIZES[0])
    return {value_at(condition, point) for point in points} >= {0, 1}
