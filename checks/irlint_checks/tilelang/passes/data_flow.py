"""Which buffers are read before anything has written them. It needs no sizes."""

from __future__ import annotations

from collections.abc import Sequence

from irlint_checks.tilelang.ir.buffers import Buffer
from irlint_checks.tilelang.ir.kernel import Kernel
from irlint_checks.tilelang.ir.program import (
    Access,
    Atomic,
    Branch,
    Gemm,
    Loop,
    Operation,
    Reduce,
    Use,
)
from irlint_checks.tilelang.ir.scalars import THREAD, Expr


def needed(operation: Operation) -> Sequence[Buffer]:
    """The buffers whose old contents it certainly uses."""
    match operation:
        case Gemm() if operation.clear.truth() is not False:
            return operation.a.buffer, operation.b.buffer
        case Reduce() if operation.clear.truth() is False:
            return operation.buffers
        case Atomic():
            return operation.buffers
        case Use():
            return ()
    return operation.reads


def early_reads(kernel: Kernel) -> dict[Buffer, Operation]:
    """For each of the kernel's own buffers that has one, its first read of what nothing has set."""
    unset = {b for b in kernel.buffers if b.is_fragment or b.is_shared or b.scope == "local"}
    found: dict[Buffer, Operation] = {}
    for position, operation in enumerate(kernel.operations):
        for buffer in (each.base for each in needed(operation)):
            if buffer in unset and not operation.maybe:
                unset.remove(buffer)
                later = kernel.operations[position + 1 :]
                if not _may_be_set(buffer, operation, later):
                    found[buffer] = operation
        unset.difference_update(each.base for each in operation.writes)
        if not unset:
            break
    return found


def _may_be_set(buffer: Buffer, read: Operation, later: Sequence[Operation]) -> bool:
    """Code further down can run first: in an earlier pass of a loop, or on other warps."""
    is_guarded = isinstance(read, Access) and read.guarded
    around = list(read.block.outwards())
    for write in (op for op in later if any(each.base is buffer for each in op.writes)):
        if buffer.is_shared and _is_on_some_threads(read) and _is_on_some_threads(write):
            return True
        shared_loops = [b for b in write.block.outwards() if b in around and isinstance(b, Loop)]
        if not shared_loops:
            continue
        inside = around[: around.index(shared_loops[-1])]
        # A condition, or a loop that starts out empty, may spare the first pass.
        skips = any(isinstance(b, Branch) or (isinstance(b, Loop) and not b.sizes) for b in inside)
        is_update = isinstance(write, Access) and _loads(write, buffer)
        if is_guarded or (skips and not is_update) or _is_scheduled(shared_loops):
            return True
    return False


def _loads(store: Access, buffer: Buffer) -> bool:
    loads = store.value.loads if isinstance(store.value, Expr) else ()
    return any(load.buffer.base is buffer for load in loads)


def _is_scheduled(loops: Sequence[Loop]) -> bool:
    return any("order" in loop.options for loop in loops)


def _is_on_some_threads(operation: Operation) -> bool:
    conditions = (b.condition for b in operation.block.outwards() if isinstance(b, Branch))
    return any(
        not isinstance(each, Expr) or each.vague or any(v.meaning == THREAD for v in each.variables)
        for each in conditions
    )
