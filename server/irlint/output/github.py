"""Workflow commands, which GitHub Actions shows as annotations."""

from collections.abc import Iterable
from typing import TextIO

from irlint.output import Read
from irlint.output.text import printable, repository_path, repository_place
from irlint_checks.core.finding import Finding, Severity, exported_from

_COMMANDS = {Severity.ERROR: "error", Severity.WARNING: "warning", Severity.INFO: "notice"}


def write(findings: Iterable[Finding], out: TextIO, read: Read) -> None:
    for finding in findings:
        location = exported_from(finding) or finding.location
        properties: dict[str, object] = {
            "title": finding.rule,
            "file": repository_path(location.path),
        }
        if span := location.span:
            properties |= {"line": span.line, "endLine": span.end_line}
            if span.line == span.end_line:  # GitHub refuses columns on several lines
                properties |= {"col": span.column + 1, "endColumn": span.end_column + 1}
        # The place is repeated for those who read the log.
        lines = [f"{repository_place(finding.location)}: {finding.message}"]
        lines += [
            f"{repository_place(related.location)}: {related.message}"
            for related in finding.related
        ]
        head = ",".join(f"{key}={_property(str(value))}" for key, value in properties.items())
        print(f"::{_COMMANDS[finding.severity]} {head}::{'%0A'.join(map(_data, lines))}", file=out)


def _data(text: str) -> str:
    return printable(text.replace("%", "%25").replace("\r", "%0D").replace("\n", "%0A"))


def _property(text: str) -> str:
    return _data(text).replace(":", "%3A").replace(",", "%2C")
