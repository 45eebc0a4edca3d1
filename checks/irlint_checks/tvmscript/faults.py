"""Faults that say where their values come from."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Self

from irlint_checks.core.facts import Fact
from irlint_checks.core.finding import Proposals, Related, Severity
from irlint_checks.core.rule import Fault, Setup
from irlint_checks.evaluator.site import Site
from irlint_checks.evaluator.values import Value
from irlint_checks.evaluator.values.provenance import is_guessed, origins


def fault(
    site: Site,
    message: str,
    *values: Value,
    severity: Severity | None = None,
    related: Sequence[Related] = (),
    fixes: Proposals | None = None,
) -> Fault:
    """`values` are those that the fault rests on."""
    location = site.location
    return Fault(
        location,
        message,
        severity=severity,
        related=(*related, *origins(values, location)),
        guessed=is_guessed(*values),
        fixes=fixes,
    )


def doubt(setup: Setup, first: str) -> Severity | None:
    """A development build of the release that brought a change may not have it yet."""
    is_early = setup.ask(lambda release: release.is_dev and release.known == first)
    return Severity.WARNING if is_early else None


@dataclass(kw_only=True, eq=False)
class Refusal(Fact):
    """A step that the model could not take, because TVM would not take it either.

    Type inference and schedule primitives have to find these to know their own results. Each
    subclass is read by one rule.
    """

    site: Site
    message: str
    values: Sequence[Value] = ()
    since: str | None = None
    before: str | None = None
    """The first release that accepts it."""
    severity: Severity | None = None
    related: Sequence[Related] = ()
    fixes: Proposals | None = None

    @classmethod
    def at(cls, site: Site, message: str, *values: Value, **details: Any) -> Self:
        return cls(trail=site.evaluator.trail, site=site, message=message, values=values, **details)

    @classmethod
    def note(cls, site: Site, message: str, *values: Value, **details: Any) -> None:
        site.evaluator.emit(cls.at(site, message, *values, **details))

    @classmethod
    def error(cls, site: Site, message: str, *values: Value, **details: Any) -> Refused:
        return Refused(cls.at(site, message, *values, **details))

    def faults(self, setup: Setup) -> Iterator[Fault]:
        if (self.since and setup.before(self.since)) or (self.before and setup.since(self.before)):
            return
        yield fault(
            self.site,
            self.message,
            *self.values,
            severity=self.severity or (doubt(setup, self.since) if self.since else None),
            related=self.related,
            fixes=self.fixes,
        )


class Refused(Exception):
    """Abandons an operation, whose result is then unknown."""

    def __init__(self, refusal: Refusal) -> None:
        self.refusal = refusal


class UnsupportedSyntax(Refusal):
    """Python that the parser of TVMScript has no meaning for."""


class PythonOnDeviceValue(Refusal):
    """One of Python's own operations, on a value that is not there until the program runs."""


class UndefinedName(Refusal):
    """A name that is read where it is not bound."""


class RedefinedName(Refusal):
    """A name that is bound twice in one scope of a PrimFunc."""


class UnboundSize(Refusal):
    """A symbolic size that is used, though nothing gives it a value."""


class UnpackCount(Refusal):
    """More or fewer targets than values."""


class BlockAxis(Refusal):
    """A declaration of axes that does not fit its loops, or its place."""


class BlockClause(Refusal):
    """A clause that is repeated, misplaced or given the wrong thing."""


class IndexCount(Refusal):
    """A subscript that is not one element, where one is needed."""


class TensorShape(Refusal):
    """Shapes or axes that a Relax operator or a built function cannot take."""


class TensorDtype(Refusal):
    """Dtypes that a Relax operator or a built function cannot take."""


class NotATensor(Refusal):
    """A number or a tuple where Relax needs a tensor."""


class InvalidAnnotation(Refusal):
    """A Relax annotation that is malformed, or contradicts its value."""


class DataflowOutput(Refusal):
    """An `R.output` that is repeated, misplaced or given the wrong thing."""


class ImpureCall(Refusal):
    """A call with side effects where Relax allows none."""


class SplitFactors(Refusal):
    """Factors that a loop cannot be split by."""


class StaleLoop(Refusal):
    """A loop or block that an earlier primitive replaced."""


class MissingBlock(Refusal):
    """A block, function or buffer that the schedule does not have."""


class ReductionLoop(Refusal):
    """A primitive that needs a spatial loop and gets a reduction loop, or the reverse."""


class LoopStructure(Refusal):
    """Loops that do not stand as a primitive needs them to."""


class BlockMove(Refusal):
    """A block that cannot be inlined, or moved to a loop."""
