"""A GitLab Code Quality report."""

from collections.abc import Iterable
from typing import TextIO

from irlint.output import Read
from irlint.output.fingerprints import unique_fingerprints
from irlint.output.json import write_list
from irlint.output.text import repository_path, with_node
from irlint_checks.core.finding import Finding, Severity, exported_from

_SEVERITIES = {Severity.ERROR: "critical", Severity.WARNING: "minor", Severity.INFO: "info"}


def write(findings: Iterable[Finding], out: TextIO, read: Read) -> None:
    write_list((_entry(*pair) for pair in unique_fingerprints(findings, read)), out)


def _entry(finding: Finding, fingerprint: str) -> dict[str, object]:
    location = exported_from(finding) or finding.location
    span = location.span
    lines = {"begin": span.line, "end": span.end_line} if span else {"begin": 1}
    return {
        "check_name": finding.rule,
        "description": with_node(finding),
        "severity": _SEVERITIES[finding.severity],
        "fingerprint": fingerprint,
        "location": {"path": repository_path(location.path), "lines": lines},
    }
