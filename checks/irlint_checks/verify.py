"""Keeps only the fixes that clear their finding and add no error.

A fix stays safe only if it also harms none of the other releases that the project allows.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from functools import cached_property
from itertools import islice
from typing import NamedTuple

from irlint_checks.catalog import rule_names
from irlint_checks.core.analysis import Contact, Context, Facts, Workspace
from irlint_checks.core.checkpoint import Checkpoint
from irlint_checks.core.finding import Finding, Fix, Severity
from irlint_checks.core.seed import Recorded, Seed
from irlint_checks.core.selection import Choice, Selection
from irlint_checks.core.toolchains import Release
from irlint_checks.report import Report, check
from irlint_grammars.edits import Edit, apply_edits, line_after
from irlint_grammars.source import Source

MAX_FIXES = 3
MAX_PROPOSALS = 24
MAX_PARTS_KEPT = 16
"""Neighbouring findings often share one fix, as the instructions of a tuning record do."""

_Identity = tuple[str, int | str | None]


class _Version(NamedTuple):
    """A file or a part of one, before or after a fix."""

    report: Report
    facts: Callable[[], Facts]
    findings: list[Finding]


class _Trial(NamedTuple):
    before: list[Finding]
    after: list[Finding] | None
    safe: bool
    """The fix was proposed as safe, and harms no release that the project allows."""


class Verifier:
    def __init__(self, report: Report) -> None:
        self._report = report
        self._whole_file: dict[Fix, _Trial] = {}
        self._parts: dict[Fix, _Trial] = {}

    def with_fixes(self, finding: Finding) -> Finding:
        """The finding with its verified fixes, as plain data."""
        fixes: tuple[Fix, ...] = ()
        if finding.proposals:
            try:
                proposals = islice(finding.proposals(), MAX_PROPOSALS)
                verified = (self._verified(finding, fix) for fix in proposals)
                fixes = tuple(islice(filter(None, verified), MAX_FIXES))
            except Exception as error:
                self._report.crashed(f"a fix of rule `{finding.rule}`", error)
        return replace(finding, proposals=None, fixes=fixes)

    def _verified(self, finding: Finding, fix: Fix) -> Fix | None:
        before, after, safe = self._try(finding, fix._replace(title=""))
        if after is None:
            return None
        own = _identity(finding, fix.edits)
        if _count(after, ())[own] >= _count(before, fix.edits)[own]:
            return None
        # On a range of releases or with guessed values, a new failure shows as a warning.
        floor = max(finding.severity, Severity.WARNING)
        return None if _added(before, after, fix.edits, floor) else fix._replace(safe=safe)

    def _try(self, finding: Finding, fix: Fix) -> _Trial:
        """The findings before and after a fix, of as little of the file as will do."""
        report, edits = self._report, fix.edits
        if fix in self._parts and finding in self._parts[fix].before:
            return self._parts[fix]
        if report.analysis.reread and (part := report.analysis.reread(finding.location, edits)):
            before = self._part(part[0])
            if finding in before.findings:
                if len(self._parts) >= MAX_PARTS_KEPT:
                    self._parts.clear()
                self._parts[fix] = self._compare(fix, before, self._part(part[1]))
                return self._parts[fix]
        if fix not in self._whole_file:
            context = context_after(report.context, edits)
            edited = context and check(apply_edits(report.source, edits), context, report.options)
            self._whole_file[fix] = (
                self._compare(fix, _whole(report), _whole(edited))
                if edited
                else _Trial(report.unfiltered, None, False)
            )
        return self._whole_file[fix]

    def _part(self, facts: Facts) -> _Version:
        kept = list(facts)
        return _Version(self._report, lambda: kept, self._report.judge(kept))

    def _compare(self, fix: Fix, before: _Version, after: _Version) -> _Trial:
        safe = fix.safe and not any(
            _harms(before, after, fix.edits, name, releases)
            for name, releases in self._allowed.items()
        )
        return _Trial(before.findings, after.findings, safe)

    @cached_property
    def _allowed(self) -> dict[str, tuple[Release, ...]]:
        """The releases that any setting names, if the file's own check has not settled them.

        An installed release outranks a declared range in a check, but a fix is for both.
        """
        report, allowed = self._report, {}
        rules = (name for domain in report.analysis.domains for name in rule_names(domain))
        every_rule = all(map(report.options.enabled, rules))
        for name, selection in report.selections.items():
            allows = report.analysis.allows.get(name)
            releases = {
                release
                for request in report.requests
                if name in request.toolchains
                for release in Selection.resolve(
                    selection.toolchain, [request], allows
                ).choice.releases
            }
            if len(releases) > 1 or (releases and not every_rule):
                allowed[name] = tuple(sorted(releases, key=lambda r: (r.version, r.label)))
        return allowed


def _whole(report: Report) -> _Version:
    return _Version(report, report.analysis.facts, report.unfiltered)


def _harms(
    before: _Version,
    after: _Version,
    edits: Sequence[Edit],
    toolchain: str,
    releases: tuple[Release, ...],
) -> bool:
    """Whether some of the releases get a new error, or a warning that the others do not get.

    Every rule has a say, also one that is switched off.
    """

    def on(some: tuple[Release, ...], rules: Callable[[str], bool]) -> list[list[Finding]]:
        return [_judge(each, toolchain, some, rules) for each in (before, after)]

    # A message names its releases, so only a rule with a new message needs them one by one.
    old, new = on(releases, lambda rule: True)
    known = {(_identity(f, edits), f.severity, f.message) for f in old}
    rules = {f.rule for f in new if (_identity(f, ()), f.severity, f.message) not in known}
    warnings = []
    for release in releases if rules else ():
        old, new = on((release,), rules.__contains__)
        warnings.append(_added(old, new, edits, Severity.WARNING))
        if _added(old, new, edits, Severity.ERROR) or warnings[-1] != warnings[0]:
            return True
    return False


def _judge(
    version: _Version, toolchain: str, releases: tuple[Release, ...], rules: Callable[[str], bool]
) -> list[Finding]:
    report = version.report
    flags = report.options.flags
    choices = {**flags.toolchains, toolchain: Choice(releases, "the project")}
    options = replace(report.options, flags=replace(flags, toolchains=choices), enabled=rules)
    return Report(report.source, report.context, options, report.analysis).judge(version.facts())


def context_after(context: Context, edits: Sequence[Edit]) -> Context | None:
    """None if the edits change a caller in a way that its seeds cannot show."""
    seeds: Sequence[Seed] | None = context.seeds
    if seeds:
        from irlint_checks.evaluator.seeds.editing import seeds_after

        if (seeds := seeds_after(seeds, edits)) is None:
            return None
    return replace(context, workspace=_Edited(context.workspace, edits), seeds=seeds or ())


class _Edited:
    """A workspace as it would be after some edits."""

    def __init__(self, workspace: Workspace, edits: Sequence[Edit]) -> None:
        self._workspace = workspace
        self._edits = edits

    def read(self, path: str) -> Source | None:
        source = self._workspace.read(path)
        if source and any(edit.path == path for edit in self._edits):
            return apply_edits(source, self._edits)
        return source

    def find_module(self, importer: str, name: str, level: int) -> str | None:
        return self._workspace.find_module(importer, name, level)

    def contact(self, path: str, *, indirect: bool = False) -> Contact:
        return self._workspace.contact(path, indirect=indirect)

    def data_file(self, reader: str, path: str) -> str | None:
        return self._workspace.data_file(reader, path)

    def python_file(self, reader: str, path: str) -> str | None:
        return self._workspace.python_file(reader, path)

    def checkpoint(self, reader: str, name: str, revision: str) -> Checkpoint:
        return self._workspace.checkpoint(reader, name, revision)

    def recorded(self, path: str) -> Sequence[Recorded]:
        return self._workspace.recorded(path)

    def importers(self, path: str) -> Sequence[str]:
        return self._workspace.importers(path)


def _added(
    before: Iterable[Finding], after: Iterable[Finding], edits: Sequence[Edit], floor: Severity
) -> Counter[_Identity]:
    return _count(after, (), floor) - _count(before, edits, floor)


def _count(
    findings: Iterable[Finding], edits: Sequence[Edit], floor: Severity = Severity.INFO
) -> Counter[_Identity]:
    return Counter(_identity(finding, edits) for finding in findings if finding.severity >= floor)


def _identity(finding: Finding, edits: Sequence[Edit]) -> _Identity:
    """What stays the same about a finding while the text around it changes."""
    path, span, node, node_path = finding.location
    if node_path or not span:
        return finding.rule, node
    return finding.rule, line_after(edits, path, span.line)
