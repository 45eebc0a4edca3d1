"""Variables, and the frames of running code."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from irlint_checks.evaluator.journal import Store

if TYPE_CHECKING:
    from irlint_checks.evaluator.flow import Exit
    from irlint_checks.evaluator.library import Dialect
    from irlint_checks.evaluator.values import Value
    from irlint_checks.evaluator.values.containers import List
    from irlint_checks.evaluator.values.functions import Function
    from irlint_checks.evaluator.values.modules import Module


class Scope:
    __slots__ = ("captured", "is_class", "outer_names", "parent", "steps", "variables")

    def __init__(self, parent: Scope | None, *, is_class: bool = False) -> None:
        # The names of a class body are not visible from the functions in it.
        self.parent: Scope | None = parent.parent if parent and parent.is_class else parent
        self.is_class: bool = is_class
        self.captured = False
        self.steps: tuple[str, ...] = parent.steps if parent else ()
        """See `Trail.steps`."""
        self.variables: Store = {}
        self.outer_names: dict[str, Scope] = {}
        """Where the names declared `global` or `nonlocal` live."""

    def capture(self) -> None:
        """A function that is defined here can reach these variables after their frame has ended."""
        scope: Scope | None = self
        while scope is not None and not scope.captured:
            scope.captured, scope = True, scope.parent

    def find(self, name: str) -> Scope | None:
        """The scope that holds a name."""
        scope: Scope | None = self
        while scope is not None and name not in scope.variables:
            scope = scope.outer_names.get(name) or scope.parent
        return scope


@dataclass(slots=True)
class Frame:
    module: Module
    scope: Scope
    function: Function | None = None
    dialect: Dialect | None = None
    """Set if a DSL gives this function's statements their meaning."""
    returns: Exit | None = None
    breaks: list[Exit] = field(default_factory=list)
    continues: list[Exit] = field(default_factory=list)
    collected: Sequence[Value] = ()
    """What a list comprehension has made so far."""
    yields: List | None = None
    """What a generator has yielded so far; None if only its first value is wanted."""
