"""Loops that run on the device."""

from __future__ import annotations

import ast
from collections.abc import Callable, Mapping, Sequence
from functools import partial

from irlint_checks.core.wording import counted
from irlint_checks.evaluator.site import Call, Site
from irlint_checks.evaluator.syntax.operators import operate
from irlint_checks.evaluator.values import UNKNOWN, Body, Const, Value, as_int
from irlint_checks.evaluator.values.containers import List, Tuple
from irlint_checks.tensors.dtypes import INT32
from irlint_checks.tilelang.ir.program import Loop
from irlint_checks.tilelang.ir.scalars import Expr, expect_integer, use
from irlint_checks.tilelang.tracing.misuses import UNPACK_COUNT, NotAnInteger
from irlint_checks.tilelang.tracing.trace import needs_macro, report, trace_of

_ZERO, _ONE = Const(0), Const(1)


class Iteration(Value):
    """`T.Parallel(...)` and its like, before a `for` runs over it."""

    def __init__(
        self,
        kind: str,
        site: Site,
        extents: Sequence[Value],
        options: Mapping[str, Value] | None = None,
        start: Value = _ZERO,
        step: Value = _ONE,
    ) -> None:
        self.kind, self.site, self.start, self.step = kind, site, start, step
        self.extents = [_expect_extent(extent, site) for extent in extents]
        self.options = {name: v for name, v in (options or {}).items() if not v.is_none()}

    def loop(self, site: Site, body: Body) -> bool:
        trace = trace_of(site)
        if not trace or needs_macro(self.site, "a loop on the device"):
            return False
        use(self.start, *self.extents)
        loop = Loop(self.site, kind=self.kind, extents=self.extents, options=self.options)
        loop.variables = [self._variable(extent, loop) for extent in self.extents]
        loop.nest = loop if self.kind == "parallel" else None
        sizes = [as_int(extent) for extent in self.extents]
        loop.dead = any(size is not None and size <= 0 for size in sizes)
        values: list[Value] = list(loop.variables)
        if self.step is not _ONE:
            values = [operate("+", (self.start, operate("*", (*values, self.step), site)), site)]
        with trace.inside(loop):
            if trace.kernel and not loop.dead:
                trace.kernel.loops.append(loop)
            body(bound_to(getattr(site.node, "target", None), values, self.site))
        return True

    def _variable(self, extent: Value, loop: Loop) -> Expr:
        first, count = as_int(self.start) if self.step is _ONE else 0, as_int(extent)
        bounds = None if first is None or not count else (first, first + count - 1)
        return Expr("var", self.site, dtype=INT32, bounds=bounds, meaning=loop)


def bound_to(target: ast.AST | None, values: Sequence[Value], construct: Site) -> Value:
    """What a `for` or `with` target gets: one variable as it is, several as a tuple."""
    if isinstance(target, (ast.Tuple, ast.List)):
        starred = any(isinstance(each, ast.Starred) for each in target.elts)
        if len(target.elts) != len(values) and not starred:
            site = construct.at(target)
            _refuse_targets(site, len(target.elts), len(values))
            return UNKNOWN
        return Tuple(values)
    if len(values) > 1 and isinstance(target, ast.Name):
        return Several(values, construct.at(target))
    return values[0] if values else UNKNOWN


class Several(Tuple):
    """Several variables under one name, which is legal until it is taken for one of them."""

    __slots__ = ("_target",)

    def __init__(self, values: Sequence[Value], target: Site) -> None:
        super().__init__(values)
        self._target = target

    def operate(self, op: str, operands: Sequence[Value], site: Site) -> Value | None:
        if op in ("==", "!=") or all(isinstance(each, (Tuple, List)) for each in operands):
            return None
        if op == "+" and not any(isinstance(each, (Const, Expr)) for each in operands):
            return None
        self.taken_for_one()
        return UNKNOWN

    def taken_for_one(self) -> None:
        _refuse_targets(self._target, 1, len(self.values))


def counted_loop(
    kind: str, site: Site, bounds: Sequence[Value], options: Mapping[str, Value]
) -> Value:
    """`bounds` are as for `range`."""
    given = [bound for bound in bounds if not bound.is_none()]
    if not 1 <= len(given) <= 3:
        return UNKNOWN
    start, stop, step = (*(given if len(given) > 1 else (_ZERO, *given)), _ONE)[:3]
    start, stop, step = (_expect_extent(bound, site) for bound in (start, stop, step))
    extent = stop if as_int(start) == 0 else operate("-", (stop, start), site)
    if as_int(step) == 1:
        return Iteration(kind, site, (extent,), options, start)
    length, stride = as_int(extent), as_int(step)
    count: Value = UNKNOWN
    if length is not None and stride:
        count = Const.computed(-(-length // stride), (extent, step), "ceildiv")
    return Iteration(kind, site, (count,), options, start, step)


def _expect_extent(value: Value, site: Site) -> Value:
    if isinstance(value, (Tuple, List)):
        report(NotAnInteger(site, what="extent", value=value))
        return UNKNOWN
    return expect_integer(value, "extent", site)


def _counted(kind: str, call: Call) -> Value:
    names = ("start", "stop") if kind == "pipelined" else ("start", "stop", "step")
    bounds = [call.get(position, name) for position, name in enumerate(names)]
    options = dict(zip(("num_stages", "order", "stage"), call.args[len(names) :], strict=False))
    options |= {name: value for name, value in call.keywords.items() if name not in names}
    if not call.complete:
        return call.escape()
    return counted_loop(kind, call.site, [bound for bound in bounds if bound], options)


def _nest(kind: str, call: Call) -> Value:
    if not call.complete or not call.args:
        return call.escape()
    return Iteration(kind, call.site, call.args, call.keywords)


def _persistent(call: Call) -> Value:
    domain = call.require(0, "domain").items()
    if not domain:
        return call.escape()
    return Iteration("persistent", call.site, domain, {"wave_size": call.require(1, "wave_size")})


_KINDS = ("serial", "unroll", "vectorized")


def _refuse_targets(site: Site, names: int, extents: int) -> None:
    message = f"{counted(names, 'name')} for {counted(extents, 'extent')}: each needs one"
    UNPACK_COUNT.note(site, message)


CALLS: dict[str, Callable[[Call], Value]] = {
    **{name: partial(_counted, name) for name in _KINDS},
    **{name.title(): partial(_counted, name) for name in _KINDS},
    "Pipelined": partial(_counted, "pipelined"),
    "Parallel": partial(_nest, "parallel"),
    "grid": partial(_nest, "serial"),
    "Persistent": _persistent,
}
