"""What an editor says above each kernel or function: its status, and its worst instance."""

from __future__ import annotations

import ast
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from irlint_checks.catalog import DOMAINS
from irlint_checks.core.coverage import CHECKED, UNCHECKED, Figures, Grade, Outlined
from irlint_checks.core.finding import Finding, Related, Severity
from irlint_checks.core.wording import counted
from irlint_checks.report import Report
from irlint_grammars.source import Span

_MAX_NAMED = 2


class Instance(NamedTuple):
    figures: Figures
    origin: Related | None
    """None if nothing in sight gives it values."""
    severity: Severity | None
    """Of its worst finding."""
    missing: Sequence[str]


class Overview(NamedTuple):
    outlined: Outlined
    status: str
    """How far it was checked."""
    findings: str
    """How many of each severity, if it has any."""
    instances: Sequence[Instance]
    """The worst first."""
    lacks_values: bool = False
    is_checked: bool = False

    @property
    def line(self) -> int:
        span = self.outlined.location.span
        return span.line if span else 1


def overviews(report: Report, shown: Sequence[Finding]) -> Iterator[Overview]:
    """`shown` are the findings that the editor has, so that the two cannot disagree."""
    everything = report.analysis.outlined()
    own: dict[Span, list[Finding]] = {each.extent: [] for each in everything}
    for finding in shown:
        if finding.location.path == report.source.path and (span := finding.location.span):
            around = (extent for extent in own if extent.start <= span.start <= extent.end)
            if (innermost := max(around, default=None)) and finding.severity > Severity.INFO:
                own[innermost].append(finding)
    for each in everything:
        yield _overview(report, each, own[each.extent])


def _overview(report: Report, outlined: Outlined, findings: Sequence[Finding]) -> Overview:
    counts = Counter(finding.severity for finding in findings)
    found = ", ".join(counted(counts[each], str(each)) for each in sorted(counts, reverse=True))
    kind = outlined.units[0].kind
    if report.is_for_fork(kind):
        return Overview(outlined, "not checked: it is for a fork", found, ())
    if not outlined.is_whole:
        return Overview(outlined, "partly checked: a statement does not parse", found, ())
    lacks = any(unit.status != CHECKED for unit in outlined.units)
    if kind == "ttnn":
        return Overview(outlined, _calls(outlined), found, (), lacks, not lacks)
    instances = [_instance(report, kind, grade, findings) for grade in outlined.grades]
    ranked = sorted(dict.fromkeys(instances), key=_badness, reverse=True)
    return Overview(outlined, _status(outlined), found, ranked, lacks, not lacks)


def _status(outlined: Outlined) -> str:
    (unit,) = outlined.units
    if unit.status == UNCHECKED:
        return "not checked: nothing reaches it"
    if unit.status == CHECKED:
        return "checked"
    names = [name for name in unit.missing if " " not in name][:_MAX_NAMED] or unit.missing[:1]
    more = ", …" * (len(unit.missing) > len(names))
    return f"partly checked: {'unsure of' if unit.has_sizes else 'needs'} {', '.join(names)}{more}"


def _calls(outlined: Outlined) -> str:
    known, calls = sum(unit.status == CHECKED for unit in outlined.units), len(outlined.units)
    if known == calls:
        return f"checked · {counted(calls, 'ttnn call')}"
    share = f"{calls - known:,} of {calls:,} ttnn calls" if known else counted(calls, "ttnn call")
    return f"{'partly checked: ' * bool(known)}shapes unknown in {share}"


def _instance(report: Report, kind: str, grade: Grade, findings: Sequence[Finding]) -> Instance:
    selection = report.selections[DOMAINS[kind].name]
    caused = report.judge([grade.fact]) if findings else ()
    severities = (finding.severity for finding in caused if finding in findings)
    figures = report.analysis.figures(kind, grade.fact, selection)
    return Instance(
        figures, _origin(report, grade), max(severities, default=None), (*grade.missing,)
    )


def _origin(report: Report, grade: Grade) -> Related | None:
    """The outermost call that is written somewhere. Those that irlint makes up have no place."""
    trail = grade.fact.trail
    written = (
        Related(call.location, "called")
        for call in trail.calls
        if call.location.path != report.source.path
        or isinstance(getattr(call, "node", None), ast.Call)
    )
    origin = trail.origin or next(written, None)
    if origin and (embed := report.analysis.embed):
        return embed(Finding("", Severity.INFO, "", origin.location, (origin,))).related[0]
    return origin


def _badness(instance: Instance) -> tuple[int, bool, float]:
    return instance.severity or 0, not instance.missing, instance.figures.load
