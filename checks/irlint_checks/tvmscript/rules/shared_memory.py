"""A kernel that needs more shared memory than a block may have.

## What it finds
TVM shrinks each buffer to the part that one block touches, and lets buffers whose lifetimes do not
meet share storage. This rule does the same, also through `cache_read` and `compute_at`, and counts
only what it can prove is needed.

On CUDA, the scope `shared` is static, and limited to 48 KiB. With no target, going beyond that is a
warning. For `sm_90a` and the other targets that end in `a`, ptxas 13 lifts the limit and ptxas 12.9
does not; that is not reported. `shared` and `shared.dyn` together may go up to the architecture's
own limit, which shows at launch.

## What the toolchain says
```text
ptxas error   : Entry function 'main_kernel' uses too much shared data (0x10000 bytes, 0xc000 max)
```

## Example
```python
tile = T.alloc_buffer((128, 128), "float32", scope="shared")
```

## Fix
Use smaller tiles or a narrower dtype, or the scope `shared.dyn`.
"""

import math
from collections.abc import Iterator, Sequence

from irlint_checks.core.finding import Related, Severity
from irlint_checks.core.hardware import STATIC_SHARED_BYTES
from irlint_checks.core.rule import Fault, Setup, rule
from irlint_checks.core.wording import listing, size
from irlint_checks.evaluator.values import UNKNOWN, as_int
from irlint_checks.python.faults import fault
from irlint_checks.tvmscript.primfunc.buffers import TirBuffer
from irlint_checks.tvmscript.primfunc.expressions import Var
from irlint_checks.tvmscript.primfunc.nodes import Access, Block, Branch, Loop, Node
from irlint_checks.tvmscript.primfunc.ranges import Resolver, variables
from irlint_checks.tvmscript.primfunc.regions import common_ancestor, running, spans
from irlint_checks.tvmscript.programs import Kernel


@rule("tvmscript/shared-memory", Kernel)
def check(kernel: Kernel, setup: Setup) -> Iterator[Fault]:
    for launch in kernel.launches:
        static = _most_at_once(launch, "shared", kernel.resolve)
        needs = static | _most_at_once(launch, "shared.dyn", kernel.resolve)
        if not needs:
            continue
        target = setup.target if setup.selection.targets else None
        capped = target is None or (target.family == "cuda" and target.suffix != "a")
        if capped and sum(static.values()) > STATIC_SHARED_BYTES:
            yield _fault(static, STATIC_SHARED_BYTES, True, None if target else Severity.WARNING)
        elif target and target.shared_bytes and sum(needs.values()) > target.shared_bytes:
            yield _fault(needs, target.shared_bytes, False, None)


def _fault(
    needs: dict[TirBuffer, int], limit: int, static: bool, severity: Severity | None
) -> Fault:
    largest = max(needs, key=lambda buffer: needs[buffer])
    subject = listing(buffer.label for buffer in needs) + (" needs" if len(needs) == 1 else " need")
    memory = "static shared memory" if static else "shared memory"
    message = (
        f"{subject} {size(sum(needs.values()))} of {memory}, and a block may have {size(limit)}"
    )
    related = [
        Related(b.site.location, f"{b.label} takes {size(n)}")
        for b, n in needs.items()
        if b is not largest
    ]
    return fault(
        largest.site,
        message,
        (e for b in needs for e in b.shape or ()),
        severity=severity,
        related=related,
    )


def _most_at_once(launch: Loop, scope: str, resolve: Resolver) -> dict[TirBuffer, int]:
    """The bytes of each buffer that is alive when the most is."""
    uses: dict[TirBuffer, list[tuple[int, Node, Access]]] = {}
    for time, node in enumerate(launch.walk()):
        for access in node.accesses:
            if access.buffer.scope == scope and access.buffer.origin.endswith("alloc_buffer"):
                uses.setdefault(access.buffer, []).append((time, node, access))
    # A buffer that nothing reads is removed.
    uses = {b: found for b, found in uses.items() if not all(a.is_write for _, _, a in found)}
    sizes = {
        buffer: _bytes(buffer, [(n, a) for _, n, a in found], resolve)
        for buffer, found in uses.items()
    }
    moments = (
        {
            b: sizes[b]
            for b, other in uses.items()
            if sizes[b] and other[0][0] <= found[0][0] < other[-1][0]
        }
        for found in uses.values()
    )
    return max(moments, key=lambda alive: sum(alive.values()), default={})


def _bytes(buffer: TirBuffer, uses: Sequence[tuple[Node, Access]], resolve: Resolver) -> int:
    """At least this much of a buffer is left after TVM has shrunk it."""
    if buffer.dtype is None or buffer.shape is None:
        return 0
    home = common_ancestor([node for node, _ in uses])
    lengths = [1] * len(buffer.shape)
    for node, access in uses:
        moving = running(node, home, buffer.scope) - _guarded(node, access, resolve)
        for axis, span in enumerate(spans(access, moving, resolve)):
            whole = as_int(buffer.shape[axis])
            if span and whole:
                lengths[axis] = max(lengths[axis], min(span.length, whole))
    return math.prod(lengths) * buffer.dtype.bits * buffer.dtype.lanes // 8


def _guarded(node: Node, access: Access, resolve: Resolver) -> set[Var]:
    """The variables whose range a condition may narrow."""
    conditions = [
        guard.condition for guard in (*access.guards, *(b.guard for b in node.above(Branch)))
    ]
    resolved = [resolve(c) for c in (*conditions, *(b.predicate for b in node.above(Block))) if c]
    return (
        {loop.var for loop in node.above(Loop)} if UNKNOWN in resolved else set(variables(resolved))
    )
