"""Facts about code that fails, or loses something, while TileLang traces it.

What needs only words is a refusal. A `Misuse` is for a rule that has more to do, such as a fix.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from irlint_checks.core.facts import Fact
from irlint_checks.evaluator.site import Site
from irlint_checks.evaluator.values import Value
from irlint_checks.python.faults import Refuser

if TYPE_CHECKING:
    from irlint_checks.evaluator.values.functions import Function
    from irlint_checks.tilelang.ir.buffers import Buffer
    from irlint_checks.tilelang.tracing.bindings import Binding

INDEX_COUNT = Refuser("tilelang/index-count")
INVALID_LAYOUT = Refuser("tilelang/invalid-layout")
KERNEL_RETURN = Refuser("tilelang/kernel-return")
UNBOUND_CONST = Refuser("tilelang/unbound-const")
UNPACK_COUNT = Refuser("tilelang/unpack-count")


@dataclass(eq=False)
class Misuse(Fact):
    site: Site
    prefix: str = "T"
    """What the file calls `tilelang.language`. The trace fills it in."""


@dataclass(eq=False, kw_only=True)
class PythonOnDevice(Misuse):
    """Something that only Python numbers can do is done with a device value."""

    name: str
    """An operator, the dotted name of a function, `.method`, or `[]` for indexing a list."""
    operands: Sequence[Value]


@dataclass(eq=False, kw_only=True)
class OperandTypes(Misuse):
    """An operator or a function is given a type that it does not take."""

    op: str
    """An operator, the name of a function, or `if` for a condition."""
    operands: Sequence[Value]


@dataclass(eq=False, kw_only=True)
class NotAnInteger(Misuse):
    what: str
    value: Value


@dataclass(eq=False, kw_only=True)
class BufferArithmetic(Misuse):
    """A buffer, or a slice of one, is taken for a number or an array."""

    op: str
    """An operator, a function, `.method`, `=` for a store, `if`, or `[]` before what
    is done to a slice."""
    buffer: Buffer


@dataclass(eq=False, kw_only=True)
class ExpiredName(Misuse):
    name: str
    binding: Binding


@dataclass(eq=False, kw_only=True)
class LostAssignment(Misuse):
    name: str
    binding: Binding
    in_loop: bool = False
    """Whether it is an update in a loop. Otherwise it stands under a condition."""


@dataclass(eq=False, kw_only=True)
class PlainHelper(Misuse):
    """A function without `@T.macro` uses what only a kernel's own code can."""

    function: Function
    what: str
    fails: bool = True


@dataclass(eq=False, kw_only=True)
class UnsupportedSyntax(Misuse):
    kind: str


@dataclass(eq=False)
class BadCall(Misuse):
    """Arguments that do not fit a signature."""


@dataclass(eq=False, kw_only=True)
class ApiCall(BadCall):
    """A call of TileLang's own that not every release takes."""

    name: str
    positional: int
    keywords: tuple[str, ...]


@dataclass(eq=False, kw_only=True)
class MacroCall(BadCall):
    macro: Function
    problem: str
    only_surplus_keyword: bool


@dataclass(eq=False, kw_only=True)
class NotABuffer(BadCall):
    """A number, or the result of a tile operation, stands where a buffer must."""

    value: Value


@dataclass(eq=False)
class OutputShape(BadCall):
    """`T.empty` is given a buffer's own `.shape`, or bare extents before the dtype."""


@dataclass(eq=False, kw_only=True)
class LaunchGrid(Misuse):
    """`T.Kernel` is given too many extents, or all of them in one sequence."""

    extents: Sequence[Value]


@dataclass(eq=False, kw_only=True)
class UnknownDType(Misuse):
    value: Value


@dataclass(eq=False, kw_only=True)
class AnnotationName(Misuse):
    function: Function
