"""Where a kernel's names were bound. A name ends with its `if` or `for`, unlike in Python."""

from __future__ import annotations

import ast
from dataclasses import dataclass

from irlint_checks.evaluator.journal import Store
from irlint_checks.evaluator.site import Site
from irlint_checks.evaluator.values import UNKNOWN, Const, Value
from irlint_checks.tilelang.ir.buffers import Buffer, Region, Variable
from irlint_checks.tilelang.ir.program import Block, Branch, Loop
from irlint_checks.tilelang.ir.scalars import Expr
from irlint_checks.tilelang.tracing.misuses import ExpiredName, LostAssignment
from irlint_checks.tilelang.tracing.trace import Trace, report


@dataclass(eq=False)
class Binding(Value):
    site: Site
    """The name."""
    statement: Site
    value: Value
    block: Block
    earlier: Binding | None
    """The binding that it replaced."""
    top: Site | None = None
    """Once it has expired: the outermost statement around it that has ended."""

    @property
    def is_update(self) -> bool:
        return isinstance(self.statement.node, ast.AugAssign)

    @property
    def expires(self) -> bool:
        """Adding to a Python number builds an expression that no block owns."""
        if self.is_update and self.earlier and not self.earlier.expires:
            return False
        return isinstance(self.value, (Expr, Buffer, Region, Variable))

    def outer(self) -> Binding | None:
        """The latest binding before it in a block around it."""
        around = list(self.block.outwards())[1:]
        binding = self.earlier
        while binding and binding.block not in around:
            binding = binding.earlier
        return binding

    def join(self, other: Value) -> Value:
        return UNKNOWN


class Bindings:
    """Those of one function or macro."""

    def __init__(self, trace: Trace) -> None:
        self._trace = trace
        self._latest: Store = {}
        self._lost: dict[str, LostAssignment] = {}

    def has_expired(self, name: str) -> bool:
        binding = self._latest.get(name)
        return isinstance(binding, Binding) and binding.block.closed and binding.expires

    def bind(self, name: str, value: Value, site: Site, statement: Site) -> None:
        known = self._latest.get(name)
        earlier = known if isinstance(known, Binding) else None
        binding = Binding(site, statement, value, self._trace.block, earlier)
        self._trace.flow.state.write(self._latest, name, binding)
        updates = binding.is_update and isinstance(value, (Const, Expr)) and not self._trace.maybe
        if earlier and updates and _repeats_between(binding.block, earlier.block):
            self._lost[name] = LostAssignment(site, name=name, binding=binding, in_loop=True)

    def read(self, name: str, site: Site) -> bool:
        """False if the name can no longer be used."""
        binding = self._latest.get(name)
        if not isinstance(binding, Binding) or not binding.block.closed or name == "_":
            return True
        if _is_other_side(binding.block, self._trace.block):
            return True
        binding.top = [block.statement for block in binding.block.outwards() if block.closed][-1]
        if binding.expires or _uses_closed_loop(binding.value):
            self._lost.pop(name, None)
            report(ExpiredName(site, name=name, binding=binding))
            self._trace.flow.state.write(self._latest, name, UNKNOWN)
            return False
        if _loses_condition(binding):
            report(LostAssignment(binding.site, name=name, binding=binding))
            self._trace.flow.state.write(self._latest, name, UNKNOWN)
        return True

    def finish(self) -> None:
        for lost in self._lost.values():
            report(lost)


def _repeats_between(inner: Block, outer: Block) -> bool:
    around = set(outer.outwards())
    loops = (b for b in inner.outwards() if b not in around and isinstance(b, Loop))
    return not outer.closed and any(loop.sizes != (1,) and not loop.dead for loop in loops)


def _is_other_side(bound: Block, present: Block) -> bool:
    """The two sides of an `if` are one scope."""
    return isinstance(bound, Branch) and any(b.site == bound.site for b in present.outwards())


def _uses_closed_loop(value: Value) -> bool:
    loops = (v.meaning for v in value.variables) if isinstance(value, Expr) else ()
    return any(isinstance(loop, Loop) and loop.closed and loop.sizes != (1,) for loop in loops)


def _loses_condition(binding: Binding) -> bool:
    earlier, value = binding.earlier, binding.value
    skipped = any(isinstance(block, Branch) and block.closed for block in binding.block.outwards())
    if not (skipped and earlier and earlier.block is not binding.block):
        return False
    if isinstance(earlier.value, Const) and isinstance(value, Const):
        return isinstance(value.value, (int, float)) and earlier.value.value != value.value
    return isinstance(earlier.value, (Const, Expr)) and isinstance(value, (Const, Expr))
