"""Finds the static finding that predicted a failure, so that the two are shown as one."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import pairwise

from irlint.engine import Engine
from irlint.project.checking import Checked
from irlint.runner.agent.messages import WRONG
from irlint.runner.dispatch import Reply
from irlint.runner.key_line import key_line
from irlint.runner.places import Place
from irlint.runner.results import speaker, values_of
from irlint_checks.catalog import load_rule
from irlint_checks.core.finding import Finding, Location, Related, Severity
from irlint_checks.core.hardware import find_target
from irlint_checks.core.selection import Request
from irlint_checks.core.wording import UsageError

Failure = tuple[Reply, tuple[Finding, Place]]

_QUOTE = re.compile(r"## What the toolchain says\n(.*?)(?=\n## |\Z)", re.DOTALL)
MIN_PHRASES = 3
"""How many pairs of words a message must share with a rule's page to count as the same."""


def confirmed(
    predictions: Sequence[Finding], reply: Reply, failure: Finding, place: Place
) -> Finding | None:
    """A prediction counts if it is at the very place, or nearby and quotes the same words."""
    said = f"{key_line(reply.outcome)} {reply.outcome.text[:2000]}"
    # These come with no words of the toolchain's to go by.
    wordless = bool(
        reply.outcome.signal or not reply.outcome.error or reply.outcome.verdict == WRONG
    )
    # A bare `KeyError` has fewer words than that.
    needed = min(MIN_PHRASES, len(_phrases(key_line(reply.outcome)))) or MIN_PHRASES
    scored = []
    for finding in predictions:
        spots = [finding.location, *(related.location for related in finding.related)]
        shared = shared_phrases(finding.rule, said)
        is_error = finding.severity is Severity.ERROR
        here = place.exact and _within(finding.location, place.location)
        near = not place.region or any(_within(a, b) for a in spots for b in place.region)
        if (here and is_error) or (near and (shared >= needed or (wordless and is_error))):
            scored.append(((here, shared, is_error), finding))
    if not scored:
        return None
    best = max(scored, key=lambda pair: pair[0])[1]
    reason = failure.message.rpartition(f" ({speaker(reply)}")[0]
    located = failure.location if place.region else best.location
    return replace(
        best,
        severity=failure.severity,
        message=f"{best.message} (confirmed by {speaker(reply)})",
        related=(*best.related, Related(located, reason), *values_of(reply, best.location)),
    )


def shared_phrases(rule: str, said: str) -> int:
    """How many pairs of words a toolchain's message shares with what a rule's page quotes."""
    quote = _QUOTE.search(load_rule(rule).page)
    return len(_phrases(said) & _phrases(quote[1] if quote else ""))


def explained(engine: Engine, failures: Sequence[Failure]) -> Iterator[tuple[Finding, bool]]:
    """Each failure as it is shown, and whether a rule predicted it."""
    if not failures:
        return
    job = failures[0][0].job
    checked = _checked_for(engine, failures[0][0])
    domains = (job.domain, "onnx") if job.model else (job.domain,)
    predictions = [
        checked.with_fixes(finding)
        for finding in checked.findings
        if finding.severity > Severity.INFO and finding.rule.partition("/")[0] in domains
    ]
    with_origin = checked.report.analysis.embed if job.model and checked.report else None
    for reply, (failure, place) in failures:
        predicted = confirmed(predictions, reply, failure, place)
        shown = predicted or (with_origin(failure) if with_origin else failure)
        yield replace(shown, proposals=None), bool(predicted)


def _checked_for(engine: Engine, reply: Reply) -> Checked:
    """What the rules say of this very release and target."""
    job, target = reply.job, reply.outcome.target
    known = [target] if target and find_target(target) else []
    try:
        pairs = [f"{job.toolchain.name}={reply.version}"] if reply.version else []
        request = Request.parse("the runner", pairs, filter(None, known))
    except UsageError:
        request = Request()
    checker = Engine(replace(engine.settings.overrides, request=request), engine.files.unsaved)
    return checker.check(job.source, job.seeds)


def _within(location: Location, region: Location) -> bool:
    if region.node_path:
        return location.node_path == region.node_path
    ours, theirs = location.span, region.span
    overlap = ours and theirs and ours.line <= theirs.end_line and theirs.line <= ours.end_line
    return location.path == region.path and bool(overlap)


def _phrases(text: str) -> set[tuple[str, str]]:
    words = re.findall(r"[a-z_]{2,}", text.lower())
    return set(pairwise(words)) - {("check", "failed"), ("is", "false")}
