"""A reducer is not initialised, updated and finalised in that order.

## What it finds

Each thread holds part of a `T.alloc_reducer` buffer's value until it is finalised. TileLang 0.1.14
and later take two forms, each once for a reducer, and refuse any other order:

| First | Then, in `T.Parallel` | Last |
|---|---|---|
| `T.reducer_init(r)` | `T.reducer_update(r[i], x)` | `T.finalize_reducer(r, out)`, and read `out` |
| `T.clear(r)` or `T.fill` | `r[i] += x` | `T.finalize_reducer(r)`, and read `r` |

In the first form, `out` has the reducer's dtype, and the first and last steps stand in one loop.
Earlier releases have only the second form. They compile a wrong order, which is a warning.

## What the toolchain says

```text
InternalError: T.reducer_update on reducer `total` before T.reducer_init.
InternalError: reducer `total` is initialized but never finalized
InternalError: store to legacy reducer `total` before T.clear/T.fill.
InternalError: read of legacy reducer `total` before T.finalize_reducer
InternalError: illegal read of reducer `total`: a reducer has no readable value
```

## Example

```python
total = T.alloc_reducer((1,), "float32", op="sum")
for i in T.Parallel(256):
    T.reducer_update(total[0], held[i])
T.finalize_reducer(total, result)
```

## Fix

Add the step that is missing, and allocate another reducer for a second reduction.
"""

from collections.abc import Iterator, Sequence

from irlint_checks.core.finding import Severity
from irlint_checks.core.rule import Fault, Setup
from irlint_checks.evaluator.site import Site
from irlint_checks.python.faults import fault
from irlint_checks.tilelang.ir.buffers import Buffer
from irlint_checks.tilelang.ir.kernel import Kernel
from irlint_checks.tilelang.ir.program import Access, Fill, Loop, Operation, ReducerStep, Use
from irlint_checks.tilelang.ir.scalars import Expr
from irlint_checks.tilelang.rule_kinds import kernel_rule

_DONE = {"init": "initialised", "update": "updated", "finalize": "finalised", "read": "read"}
_NEXT = {
    "": {"init"},
    "init": {"update", "finalize"},
    "update": {"update", "finalize"},
    "finalize": {"read"},
    "read": {"read"},
}


@kernel_rule("tilelang/reducer-order")
def check(kernel: Kernel, setup: Setup) -> Iterator[Fault]:
    for reducer in (each for each in kernel.buffers if each.is_reducer and not each.tangled):
        operations = [op for op in kernel.operations if reducer in op.buffers]
        if not operations or any(op.maybe or isinstance(op, Use) for op in operations):
            continue
        if problem := _problem(reducer, operations):
            site, message, was_allowed = problem
            if setup.since("0.1.14"):
                yield fault(site, f"reducer {reducer.label} {message}")
            elif not was_allowed:
                yield fault(site, f"reducer {reducer.label} {message}", severity=Severity.WARNING)


def _problem(reducer: Buffer, operations: Sequence[Operation]) -> tuple[Site, str, bool] | None:
    """The last says whether it does no harm on the old releases."""
    steps = [op for op in operations if isinstance(op, ReducerStep)]
    is_new = any(each.step != "finalize" or each.result for each in steps)
    stored = (op.value for op in operations if isinstance(op, Access))
    own_loads = {load for value in stored if isinstance(value, Expr) for load in value.loads}
    last = ""
    for operation in (op for op in operations if op not in own_loads or is_new):
        step, site = _step(operation, reducer), operation.site
        if is_new and not isinstance(operation, ReducerStep):
            return site, "can be used only through `T.reducer_update` and its like", False
        if step not in _NEXT[last]:
            return site, _out_of_order(step, last), step == "init"
        if step == "update" and is_new and not operation.block.nest:
            return site, "must be updated inside `T.Parallel`", False
        if isinstance(operation, ReducerStep) and (message := _wrong_end(operation, operations[0])):
            return site, message, False
        last = step
    return None if last in ("finalize", "read") else (reducer.site, "is never finalised", True)


def _wrong_end(step: ReducerStep, first: Operation) -> str | None:
    if step.step != "finalize" or not step.result:
        return None
    own, wanted = step.reducer.dtype, step.result.dtype
    if own and wanted and own != wanted:
        return f"is {own}, so it cannot be finalised into {wanted}"
    inner = set(step.block.outwards()).difference(first.block.outwards())
    if any(isinstance(each, Loop) and min(each.sizes or (0,)) > 1 for each in inner):
        return "is finalised in a loop that it is not initialised in"
    return None


def _step(operation: Operation, reducer: Buffer) -> str:
    if isinstance(operation, ReducerStep):
        return operation.step
    if isinstance(operation, Fill):
        return "init"
    return "update" if reducer in operation.writes else "read"


def _out_of_order(step: str, last: str) -> str:
    if not last:
        return f"is {_DONE[step]} before it is initialised"
    if step == "read":
        return "is read before it is finalised"
    return "is updated after it is finalised" if step == "update" else f"is {_DONE[step]} twice"
