"""Runs a rule on every release and target in force, and settles what its faults amount to."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import NamedTuple

from irlint_checks.core.facts import Fact, Reach
from irlint_checks.core.finding import Finding, Location, Severity
from irlint_checks.core.hardware import Target
from irlint_checks.core.rule import Fault, Rule, Setup
from irlint_checks.core.selection import Selection
from irlint_checks.core.toolchains import Release
from irlint_checks.core.wording import listing


class _Hit(NamedTuple):
    """A fault, and a block of setups on all of which the rule finds it."""

    fault: Fault
    severity: Severity
    releases: Sequence[Release]
    targets: Sequence[Target | None]
    by_release: bool
    by_target: bool


def judge(rule: Rule, fact: Fact, selection: Selection) -> Iterator[Finding]:
    """One finding for each place that is at fault on some setup."""
    selection = selection.for_target(fact.target or fact.trail.premises.target)
    places: dict[tuple[Location, int], list[_Hit]] = {}
    blocks = [(selection.choice.releases, selection.possible_targets)]
    while blocks:
        releases, targets = blocks.pop()
        setup = Setup(selection, releases[-1], targets[0])
        faults = list(rule.check(fact, setup))
        alike, others = _split(releases, setup)
        covered = targets[:1] if setup.read_target else targets
        if others:
            blocks.append((others, targets))
        if len(covered) < len(targets):
            blocks.append((alike, targets[1:]))
        if not faults:
            continue
        seen: Counter[Location] = Counter()
        for fault in faults:
            seen[fault.location] += 1
            severity = rule.severity if fault.severity is None else fault.severity
            hit = _Hit(fault, severity, alike, covered, bool(setup.questions), setup.read_target)
            places.setdefault((fault.location, seen[fault.location]), []).append(hit)
    for hits in places.values():
        yield _finding(rule, fact, selection, hits)


def _split(
    releases: tuple[Release, ...], setup: Setup
) -> tuple[tuple[Release, ...], tuple[Release, ...]]:
    """The releases that answer the rule's questions as the one tried did, and the others."""
    if len(releases) == 1 or not setup.questions:
        return releases, ()
    alike: list[Release] = []
    others: list[Release] = []
    for release in releases[:-1]:
        same = all(ask(release) == answer for ask, answer in setup.questions)
        (alike if same else others).append(release)
    return (*alike, releases[-1]), tuple(others)


def _finding(rule: Rule, fact: Fact, selection: Selection, hits: list[_Hit]) -> Finding:
    lead = max(hits, key=lambda hit: (hit.severity, hit.releases[-1].version))
    fault, severity = lead.fault, lead.severity
    worst = [hit for hit in hits if hit.severity == severity]
    same = [hit for hit in worst if hit.fault.message == fault.message]
    message = fault.message + _where(same, selection)
    if others := _where([hit for hit in worst if hit.fault.message != fault.message], selection):
        message += f" (likewise{others})"
    if severity is Severity.ERROR:
        if not _certain(worst, selection):
            severity = Severity.WARNING
            message += _how_to_settle(worst, selection)
        if fault.guessed or fact.trail.reach is Reach.MAYBE:
            severity = Severity.WARNING
    target = lead.targets[0] if lead.by_target else None
    example = (lead.releases[-1].label, target.name if target else None)
    related = tuple(fault.related)
    return Finding(
        rule.name,
        severity,
        message,
        fault.location,
        related,
        example,
        fault.fixes,
        cause=fault.message,
    )


def _certain(hits: Sequence[_Hit], selection: Selection) -> bool:
    """Whether something that the user named fails, whatever they have of what they did not name."""
    releases, targets = selection.choice.releases, selection.possible_targets
    named, any_target = selection.choice.named, not selection.targets
    if len(hits) == 1:
        every_release, every_target = hits[0].releases == releases, hits[0].targets == targets
        return (named or every_release) and (every_target or not any_target)
    failing = {(r.label, t) for hit in hits for r in hit.releases for t in hit.targets}
    return any(
        all((release.label, target) in failing for release in some for target in several)
        for some in ([[release] for release in releases] if named else [list(releases)])
        for several in ([list(targets)] if any_target else [[target] for target in targets])
    )


def _where(hits: Sequence[_Hit], selection: Selection) -> str:
    """` on TileLang 0.1.6 to 0.1.10 for sm_80`, leaving out what made no difference."""
    text = ""
    if any(hit.by_release for hit in hits):
        releases = {release.label for hit in hits for release in hit.releases}
        labels = [release.label for release in selection.choice.releases]
        text += f" on {selection.toolchain.title} {_runs(labels, releases, selection.choice.named)}"
    if any(hit.by_target for hit in hits):
        failing = {target.name for hit in hits for target in hit.targets if target}
        names = [target.name for target in selection.possible_targets if target]
        if selection.targets or len(failing) < len(names):
            text += f" for {_runs(names, failing, bool(selection.targets))}"
    return text


def _runs(order: Sequence[str], chosen: set[str], one_by_one: bool) -> str:
    """The chosen names, with three or more neighbours of one series written as a range."""
    parts: list[str] = []
    for (picked, _), group in groupby(order, lambda name: (name in chosen, name[0])):
        run = list(group)
        if picked:
            parts += run if one_by_one or len(run) < 3 else [f"{run[0]} to {run[-1]}"]
    return listing(parts)


def _how_to_settle(hits: Sequence[_Hit], selection: Selection) -> str:
    failing = {release.label for hit in hits for release in hit.releases}
    if not selection.choice.named and len(failing) < len(selection.choice.releases):
        return f"; name your release with `--toolchain {selection.toolchain.name}=VERSION`"
    return "; name your target with `--target`"
