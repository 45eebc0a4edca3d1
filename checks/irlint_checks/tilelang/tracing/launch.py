"""`T.Kernel`, its threads and its groups of warps."""

from __future__ import annotations

import ast
from collections.abc import Callable, Sequence

from irlint_checks.evaluator.site import Call, Site
from irlint_checks.evaluator.values import UNKNOWN, Body, Const, Value, as_int, as_ints
from irlint_checks.evaluator.values.containers import List, Tuple
from irlint_checks.tensors.dtypes import INT32
from irlint_checks.tilelang.ir.kernel import Kernel
from irlint_checks.tilelang.ir.program import Block, Branch
from irlint_checks.tilelang.ir.scalars import BLOCK, THREAD, Expr, expect_integer
from irlint_checks.tilelang.tracing.loops import bound_to
from irlint_checks.tilelang.tracing.misuses import LaunchGrid, NotAnInteger
from irlint_checks.tilelang.tracing.thread_ranges import restrict
from irlint_checks.tilelang.tracing.trace import report, trace_of

DEFAULT_THREADS = 128
WARP_GROUP = 128


class Launch(Value):
    def __init__(self, call: Call, family: str | None) -> None:
        self._call = call
        self._family = family

    def within(self, site: Site, body: Body) -> None:
        trace, call = trace_of(site), self._call
        if not trace or trace.kernel:
            body(UNKNOWN)
            return
        if trace.constants:
            trace.constants.at_launch()
        if isinstance(call.site.node, ast.Call) and isinstance(call.site.node.func, ast.Attribute):
            trace.prefix = call.site.at(call.site.node.func.value).text
        kernel = Kernel(
            site=call.site,
            statement=trace.statement,
            name=trace.function.name,
            threads=self._threads(),
        )
        kernel.instance, kernel.parameters = trace.instance, trace.parameters
        on_cpu = (call.get(None, "is_cpu") or Const(False)).truth() is not False
        kernel.family = "cpu" if on_cpu else self._family
        kernel.thread_variables = [_variable(e, site, THREAD) for e in kernel.threads]
        grid = self._grid()
        kernel.block_variables = [_variable(extent, site, BLOCK) for extent in grid or ()]
        doubts, trace.doubts = trace.doubts, trace.flow.doubts + trace.flow.guards
        trail = site.evaluator.trail
        try:
            with trace.inside(Block(site)) as root:
                trace.kernel, root.threads = kernel, kernel.threads[0]
                target = _target(site, trace.statement)
                body(bound_to(target, kernel.block_variables, site) if grid else UNKNOWN)
        finally:
            trace.kernel, trace.doubts = None, doubts
        kernel.finish(trail._replace(reach=max(trail.reach, trace.flow.reach), steps=trace.steps))
        trace.kernels.append(kernel)

    def _threads(self) -> Sequence[Value]:
        given = self._call.get(None, "threads")
        if given is None or given.is_none():
            return (Const(DEFAULT_THREADS),)
        extents = given.items() if isinstance(given, (Tuple, List)) else (given,)
        site = self._call.site_of(None, "threads")
        for extent in extents or ():
            if isinstance(extent, Expr) and extent.op == "var":
                report(NotAnInteger(site, what="thread count", value=extent))
        return [expect_integer(extent, "thread count", site) for extent in extents or (UNKNOWN,)]

    def _grid(self) -> Sequence[Value] | None:
        call = self._call
        if len(call.args) > 3 or any(isinstance(each, (Tuple, List)) for each in call.args):
            report(LaunchGrid(call.site, extents=call.args))
            return None
        extents = [expect_integer(extent, "extent", call.site) for extent in call.args]
        return None if call.more_args else extents


class _WarpGroups(Value):
    """`T.ws(0, 1)`"""

    def __init__(self, call: Call) -> None:
        self._groups = as_ints(call.args) if call.complete else None

    def within(self, site: Site, body: Body) -> None:
        if not (trace := trace_of(site)):
            body(UNKNOWN)
            return
        if trace.kernel:
            trace.kernel.reads_threads = True
        groups = sorted(self._groups or ())
        with trace.inside(Branch(site, conditional=True)) as block:
            block.threads = UNKNOWN
            flat = trace.kernel and len(trace.kernel.threads) == 1
            if flat and groups and groups[-1] - groups[0] + 1 == len(groups):
                wanted = range(groups[0] * WARP_GROUP, (groups[-1] + 1) * WARP_GROUP)
                restrict(block, wanted, block.parent.threads if block.parent else UNKNOWN)
            body(UNKNOWN)


def _variable(extent: Value, site: Site, meaning: str) -> Expr:
    count = as_int(extent)
    return Expr("var", site, dtype=INT32, bounds=(0, count - 1) if count else None, meaning=meaning)


def _target(site: Site, statement: Site) -> ast.AST | None:
    """What follows `as` for a context manager."""
    items = getattr(statement.node, "items", ())
    return next((item.optional_vars for item in items if item.context_expr is site.node), None)


def _of_kernel(part: Callable[[Kernel], Sequence[Value]], *, one: bool) -> Callable[[Call], Value]:
    def read(call: Call) -> Value:
        trace = trace_of(call.site)
        if not (trace and trace.kernel):
            return UNKNOWN
        trace.kernel.reads_threads = True
        values = part(trace.kernel)
        return (
            Tuple(values).item(call.get(0, "dim") or Const(0), call.site) if one else List(values)
        )

    return read


def _thread_indices(kernel: Kernel) -> Sequence[Value]:
    spare = [_variable(Const(1), kernel.site, BLOCK) for _ in range(3 - len(kernel.threads))]
    return [*kernel.thread_variables, *spare]


def _thread_extents(kernel: Kernel) -> Sequence[Value]:
    return [*kernel.threads, Const(1), Const(1)][:3]


CALLS: dict[str, Callable[[Call], Value]] = {
    **dict.fromkeys(("ws", "WarpSpecialize"), _WarpGroups),
    "get_thread_binding": _of_kernel(_thread_indices, one=True),
    "get_thread_bindings": _of_kernel(_thread_indices, one=False),
    "get_thread_extent": _of_kernel(_thread_extents, one=True),
    "get_thread_extents": _of_kernel(_thread_extents, one=False),
    "get_block_binding": _of_kernel(lambda kernel: kernel.block_variables, one=True),
}
