"""Whether TVM loads a database, by the rules' errors, whichever rules the user has switched off."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from functools import cache

from irlint_checks.catalog import load_rule, rule_names
from irlint_checks.core.facts import Fact
from irlint_checks.core.finding import Finding, Severity
from irlint_checks.core.rule import Rule
from irlint_checks.core.selection import Choice, Selection
from irlint_checks.core.toolchains import Release
from irlint_checks.core.verdict import judge
from irlint_checks.tuning.tables import TVM


def errors(facts: Iterable[Fact], *releases: Release) -> Iterator[Finding]:
    """What stops the load on any of the releases."""
    selection = Selection(TVM, Choice(releases, "the database"), (), "", True)
    for fact in facts:
        for rule in _fatal_rules():
            if isinstance(fact, rule.reads):
                findings = judge(rule, fact, selection)
                yield from (each for each in findings if each.severity is Severity.ERROR)


def releases_that_load(facts: Iterable[Fact]) -> tuple[Release, ...]:
    """Oldest first. It takes one pass over the file."""
    releases = TVM.releases
    for fact in facts:
        if any(errors([fact], *releases)):
            releases = tuple(each for each in releases if not any(errors([fact], each)))
            if not releases:
                break
    return releases


@cache
def _fatal_rules() -> list[Rule]:
    rules = map(load_rule, rule_names("tuning"))
    return [rule for rule in rules if rule.severity is Severity.ERROR]
