"""What Python's syntax means in a kernel or a macro."""

from __future__ import annotations

import ast
from collections.abc import Callable
from functools import partial

from irlint_checks.core.facts import Reach
from irlint_checks.evaluator.library import External
from irlint_checks.evaluator.site import Call, Relayed, Site
from irlint_checks.evaluator.stdlib.builtins import range_bounds
from irlint_checks.evaluator.values import UNKNOWN, Body, Const, Either, Unknown, Value, as_int
from irlint_checks.evaluator.values.containers import List, Tuple
from irlint_checks.tensors.torch.tensor import Tensor
from irlint_checks.tilelang.ir.buffers import (
    Buffer,
    Region,
    Variable,
    expect_buffer,
    expect_numbers,
    load,
    store,
)
from irlint_checks.tilelang.ir.program import Block, Branch, Loop, Operation
from irlint_checks.tilelang.ir.scalars import PARAMETER, Expr, expect_boolean, select, use
from irlint_checks.tilelang.tracing.bindings import Bindings
from irlint_checks.tilelang.tracing.loops import counted_loop
from irlint_checks.tilelang.tracing.misuses import PythonOnDevice, UnsupportedSyntax
from irlint_checks.tilelang.tracing.thread_ranges import narrow
from irlint_checks.tilelang.tracing.trace import Trace, Traced, report

_HOST_MODULES = ("builtins.", "math.", "torch.")
_MAKE_A_TENSOR = ("torch.empty", "torch.zeros", "torch.ones", "torch.full")
_NEED_A_NUMBER = {f"builtins.{name}" for name in ("abs", "int", "float", "round", "pow", "divmod")}
_NEED_AN_ORDER = {f"builtins.{name}" for name in ("min", "max", "sorted")}
_NEED_A_TRUTH = {f"builtins.{name}" for name in ("any", "all", "bool")}
_TAKE_ANYTHING = ("math.prod", "math.sumprod", "torch.Size", "torch.is_tensor")


class Tracer(Traced):
    """One is made for each run of a function."""

    def __init__(self, trace: Trace) -> None:
        self.trace = trace
        self.bindings = Bindings(trace)
        self._entry = trace.block
        self._statement = trace.statement

    def statement(self, site: Site) -> bool:
        self._statement = self.trace.statement = site
        node = site.node
        if isinstance(node, (ast.Break, ast.Continue)):
            return self._leave_loop(site)
        if isinstance(node, ast.Return) and self._in_control_flow():
            in_macro = site.evaluator.frame.function is not self.trace.function
            report(UnsupportedSyntax(site, kind="macro return" if in_macro else "return"))
            self._skip_rest(self._entry)
            return True
        if isinstance(node, (ast.For, ast.While)) and node.orelse:
            report(UnsupportedSyntax(site.at(node.orelse[0]), kind="loop else"))
        return False

    def discard(self, value: Value, site: Site) -> None:
        use(value)
        if isinstance(value, Operation) and value in self.trace.pending:
            del self.trace.pending[value]
            self.trace.record(value)
        elif isinstance(value, Either):  # a helper has chosen among several
            with self.trace.flow.under(Reach.MAYBE):
                for option in value.options:
                    self.discard(option, site)

    def bind(self, name: str, value: Value, site: Site) -> Value:
        old = site.evaluator.frame.scope.variables.get(name)
        assigns = not isinstance(self._statement.node, (ast.For, ast.With)) and name != "_"
        stores = assigns and isinstance(value, (Const, Expr, Unknown))
        if isinstance(old, Variable) and stores and not self.bindings.has_expired(name):
            store(old.buffer, old.indices, value, site)
            return old
        if isinstance(value, Expr) and value.op != "var":
            self.trace.count_statement()
        self.bindings.bind(name, value, site, self._statement)
        self._note(site, value)
        return value

    def annotate(self, annotation: Value, value: Value | None, site: Site) -> Value | None:
        assert isinstance(site.node, ast.AnnAssign)
        target = site.node.target
        if value is None and self.trace.constants and isinstance(target, ast.Name):
            return self.trace.constants.declare(target.id, annotation, site.at(target))
        return value

    def read(self, name: str, value: Value | None, site: Site) -> Value:
        if isinstance(value, External):
            return value
        if not self.bindings.read(name, site) or value is None:
            return UNKNOWN
        if isinstance(value, Variable):
            return load(value.buffer, value.indices, site)
        self._note(site, value)
        return value

    def branch(
        self,
        condition: Value,
        then: Callable[[], Value],
        otherwise: Callable[[], Value],
        site: Site,
    ) -> Value | None:
        expect_numbers((condition,), "if", site.at(getattr(site.node, "test", site.node)))
        if isinstance(site.node, ast.While):
            return self._while(condition, then, site.at(site.node.test))
        if isinstance(condition, Unknown) and not condition.name and isinstance(site.node, ast.If):
            return self._perhaps_on_device(condition, then, otherwise)
        if not isinstance(condition, Expr):
            return None
        if isinstance(site.node, ast.IfExp):
            self.trace.conditions += 1
            try:
                return select(site, condition, then(), otherwise())
            finally:
                self.trace.conditions -= 1
        if isinstance(site.node, ast.If) and _is_varying_element(condition, site.node.test):
            expect_boolean(condition, "if", site.at(site.node.test))
        use(condition)
        for holds, side in ((True, then), (False, otherwise)):
            self.trace.statement = site
            with self.trace.inside(Branch(site, conditional=True, condition=condition)) as block:
                narrow(block, condition, holds=holds)
                side()
        return UNKNOWN

    def loop(self, iterable: Value, site: Site, body: Body) -> bool:
        assert isinstance(site.node, (ast.For, ast.AsyncFor))
        where = site.at(site.node.iter)
        if isinstance(iterable, (Buffer, Region)) or (
            isinstance(iterable, Expr) and iterable.loads
        ):
            report(UnsupportedSyntax(where, kind="iteration"))
        elif as_int(iterable) is not None:
            report(UnsupportedSyntax(where, kind="bare extent"))
        if (bounds := range_bounds(iterable)) is not None:
            return counted_loop("serial", where, bounds, {}).loop(site, body)
        if not isinstance(iterable, Unknown):
            return False
        # It may be a loop on the device, over anything.
        mark = self.trace.flow.state.mark()
        with self.trace.inside(Loop(where, kind="unknown", extents=(UNKNOWN,), conditional=True)):
            self.trace.flow.survives(partial(body, UNKNOWN), Reach.SURE)
        self.trace.flow.state.forget(mark)
        return True

    def call(self, callee: Value, call: Call) -> Value | None:
        site, main = call.site, call.site.evaluator.main
        callers = reversed(site.evaluator.trail.calls) if site.module is not main else ()
        if via := next((c for c in callers if isinstance(c, Site) and c.module is main), None):
            call.site = Relayed(*site)
            call.site.via = via
        if not isinstance(callee, External) or not callee.name.startswith(_HOST_MODULES):
            return None
        name, operands = callee.name, call.args
        numeric = name.startswith(("math.", "torch.")) and name not in _TAKE_ANYTHING
        if numeric or name in _NEED_A_NUMBER or name == "builtins.len":
            expect_numbers(operands, name.removeprefix("builtins."), call.site)
        if name in _MAKE_A_TENSOR and operands and isinstance(operands[0], (Tuple, List)):
            operands = operands[0].items() or ()
        if name in _NEED_AN_ORDER | _NEED_A_TRUTH and len(operands) == 1:
            inner = operands[0].items() if isinstance(operands[0], (Tuple, List)) else None
            operands = (inner or operands)[: None if name in _NEED_AN_ORDER else 1]
        device = [each for each in operands if isinstance(each, Expr)]
        fails = (
            name in _NEED_A_NUMBER
            or (name in _NEED_AN_ORDER and len(operands) > 1 and not call.keywords)
            or (name in _NEED_A_TRUTH and any(each.op not in ("==", "!=") for each in device))
            or numeric
        )
        if not (device and fails):
            return None
        report(PythonOnDevice(call.site, name=name.removeprefix("builtins."), operands=call.args))
        return call.escape()

    def subscript(self, owner: Value, index: Value, site: Site) -> Value | None:
        if isinstance(owner, (Tuple, List)) and isinstance(index, Expr):
            report(PythonOnDevice(site, name="[]", operands=(index,)))
            return UNKNOWN
        indices = index.items() if isinstance(index, Tuple) else (index,)
        if any(isinstance(each, Expr) for each in indices or ()):
            expect_buffer(owner, site)
            if isinstance(owner, Tensor):
                report(PythonOnDevice(site, name="tensor[]", operands=(index,)))
                return UNKNOWN
        return None

    def _while(self, condition: Value, once: Callable[[], Value], site: Site) -> Value | None:
        if isinstance(condition, Const):
            if not condition.truth():
                return None
            if not condition.guessed:
                report(UnsupportedSyntax(site, kind="while"))
        use(condition)
        with self.trace.inside(Loop(site, kind="while", extents=(UNKNOWN,), conditional=True)):
            once()
        return UNKNOWN

    def _perhaps_on_device(
        self,
        condition: Value,
        then: Callable[[], Value],
        otherwise: Callable[[], Value],
    ) -> Value:
        """The condition may be Python's, or one that picks some of the threads."""
        self.trace.obscured += 1
        try:
            return self.trace.flow.branch(condition, then, otherwise)
        finally:
            self.trace.obscured -= 1

    def _in_control_flow(self) -> bool:
        for block in self.trace.block.outwards():
            if block is self._entry:
                break
            if isinstance(block, Branch) or (isinstance(block, Loop) and block.kind != "unknown"):
                return True
        return False

    def _leave_loop(self, site: Site) -> bool:
        """On the device, `break` and `continue` are instructions, and tracing goes on."""
        loop = next((b for b in self.trace.block.outwards() if isinstance(b, Loop)), None)
        if loop is None or not isinstance(self.trace.block, Branch):
            return False
        loop.is_left_early = True
        self._skip_rest(loop.parent)
        return True

    def _skip_rest(self, stop: Block | None) -> None:
        for block in self.trace.block.outwards():
            if block is stop:
                break
            block.conditional = True

    def _note(self, site: Site, value: Value) -> None:
        if self.trace.kernel and isinstance(value, (Const, Buffer)):
            self.trace.kernel.names.append((site, value))


def _is_varying_element(condition: Expr, test: ast.expr) -> bool:
    """An `if` on a number compiles, unless the compiler must reason about its indices."""
    varies = (v.meaning != PARAMETER and v.bounds != (0, 0) for v in condition.variables)
    direct = isinstance(test, ast.Subscript) and len(condition.loads) == 1
    return direct and not condition.vague and any(varies)
