"""What a model of a library or DSL gives the evaluator."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any

from irlint_checks.core.coverage import Figures, Grade
from irlint_checks.core.facts import Fact, Fork, Note
from irlint_checks.core.hardware import Target
from irlint_checks.core.selection import Selection
from irlint_checks.core.toolchains import Release
from irlint_checks.evaluator.journal import Store
from irlint_checks.evaluator.values import UNKNOWN, Body, Value

if TYPE_CHECKING:
    from irlint_checks.evaluator.interpreter import Evaluator
    from irlint_checks.evaluator.site import Call, Site


Decode = Callable[[object], Value]


class Library:
    """The meaning of the names under some import roots. One is made for each evaluation."""

    gives_facts = True
    """False for one that only carries values, so that code which uses nothing else is skipped."""
    fork: Fork | None = None
    """Set if the file turns out to be for a fork of the library."""

    def __init__(self, evaluator: Evaluator) -> None:
        self.evaluator = evaluator
        self.state: Store = {}
        """What the library keeps for the whole process. It is written through the journal."""

    def circumstances(self) -> Mapping[str, Value]:
        """What a call into another file takes along. It is that file's `state` for the call."""
        return self.state

    def resolve(self, name: str, site: Site) -> Value | None:
        """Called at each use of a dotted name. None leaves it an `External`."""
        return None

    def call(self, name: str, call: Call) -> Value:
        """A call of an `External`. Use `call.escape()` if it may change its arguments."""
        return UNKNOWN

    def operate(self, op: str, operands: Sequence[Value], site: Site) -> Value | None:
        """For its values to hand on an operator that needs the rest of the model."""
        return None

    def inherited(self, base: str, instance: Value, name: str, site: Site) -> Value | None:
        """An attribute that an object of the user's gets from one of the library's classes."""
        return None

    def is_instance(self, instance: Value, name: str) -> bool | None:
        """Whether an object of the user's, or a plain value, is of one of the library's classes."""
        return None

    def parameter(
        self, name: str, annotation: Value, indirect: Mapping[str, Value] | None, site: Site
    ) -> Value | None:
        """A value for a parameter of a function that nothing calls.

        For a test, `indirect` holds what pytest would hand to its fixtures; else it is None.
        """
        return None

    def misfit(self, site: Site, problem: str, values: Sequence[Value]) -> None:
        """Code outside the library fails on these values, which may have come from it."""

    def explore(self, instance: Value, site: Site) -> None:
        """Sees an object of a class that nothing in sight makes, as its constructor leaves it."""

    def finish(self) -> None:
        """Called once, after all evaluation, for facts about the file as a whole."""

    def notes(self, fact: Fact, targets: Sequence[Target]) -> Iterable[Note]:
        """What an editor shows for one of its facts, if that takes more than the fact knows."""
        return ()

    def figures(self, fact: Fact, selection: Selection) -> Figures:
        """For an instance of one of its units."""
        return Figures()

    def recorded(self, description: Mapping[str, Any], decode: Decode) -> Value:
        """One of its values, from the form in which a recording has it."""
        return UNKNOWN

    def grades(self, facts: Sequence[object]) -> Iterable[Grade]:
        """For the instances of its units, among these facts."""
        return ()

    def flush(self) -> None:
        """Emits the facts that it has held back in case code was still to come for them."""

    def allows(self, release: Release) -> bool:
        """Whether the file's use of the library fits a release."""
        return True


class Dialect:
    """The meaning of Python's syntax inside a DSL's function. Each hook defaults to Python's own.

    `call`, `operate` and `subscript` also reach into the plain functions that it calls.
    """

    def statement(self, site: Site) -> bool:
        """Sees each statement first. True means that it has been dealt with."""
        return False

    def discard(self, value: Value, site: Site) -> None:
        """The value of an expression statement."""

    def bind(self, name: str, value: Value, site: Site) -> Value:
        """What a name holds after a value is assigned to it. `site` is the name."""
        return value

    def annotate(self, annotation: Value, value: Value | None, site: Site) -> Value | None:
        """What an annotated assignment assigns, if anything. `site` is the statement."""
        return value

    def read(self, name: str, value: Value | None, site: Site) -> Value:
        """What reading a name gives. `value` is None if nothing has bound it."""
        return value or UNKNOWN

    def branch(
        self,
        condition: Value,
        then: Callable[[], Value],
        otherwise: Callable[[], Value],
        site: Site,
    ) -> Value | None:
        """An `if`, a conditional expression or a `while`. None leaves it to Python."""
        return None

    def loop(self, iterable: Value, site: Site, body: Body) -> bool:
        """A `for` over something that is not the DSL's own, such as `range`."""
        return False

    def call(self, callee: Value, call: Call) -> Value | None:
        return None

    def operate(self, op: str, operands: Sequence[Value], site: Site) -> Value | None:
        return None

    def subscript(self, owner: Value, index: Value, site: Site) -> Value | None:
        return None


class External(Value):
    """A module, or something in one, that is not the project's own. Known by its dotted name."""

    __slots__ = ("library", "name")

    def __init__(self, name: str, library: Library | None) -> None:
        self.name = name
        self.library = library

    def attribute(self, name: str, site: Site) -> Value:
        return site.evaluator.external(f"{self.name}.{name}", site)

    def set_attribute(self, name: str, value: Value, site: Site) -> None:
        site.evaluator.replace(f"{self.name}.{name}", value)
        super().set_attribute(name, value, site)

    def call(self, call: Call) -> Value:
        return self.library.call(self.name, call) if self.library else call.escape()

    def is_none(self) -> bool | None:
        return False if self.library else None

    def key(self) -> Hashable:
        return External, self.name

    def join(self, other: Value) -> Value:
        return self if other.key() == self.key() else super().join(other)

    def __repr__(self) -> str:
        return f"External({self.name})"


class Native(Value):
    """A callable that a model implements."""

    __slots__ = ("function",)

    def __init__(self, function: Callable[[Call], Value]) -> None:
        self.function = function

    def call(self, call: Call) -> Value:
        return self.function(call)

    def truth(self) -> bool:
        return True


def first_argument(call: Call) -> Value:
    """A call that hands its argument back, such as a decorator that changes nothing."""
    return call.require(0)
