"""The state of tracing one function, which the macros that it calls share."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import TYPE_CHECKING, TypeVar

from irlint_checks.core.facts import Reach
from irlint_checks.evaluator.library import Dialect
from irlint_checks.evaluator.site import Site
from irlint_checks.evaluator.values import UNKNOWN, Value
from irlint_checks.evaluator.values.functions import Function
from irlint_checks.tilelang.ir.program import Access, Block, Operation
from irlint_checks.tilelang.tracing.misuses import Misuse, PlainHelper

if TYPE_CHECKING:
    from irlint_checks.tilelang.ir.kernel import Kernel
    from irlint_checks.tilelang.tracing.eager import Constants

_B = TypeVar("_B", bound=Block)


class Trace:
    def __init__(self, function: Function, instance: Mapping[str, Value]) -> None:
        self.function = function
        self.instance = dict(instance)
        """The values from outside that the function uses."""
        self.steps = function.scope.steps
        self.block = Block(function.site)
        self.statement = function.site
        self.kernel: Kernel | None = None
        self.kernels: list[Kernel] = []
        self.parameters: list[Value] = []
        self.options: list[Value] = []
        """What `T.annotate_pass_configs` was given."""
        self.constants: Constants | None = None
        self.conditions = 0
        """How many conditional expressions on device values are being evaluated."""
        self.obscured = 0
        """How many conditions around this point may pick some of the threads, for all we know."""
        self.pending: dict[Operation, Function] = {}
        """Operations that a plain function made. They count once the kernel gets hold of them."""
        self.prefix = "T"
        self.flow = function.site.evaluator.flow
        self.doubts = self.flow.doubts + self.flow.guards

    @property
    def maybe(self) -> bool:
        return self.flow.doubts + self.flow.guards > self.doubts

    def record(self, operation: Operation) -> None:
        operation.block, operation.maybe = self.block, self.maybe
        operation.threads = UNKNOWN if self.obscured else self.block.threads
        if not isinstance(operation, Access) or operation.value:
            self.count_statement()
        if self.kernel and not self.block.dead:
            self.kernel.operations.append(operation)

    def count_statement(self) -> None:
        if self.block.maybe or not self.maybe:
            self.block.statements += 1

    @contextmanager
    def inside(self, block: _B) -> Iterator[_B]:
        outer = block.parent = self.block
        self.count_statement()
        block.threads = UNKNOWN if self.obscured else outer.threads
        block.lanes, block.maybe, block.statement = outer.lanes, self.maybe, self.statement
        block.entering = outer.entering
        block.nest = outer.nest or block.nest
        block.conditional |= outer.conditional
        block.dead |= outer.dead
        self.block = block
        try:
            yield block
        finally:
            block.closed, self.block = True, outer


class Traced(Dialect):
    """The base of TileLang's dialect, by which values find the trace."""

    trace: Trace


def trace_of(site: Site) -> Trace | None:
    dialect = site.evaluator.dialect
    return dialect.trace if isinstance(dialect, Traced) else None


def report(misuse: Misuse) -> None:
    evaluator, trace = misuse.site.evaluator, trace_of(misuse.site)
    misuse.trail = evaluator.trail
    if trace:
        misuse.prefix = trace.prefix
    # A plain helper may look at what it is given, and take another way for each kind of operand.
    adapts = trace and trace.maybe and plain_helper(misuse.site)
    if misuse.trail.reach is not Reach.GUARDED and not adapts:
        evaluator.emit(misuse)


def plain_helper(site: Site) -> Function | None:
    """The function that is running, if a kernel called it and TileLang does not rewrite it."""
    evaluator = site.evaluator
    function = evaluator.frame.function
    if evaluator.frame.dialect or not (function and trace_of(site)):
        return None
    for frame in evaluator.frames:
        outer = frame.function
        if frame.dialect and outer and stands_in(function.site, outer):
            return None
    return function


def stands_in(site: Site, function: Function) -> bool:
    line, node = getattr(site.node, "lineno", 0), function.node
    return site.module is function.site.module and node.lineno <= line <= (node.end_lineno or 0)


def needs_macro(site: Site, what: str) -> bool:
    """Reports kernel syntax in a plain function, if that is where it stands."""
    if function := plain_helper(site):
        report(PlainHelper(site, function=function, what=what))
    return function is not None
