"""Findings as the editor's diagnostics."""

from __future__ import annotations

from collections.abc import Iterable, Iterator

from lsprotocol import types

from irlint.lsp.positions import START, Places
from irlint.output.text import printable
from irlint_checks.core.finding import Finding, Level, Location, Notice, Related, Severity
from irlint_checks.core.wording import counted

SOURCE = "irlint"
MAX_SHOWN = 2000

_SEVERITIES = {
    Severity.ERROR: types.DiagnosticSeverity.Error,
    Severity.WARNING: types.DiagnosticSeverity.Warning,
    Severity.INFO: types.DiagnosticSeverity.Information,
}


def diagnostics(
    findings: list[Finding], notices: Iterable[Notice], places: Places
) -> Iterator[types.Diagnostic]:
    if hidden := max(len(findings) - MAX_SHOWN, 0):
        findings = sorted(findings, key=lambda finding: -finding.severity)[:MAX_SHOWN]
        message = f"{counted(hidden, 'more finding')} not shown; `irlint check` lists them all"
        yield types.Diagnostic(
            places.range(START), message, _SEVERITIES[Severity.INFO], source=SOURCE
        )
    for finding in findings:
        yield diagnostic(finding, places)
    for notice in notices:
        if is_in_place(notice, places.shown.path):
            severity = Severity.ERROR if notice.level is Level.FAILURE else Severity.INFO
            where = places.location(notice.location).range
            yield types.Diagnostic(
                where, printable(notice.message), _SEVERITIES[severity], source=SOURCE
            )


def diagnostic(finding: Finding, places: Places) -> types.Diagnostic:
    location, message = finding.location, finding.message
    causes = finding.related
    if location.path != places.shown.path:
        location, causes = (
            Location(places.shown.path),
            (Related(location, "it fails here"), *causes),
        )
    span = places.span(location)
    if span is None and (node := location.node or location.node_path):
        message = f"node {node}: {message}"
    related = [
        types.DiagnosticRelatedInformation(places.location(at), printable(text))
        for at, text in causes
    ]
    return types.Diagnostic(
        range=places.range(span or START),
        message=printable(message),
        severity=_SEVERITIES[finding.severity],
        code=finding.rule,
        source=SOURCE,
        related_information=related or None,
    )


def is_in_place(notice: Notice, path: str) -> bool:
    """Whether a notice is shown in the document. Other failures are said in a message."""
    if notice.location.path != path or notice.level is Level.DETAIL:
        return False
    return notice.level is Level.NOTICE or notice.location.span is not None
