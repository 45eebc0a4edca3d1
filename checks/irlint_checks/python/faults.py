"""Faults that say where their values come from, and how a model reports one by itself."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from irlint_checks.core.finding import CALLED_HERE, Proposals, Related, Severity
from irlint_checks.core.rule import Fault, Refusal, Setup
from irlint_checks.evaluator.site import Relayed, Site
from irlint_checks.evaluator.values import Value
from irlint_checks.evaluator.values.provenance import is_guessed, origins


def fault(
    site: Site,
    message: str,
    values: Iterable[Value] = (),
    *,
    maybe: bool = False,
    severity: Severity | None = None,
    related: Iterable[Related] = (),
    fixes: Proposals | None = None,
) -> Fault:
    """It rests on `values`, and is at most a warning if one of them is guessed, or if `maybe`."""
    causes, location = tuple(values), site.location
    if isinstance(site, Relayed):
        related = (*related, site.via.related(CALLED_HERE))
    return Fault(
        location,
        message,
        severity=severity,
        related=list(dict.fromkeys((*related, *origins(causes, location)))),
        guessed=maybe or is_guessed(*causes),
        fixes=fixes,
    )


def doubt(setup: Setup, first: str) -> Severity | None:
    """A development build of the release that brought a change may not have it yet."""
    is_early = setup.ask(lambda release: release.is_dev and release.known == first)
    return Severity.WARNING if is_early else None


@dataclass(kw_only=True, eq=False)
class RefusedStep(Refusal):
    site: Site
    message: str
    values: Sequence[Value] = ()
    since: str | None = None
    before: str | None = None
    """The first release that accepts it."""
    maybe: bool = False
    severity: Severity | None = None
    related: Sequence[Related] = ()
    fixes: Proposals | None = None

    def faults(self, setup: Setup) -> Iterator[Fault]:
        if (self.since and setup.before(self.since)) or (self.before and setup.since(self.before)):
            return
        yield fault(
            self.site,
            self.message,
            self.values,
            maybe=self.maybe,
            severity=self.severity or (doubt(setup, self.since) if self.since else None),
            related=self.related,
            fixes=self.fixes,
        )


class Refused(Exception):
    """Abandons an operation, whose result is then unknown."""

    def __init__(self, refusal: RefusedStep) -> None:
        self.refusal = refusal


class Refuser(NamedTuple):
    """Reports under one rule. The details are the other fields of `RefusedStep`."""

    rule: str

    def note(self, site: Site, message: str, *values: Value, **details: Any) -> None:
        """For a fault after which the model can go on."""
        site.evaluator.emit(self.error(site, message, *values, **details).refusal)

    def error(self, site: Site, message: str, *values: Value, **details: Any) -> Refused:
        """To be raised. Whoever catches it emits the refusal."""
        details |= {"site": site, "message": message, "values": values}
        return Refused(RefusedStep(trail=site.evaluator.trail, rule=self.rule, **details))
