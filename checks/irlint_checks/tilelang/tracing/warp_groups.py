"""The calls by which groups of warps wait for each other, and share out the registers."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial

from irlint_checks.evaluator.site import Call
from irlint_checks.evaluator.values import Value
from irlint_checks.tilelang.ir.program import RegisterLimit, Signal
from irlint_checks.tilelang.ir.scalars import use
from irlint_checks.tilelang.tracing.tiles import emit, region_at


def _signal(call: Call, *, waits: bool) -> Value:
    barrier = region_at(call, 0, "mbarrier", "barrier") if _is_barrier(call) else None
    if not barrier:
        return call.escape()
    use(*call.args[1:])
    return emit(Signal(call.site, barrier, call.require(1, "parity") if waits else None))


def _is_barrier(call: Call) -> bool:
    """Early releases name a barrier by its number."""
    return not call.require(0, "mbarrier", "barrier").is_data


def _register_limit(call: Call) -> Value:
    return emit(RegisterLimit(call.site, call.require(0, "reg_count")))


_ARRIVALS = "barrier_arrive mbarrier_arrive mbarrier_arrive_expect_tx cp_async_barrier_noinc"
CALLS: dict[str, Callable[[Call], Value]] = {
    **dict.fromkeys(_ARRIVALS.split(), partial(_signal, waits=False)),
    **dict.fromkeys(("barrier_wait", "mbarrier_wait_parity"), partial(_signal, waits=True)),
    **dict.fromkeys(("set_max_nreg", "inc_max_nreg", "dec_max_nreg"), _register_limit),
}
