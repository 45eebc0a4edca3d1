"""Which threads enter one side of a condition, and which the compiler believes to.

TileLang spreads a tile operation over the range that it can prove the thread index to lie in. It
follows `<`, `>` and `!=`, also on `tx // 128`, and `tx == 0`. It does not follow `tx // 128 == 1`,
`%` or `or`, and then spreads the work over threads that never come.
"""

from __future__ import annotations

from collections.abc import Iterable

from irlint_checks.evaluator.values import UNKNOWN, Const, Value, as_int
from irlint_checks.evaluator.values.symbols import ORDERINGS, bounds_of
from irlint_checks.tilelang.ir.program import Block, Branch
from irlint_checks.tilelang.ir.scalars import THREAD, Expr
from irlint_checks.tilelang.tracing.trace import trace_of
from irlint_checks.tir.indices import value_at

_OPPOSITE = {"<": ">=", "<=": ">", ">": "<=", ">=": "<", "==": "!=", "!=": "=="}
_MAX_THREADS = 2048


def narrow(block: Branch, condition: Value, *, holds: bool) -> None:
    if not isinstance(condition, Expr):
        return
    if condition.op in ("not", "and" if holds else "or"):
        for operand in condition.operands:
            narrow(block, operand, holds=holds != (condition.op == "not"))
        return
    op = condition.op if holds else _OPPOSITE.get(condition.op, condition.op)
    if op in ORDERINGS and _never(op, *condition.operands):
        block.dead = True
    if not condition.vague and not any(v.meaning == THREAD for v in condition.variables):
        return
    threads, block.threads = block.threads, UNKNOWN
    if (passing := _passing(block, condition, as_int(threads), holds=holds)) is None:
        return
    steps = _operators(condition.operands)
    if steps <= {"+", "-", "*"} | ({"//"} if op != "==" else set()) and op in _OPPOSITE:
        restrict(block, range(passing[0], passing[-1] + 1) if passing else range(0), threads)
    elif op in ("==", "and", "or"):
        block.threads = threads
    _keep(block, passing)


def restrict(block: Block, wanted: range, threads: Value) -> None:
    if (count := as_int(threads)) is not None:
        lanes = block.lanes or range(count)
        block.lanes = range(max(lanes.start, wanted.start), min(lanes.stop, wanted.stop))
        block.threads = Const.computed(len(block.lanes), (threads,))
        block.dead |= not block.lanes
        _keep(block, block.lanes)


def _keep(block: Block, threads: Iterable[int]) -> None:
    chosen = frozenset(threads)
    block.entering = chosen if block.entering is None else block.entering & chosen


def _passing(block: Block, condition: Expr, count: int | None, *, holds: bool) -> list[int] | None:
    """None unless the condition depends on nothing but the first thread index."""
    trace = trace_of(condition.site)
    if not (trace and trace.kernel and count) or count > _MAX_THREADS:
        return None
    index = trace.kernel.thread_variables[0]
    if condition.variables != {index} or value_at(condition, {index: 0}) is None:
        return None
    lanes = block.lanes or range(count)
    return [lane for lane in lanes if bool(value_at(condition, {index: lane})) == holds]


def _operators(values: Iterable[Value]) -> set[str]:
    steps = [each for each in values if isinstance(each, Expr) and each.operands]
    return {each.op for each in steps}.union(*(_operators(each.operands) for each in steps))


def _never(op: str, left: Value, right: Value) -> bool:
    if op in (">", ">="):
        left, right = right, left
    low, high = bounds_of(left), bounds_of(right)
    return bool(low and high and low[0] - (op in ("<=", ">=")) >= high[1])
