"""What a rule is made of."""

from __future__ import annotations

import sys
from collections.abc import Callable, Iterable, Sequence
from dataclasses import KW_ONLY, dataclass
from typing import Any, TypeVar

from irlint_checks.core.facts import Fact
from irlint_checks.core.finding import Location, Proposals, Related, Severity
from irlint_checks.core.hardware import Target
from irlint_checks.core.selection import Selection
from irlint_checks.core.toolchains import Release, version

_F = TypeVar("_F", bound=Fact)
_T = TypeVar("_T")


class Setup:
    """One release and one target, as a rule sees them.

    It remembers what the rule asked, so that the rule runs again only for releases and targets
    that would get other answers. A narrow question (`since`) is cheaper than `release`.
    """

    __slots__ = ("_release", "_target", "questions", "read_target", "selection")

    def __init__(self, selection: Selection, release: Release, target: Target | None) -> None:
        self.selection = selection
        self._release = release
        self._target = target
        self.questions: list[tuple[Callable[[Release], object], object]] = []
        self.read_target = False

    def ask(self, question: Callable[[Release], _T]) -> _T:
        """Anything that depends on the release, such as a row of a table."""
        answer = question(self._release)
        self.questions.append((question, answer))
        return answer

    def since(self, first: str) -> bool:
        threshold = version(first)
        return self.ask(lambda release: release.version >= threshold)

    def before(self, first_without: str) -> bool:
        return not self.since(first_without)

    @property
    def stands_in(self) -> bool:
        """Whether the release is outside the known ones, so that the nearest stands in."""
        return self.ask(lambda release: release.stands_in)

    @property
    def debug(self) -> bool:
        return self.ask(lambda release: release.debug)

    @property
    def release(self) -> Release:
        return self.ask(lambda release: release)

    @property
    def target(self) -> Target:
        """Only for a toolchain that has targets."""
        assert self._target is not None
        self.read_target = True
        return self._target


@dataclass(slots=True)
class Fault:
    """What a rule finds on one setup. The releases and targets are added to its message later."""

    location: Location
    message: str
    _: KW_ONLY
    severity: Severity | None = None
    """The rule's own, unless given."""
    related: Sequence[Related] = ()
    guessed: bool = False
    """It rests on guessed values, which makes it a warning at most."""
    fixes: Proposals | None = None


@dataclass(kw_only=True, eq=False)
class Refusal(Fact):
    """A fault that a model finds by itself, as it must to know what an operation gives."""

    rule: str

    def faults(self, setup: Setup) -> Iterable[Fault]:
        raise NotImplementedError


@dataclass(frozen=True)
class Rule:
    name: str
    severity: Severity
    reads: type[Fact]
    check: Callable[[Any, Setup], Iterable[Fault]]
    module: str

    @property
    def domain(self) -> str:
        return self.name.partition("/")[0]

    @property
    def page(self) -> str:
        """The rule's documentation in Markdown: the docstring of its module."""
        return (sys.modules[self.module].__doc__ or "").strip()

    @property
    def summary(self) -> str:
        return self.page.partition("\n")[0]


def rule(
    name: str, reads: type[_F], severity: Severity = Severity.ERROR
) -> Callable[[Callable[[_F, Setup], Iterable[Fault]]], Rule]:
    """Declares a rule, which is called with each fact of the type that it reads."""
    return lambda check: Rule(name, severity, reads, check, check.__module__)


def refusals_only(name: str, module: str) -> Rule:
    """Declares a rule that has a page, and whose faults are all refusals that name it."""
    return Rule(name, Severity.ERROR, Refusal, lambda fact, setup: fact.faults(setup), module)
