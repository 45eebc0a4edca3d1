"""Checks one file: facts from its front end, then findings from the rules."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import chain

from irlint_checks import back_ends
from irlint_checks.catalog import DOMAINS, OWN_DOMAIN, load_rule, rule_names, selector_names
from irlint_checks.core.analysis import Analysis, Cancelled, Context, Facts
from irlint_checks.core.coverage import UNCHECKED, Unit
from irlint_checks.core.directives import Directives, UnusedSuppression, read_directives, selects
from irlint_checks.core.facts import Fact, Fork, Note, Reach
from irlint_checks.core.finding import (
    CALLED_HERE,
    FAILS_HERE,
    Finding,
    Level,
    Location,
    Notice,
    Related,
    Severity,
)
from irlint_checks.core.hardware import Target
from irlint_checks.core.rule import Refusal, Rule, refusals_only
from irlint_checks.core.selection import Request, Selection
from irlint_checks.core.verdict import judge
from irlint_checks.core.wording import internal_error
from irlint_checks.formats import analyze
from irlint_grammars.source import Source, Span

MAX_PER_RULE = 20_000
"""Of one severity in one file. More are only counted, so that memory stays bounded."""
_UNUSED = f"{OWN_DOMAIN}/unused-suppression"
_NO_MATTER = Selection.resolve(DOMAINS["tilelang"], ())
"""For irlint's own rules, which ask nothing of a release or a target."""


@dataclass(frozen=True)
class Options:
    flags: Request
    """Outranks the comments in a file."""
    project: Callable[[], Sequence[Request]]
    """Configuration, the environment and pins, in that order; asked only for a relevant file."""
    enabled: Callable[[str], bool]
    """Whether a rule is switched on."""

    def targets(self, own: Request) -> Sequence[Target]:
        """The GPUs and CPUs that are named for a file whose own comments ask for `own`."""
        return Selection.resolve(DOMAINS["tvmscript"], (self.flags, own, *self.project())).targets


def check(source: Source, context: Context, options: Options) -> Report | None:
    """None for a file that is none of irlint's business."""
    context = replace(context, targets=options.targets)
    analysis = analyze(source, context)
    return Report(source, context, options, analysis) if analysis else None


class Report:
    """One file's analysis, and what the rules make of it."""

    def __init__(
        self, source: Source, context: Context, options: Options, analysis: Analysis
    ) -> None:
        self.source = source
        self.context = context
        self.options = options
        self.analysis = analysis
        self.directives: Directives = read_directives(
            source.path, analysis.comments, selector_names() if analysis.comments else ()
        )
        self.notices = dict.fromkeys(self.directives.problems)
        """In order, without repeats. It is complete once `findings` has been read."""
        self.requests = (options.flags, self.directives.request, *options.project())
        selections = {
            toolchain.name: Selection.resolve(
                toolchain, self.requests, analysis.allows.get(toolchain.name)
            )
            for toolchain in (DOMAINS[domain] for domain in analysis.domains)
        }
        self.selections = back_ends.with_named_back_ends(selections)
        self._forks = dict(analysis.forks)
        for name, selection in selections.items():
            if selection.choice.fork and name not in self._forks:
                start = Location(source.path, Span(1, 0, 1, 0))
                self._forks[name] = Fork(location=start, name=selection.choice.fork)
        forked = list(filter(self.is_for_fork, analysis.domains))
        self.rules = [
            load_rule(name)
            for domain in (*analysis.domains, OWN_DOMAIN)
            if domain not in (*forked, *back_ends.switched_off(self.selections))
            for name in rule_names(domain)
            if options.enabled(name)
        ]
        self._readers: dict[object, list[tuple[Rule, Selection]]] = {}

    @cached_property
    def findings(self) -> list[Finding]:
        """In the order of the file, without those that a comment silences."""
        suppressions = self.directives.suppressions
        found = _once_for_each_call(self.unfiltered)
        if suppressions:
            found = [
                finding
                for finding in _in_order([*found, *self._unused_suppressions()])
                if not any(suppression.covers(finding) for suppression in suppressions)
            ]
        return back_ends.fold(found, self.selections)

    @cached_property
    def unfiltered(self) -> list[Finding]:
        found = self.judge(chain(self._forks.values(), self.analysis.facts()))
        # A place that one path reaches for sure needs no warning for a doubtful path.
        errors = {(f.rule, f.location, f.message) for f in found if f.severity is Severity.ERROR}
        return _in_order(
            finding
            for finding in found
            if finding.severity is Severity.ERROR
            or (finding.rule, finding.location, finding.message) not in errors
        )

    def judge(self, facts: Facts) -> list[Finding]:
        """What the rules find in some facts, each finding once."""
        found: dict[Finding, None] = {}
        counts: Counter[tuple[str, Severity]] = Counter()
        for fact in facts:
            if self.context.is_cancelled():
                raise Cancelled
            if isinstance(fact, Notice):
                self.notices[fact] = None
                continue
            for finding in self._findings_in(fact):
                if finding not in found:
                    counts[finding.rule, finding.severity] += 1
                    if counts[finding.rule, finding.severity] <= MAX_PER_RULE:
                        found[finding] = None
        for (name, severity), count in counts.items():
            if count > MAX_PER_RULE:
                message = f"only the first {MAX_PER_RULE:,} of {count:,} {severity}s of `{name}`"
                where = Location(self.source.path)
                self.notices[Notice(Level.NOTICE, f"{message} are listed", where)] = None
        return list(found)

    def notes(self) -> Iterator[Note]:
        """What the analysis knows about places in this file, for an editor to show."""
        targets = tuple(dict.fromkeys(t for s in self.selections.values() for t in s.targets))
        for fact in () if self._forks else self.analysis.facts():
            if isinstance(fact, Fact) and fact.trail.reach is not Reach.GUARDED:
                own = fact.target or fact.trail.premises.target
                for note in self.analysis.notes(fact, (own,) if own else targets):
                    if note.location.path == self.source.path:
                        yield note

    def units(self) -> Sequence[Unit]:
        return [
            unit._replace(status=UNCHECKED, missing=()) if self.is_for_fork(unit.kind) else unit
            for unit in self.analysis.units()
        ]

    def is_for_fork(self, domain: str) -> bool:
        """No rule runs on such code."""
        return DOMAINS[domain].name in self._forks

    def crashed(self, what: str, error: Exception) -> None:
        message = internal_error(error, what)
        self.notices[Notice(Level.FAILURE, message, Location(self.source.path))] = None

    def _findings_in(self, fact: Fact) -> Iterator[Finding]:
        embed = self.analysis.embed
        if fact.trail.reach is Reach.GUARDED:
            return
        ignored = fact.trail.premises.ignored
        for rule, selection in self._rules_for(fact):
            if ignored and ("*" in ignored or selects(ignored, rule.name)):
                continue
            try:
                for finding in judge(rule, fact, selection):
                    if own := self._in_this_file(finding, fact):
                        yield embed(own) if embed else own
            except OSError:
                raise
            except Exception as error:
                self.crashed(f"rule `{rule.name}`", error)

    def _unused_suppressions(self) -> Iterator[Finding]:
        incomplete = any(notice.level > Level.DETAIL for notice in self.notices)
        if incomplete or self._forks or not self.selections or not self.options.enabled(_UNUSED):
            return
        running = {name for rule in self.rules for name in (rule.name, rule.domain)}
        for suppression in self.directives.suppressions:
            covered = {finding.rule for finding in self.unfiltered if suppression.covers(finding)}
            unused = [
                name
                for name in suppression.selectors
                if name in running and not any(selects((name,), rule) for rule in covered)
            ]
            if unused or not (suppression.selectors or covered):
                location = Location(self.source.path, suppression.span)
                fact = UnusedSuppression(location=location, selectors=unused)
                yield from judge(load_rule(_UNUSED), fact, _NO_MATTER)

    def _rules_for(self, fact: Fact) -> list[tuple[Rule, Selection]]:
        key = fact.rule if isinstance(fact, Refusal) else type(fact)
        if key not in self._readers:
            if isinstance(fact, Refusal):
                rules = [refusals_only(r.name, r.module) for r in self.rules if r.name == key]
            else:
                rules = [rule for rule in self.rules if isinstance(fact, rule.reads)]
            self._readers[key] = [(rule, self._selection_for(rule.domain)) for rule in rules]
        return self._readers[key]

    def _selection_for(self, domain: str) -> Selection:
        return _NO_MATTER if domain == OWN_DOMAIN else self.selections[DOMAINS[domain].name]

    def _in_this_file(self, finding: Finding, fact: Fact) -> Finding | None:
        """Moves a fault in an imported module to the call in this file that brings it about."""
        if finding.location.path == self.source.path:
            return self._with_caller(finding, fact)
        inside = [each.location for each in finding.related if each.message == CALLED_HERE]
        for call in (*inside, *(each.location for each in reversed(fact.trail.calls))):
            if call.path == self.source.path:
                others = (each for each in finding.related if each.location not in inside)
                cause = Related(finding.location, FAILS_HERE)
                return replace(finding, location=call, related=(cause, *others))
        return None

    def _with_caller(self, finding: Finding, fact: Fact) -> Finding:
        """Names the other file whose call leads to a fault, unless its values point there."""
        call = fact.trail.calls[0].location if fact.trail.calls else finding.location
        if call.path in (self.source.path, *(each.location.path for each in finding.related)):
            return finding
        return replace(finding, related=(*finding.related, Related(call, CALLED_HERE)))


def _in_order(findings: Iterable[Finding]) -> list[Finding]:
    return sorted(findings, key=lambda finding: finding.location.span or ())


def _once_for_each_call(findings: Iterable[Finding]) -> list[Finding]:
    """One call may bring the same fault about in many places of another file."""
    first: dict[object, Finding] = {}
    for each in findings:
        here = tuple(r for r in each.related if r.location.path == each.location.path)
        first.setdefault((each.rule, each.severity, each.location, each.message, here), each)
    return list(first.values())
