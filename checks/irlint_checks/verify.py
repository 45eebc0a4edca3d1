"""Keeps only the fixes that clear their finding and add no error."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import islice

from irlint_checks.core.analysis import Workspace
from irlint_checks.core.finding import Finding, Fix, Severity
from irlint_checks.report import Report, check
from irlint_grammars.edits import Edit, apply_edits, line_after
from irlint_grammars.source import Source

MAX_FIXES = 3
MAX_PROPOSALS = 24
MAX_PARTS_KEPT = 16
"""Neighbouring findings often share one fix, as the instructions of a tuning record do."""

_Identity = tuple[str, int | str | None]


class Verifier:
    def __init__(self, report: Report) -> None:
        self._report = report
        self._whole_file: dict[tuple[Edit, ...], list[Finding] | None] = {}
        self._parts: dict[tuple[Edit, ...], tuple[list[Finding], list[Finding]]] = {}

    def with_fixes(self, finding: Finding) -> Finding:
        """The finding with its verified fixes, as plain data."""
        fixes: tuple[Fix, ...] = ()
        if finding.proposals:
            try:
                proposals = islice(finding.proposals(), MAX_PROPOSALS)
                fixes = tuple(islice((f for f in proposals if self._works(finding, f)), MAX_FIXES))
            except Exception as error:
                self._report.crashed(f"a fix of rule `{finding.rule}`", error)
        return replace(finding, proposals=None, fixes=fixes)

    def _works(self, finding: Finding, fix: Fix) -> bool:
        before, after = self._compare(finding, fix.edits)
        if after is None:
            return False
        own = _identity(finding, fix.edits)
        if _count(after, ())[own] >= _count(before, fix.edits)[own]:
            return False
        # On a range of releases or with guessed values, a new failure shows as a warning.
        floor = max(finding.severity, Severity.WARNING)
        return not _count(after, (), floor) - _count(before, fix.edits, floor)

    def _compare(
        self, finding: Finding, edits: tuple[Edit, ...]
    ) -> tuple[list[Finding], list[Finding] | None]:
        """The findings before and after the edits, of as little of the file as will do."""
        report = self._report
        if edits in self._parts and finding in self._parts[edits][0]:
            return self._parts[edits]
        if report.analysis.reread and (part := report.analysis.reread(finding.location, edits)):
            before = report.judge(part[0])
            if finding in before:
                if len(self._parts) >= MAX_PARTS_KEPT:
                    self._parts.clear()
                self._parts[edits] = before, report.judge(part[1])
                return self._parts[edits]
        if edits not in self._whole_file:
            context = replace(report.context, workspace=Edited(report.context.workspace, edits))
            edited = check(apply_edits(report.source, edits), context, report.options)
            self._whole_file[edits] = edited.unfiltered if edited else None
        return report.unfiltered, self._whole_file[edits]


class Edited:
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

    def importers(self, path: str) -> Sequence[str]:
        return self._workspace.importers(path)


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
