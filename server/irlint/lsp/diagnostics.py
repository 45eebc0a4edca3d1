"""Findings as the editor's diagnostics."""

from __future__ import annotations

from collections.abc import Iterable, Iterator

from lsprotocol import types

from irlint.lsp.pages import page_uri
from irlint.lsp.positions import START, Places
from irlint.lsp.wording import for_editor
from irlint.output.text import printable
from irlint_checks.core.finding import Finding, Level, Location, Notice, Related, Severity
from irlint_checks.core.wording import counted

SOURCE = "irlint"
MAX_SHOWN = 2000

Placed = tuple[str, types.Diagnostic]
"""With the address of its buffer."""

_SEVERITIES = {
    Severity.ERROR: types.DiagnosticSeverity.Error,
    Severity.WARNING: types.DiagnosticSeverity.Warning,
    Severity.INFO: types.DiagnosticSeverity.Information,
}


def diagnostics(
    findings: list[Finding], notices: Iterable[Notice], places: Places
) -> Iterator[Placed]:
    if hidden := max(len(findings) - MAX_SHOWN, 0):
        findings = sorted(findings, key=lambda finding: -finding.severity)[:MAX_SHOWN]
        message = f"{counted(hidden, 'more finding')} not shown; `irlint check` lists them all"
        yield _placed(places.at(START), message, Severity.INFO)
    for finding in findings:
        yield diagnostic(finding, places)
    for notice in notices:
        if is_in_place(notice, places.shown.path):
            severity = Severity.ERROR if notice.level is Level.FAILURE else Severity.INFO
            yield _placed(places.location(notice.location), notice.message, severity)


def diagnostic(finding: Finding, places: Places) -> Placed:
    location, message = finding.location, finding.message
    causes = finding.related
    if location.path != places.shown.path:
        location, causes = (
            Location(places.shown.path),
            (Related(location, "it fails here"), *causes),
        )
    if places.span(location) is None and (node := location.node or location.node_path):
        message = f"node {node}: {message}"
    uri, found = _placed(places.location(location), message, finding.severity)
    page = page_uri(finding.rule)
    found.code, found.code_description = finding.rule, types.CodeDescription(page) if page else None
    found.related_information = [
        types.DiagnosticRelatedInformation(places.location(at), printable(text))
        for at, text in causes
    ] or None
    return uri, found


def is_in_place(notice: Notice, path: str) -> bool:
    """Whether a notice is shown in the document. Other failures are said in a message."""
    if notice.location.path != path or notice.level is Level.DETAIL:
        return False
    return notice.level is Level.NOTICE or notice.location.span is not None


def _placed(at: types.Location, message: str, severity: Severity) -> Placed:
    text = printable(for_editor(message))
    return at.uri, types.Diagnostic(at.range, text, _SEVERITIES[severity], source=SOURCE)
