"""The `order` and `stage` of a pipelined loop do not fit its statements.

## What it finds

Each list has one entry for each statement of the loop; an assignment to a plain name may have one
or none. No two statements have the same order. A statement that reads what an earlier one writes is
in the same stage and later in the order, or in a later stage.

The rule judges loops whose statements are tile operations, loops and assignments. From sm_90,
TileLang ignores both lists where `num_stages` lets it specialise the warps.

## What the toolchain says

```text
InternalError: PipelinePlanning: expected pipeline annotation size to match the scheduled statement
count
ValueError: Two statements in the software pipeline cannot have the same order
ValueError: statement in stage 0 cannot depends on statement in a later stage 1
ValueError: two statements with buffer access dependency in the same stage of the software pipeline
cannot be reordered
```

## Example

```python
for k in T.Pipelined(4, order=[0, 1], stage=[0, 1]):
    T.copy(A[0, k * 64], a)
    T.copy(B[k * 64, 0], b)
    T.gemm(a, b, acc)
```

## Fix

Give each statement its entries, or let TileLang plan them with `num_stages`.
"""

import ast
import math
from collections.abc import Iterator, Sequence
from itertools import combinations, product, starmap

from irlint_checks.core.rule import Fault, Setup
from irlint_checks.core.wording import counted
from irlint_checks.evaluator.values import Value, as_ints
from irlint_checks.evaluator.values.containers import Slice
from irlint_checks.evaluator.values.symbols import bounds_of
from irlint_checks.python.faults import fault
from irlint_checks.tilelang.ir.buffers import Buffer, Region
from irlint_checks.tilelang.ir.kernel import Kernel
from irlint_checks.tilelang.ir.program import Access, Copy, Fill, Gemm, Loop, Operation, Reduce
from irlint_checks.tilelang.passes.memory import ignores_stages
from irlint_checks.tilelang.rule_kinds import gpu, kernel_rule

Statement = Sequence[Operation]


@kernel_rule("tilelang/pipeline-schedule")
def check(kernel: Kernel, setup: Setup) -> Iterator[Fault]:
    for loop in (each for each in kernel.loops if each.options.keys() >= {"order", "stage"}):
        lists = [loop.options[name].items() for name in ("order", "stage")]
        order, stage = map(as_ints, lists)
        if not (order and stage and (problem := _problem(kernel, loop, order, stage))):
            continue
        if not (target := gpu(kernel, setup)) or ignores_stages(target, setup):
            continue
        may_specialise = loop.stages != 0 and not kernel.option("TL_DISABLE_WARP_SPECIALIZED")
        # Up to 0.1.8 the lists told warp specialisation what to do, by other rules.
        is_ignored = (target.capability or 0) >= 90 and (may_specialise or setup.before("0.1.9"))
        if not is_ignored and "group" not in loop.options:
            values = [value for each in lists for value in each or ()]
            yield fault(loop.site, problem, values, maybe=loop.maybe)


def _problem(kernel: Kernel, loop: Loop, order: Sequence[int], stage: Sequence[int]) -> str | None:
    body: Sequence[ast.stmt] = getattr(loop.statement and loop.statement.node, "body", ())
    working = [each for each in body if not _is_binding(each)]
    statements = [_operations(kernel, loop, each) for each in working]
    if not all(statements):
        return None
    for name, entries in (("order", order), ("stage", stage)):
        if not len(working) <= len(entries) <= len(body):
            has = counted(len(working), "statement")
            return (
                f"`{name}` has {counted(len(entries), 'entry', 'entries')}, but the loop has {has}"
            )
    if not len(order) == len(stage) == len(working):
        return None
    for (one, earlier), (other, later) in combinations(enumerate(statements), 2):
        lines = f"lines {working[one].lineno} and {working[other].lineno}"
        if order[one] == order[other]:
            return f"the statements on {lines} both have the order {order[one]}"
        shared = next(_passed_on(earlier, later), None)
        if shared and (stage[one], order[one]) > (stage[other], order[other]):
            return (
                f"{lines} write and then read {shared.label}, but are scheduled the other way round"
            )
    return None


def _passed_on(earlier: Statement, later: Statement) -> Iterator[Buffer]:
    """The buffers of which one statement writes a part that the other reads."""
    for writer, reader in product(earlier, later):
        for buffer in (each for each in writer.writes if each in reader.reads):
            if any(starmap(_overlap, product(_parts(writer, buffer), _parts(reader, buffer)))):
                yield buffer


def _parts(operation: Operation, buffer: Buffer) -> list[Sequence[Value]]:
    """The indices of each region that it uses; none for the whole. A point's end is unknown."""
    if isinstance(operation, Access):
        return [operation.indices]
    regions = (each for each in vars(operation).values() if isinstance(each, Region))
    return [each.indices or () for each in regions if each.buffer is buffer and not each.is_point]


def _overlap(one: Sequence[Value], other: Sequence[Value]) -> bool:
    """As for the compiler, unless they are certain to lie apart."""
    spans = zip(map(_span, one), map(_span, other), strict=False)
    return all(a[0] <= b[1] and b[0] <= a[1] for a, b in spans)


def _span(index: Value) -> tuple[float, float]:
    anywhere = (-math.inf, math.inf)
    if not isinstance(index, Slice):
        return bounds_of(index) or anywhere
    return (bounds_of(index.start) or anywhere)[0], (bounds_of(index.stop) or anywhere)[1] - 1


def _is_binding(statement: ast.stmt) -> bool:
    return isinstance(statement, ast.Assign) and isinstance(statement.targets[0], ast.Name)


def _operations(kernel: Kernel, loop: Loop, statement: ast.stmt) -> Statement:
    """Empty unless it is certainly one statement to the compiler."""
    inside = [op for op in kernel.operations if loop in op.block.outwards() and not op.maybe]
    if isinstance(statement, ast.For):
        nests = [
            each for each in kernel.loops if each.statement and each.statement.node is statement
        ]
        is_kept = len(nests) == 1 and nests[0].kind == "parallel"
        return [op for op in inside if op.block.nest is nests[0]] if is_kept else ()
    found = [op for op in inside if op.site.node is getattr(statement, "value", None)]
    is_staged = any(
        isinstance(op, Reduce) and not all(b.is_fragment for b in op.buffers) for op in found
    )
    is_tile = all(isinstance(op, (Copy, Fill, Gemm, Reduce)) for op in found)
    return found if len(found) == 1 and is_tile and not is_staged else ()
