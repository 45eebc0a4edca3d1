"""One JSON list, with a finding on each line."""

import json
from collections.abc import Callable, Iterable
from typing import Any, TextIO

from irlint.output import Read
from irlint.output.text import shown_path
from irlint_checks.core.finding import Finding, Location


def write(findings: Iterable[Finding], out: TextIO, read: Read) -> None:
    write_list((entry(finding, shown_path) for finding in findings), out)


def write_list(entries: Iterable[object], out: TextIO) -> None:
    separator = "[\n"
    for item in entries:
        out.write(separator + json.dumps(item))
        separator = ",\n"
    out.write("[]\n" if separator == "[\n" else "\n]\n")


def entry(finding: Finding, name: Callable[[str], str]) -> dict[str, Any]:
    span = finding.location.span
    return {
        **_position(finding.location, name),
        "end_line": span and span.end_line,
        "end_column": span and span.end_column + 1,
        "node": finding.location.node,
        "node_path": finding.location.node_path,
        "rule": finding.rule,
        "severity": str(finding.severity),
        "message": finding.message,
        "related": [
            {**_position(location, name), "message": message}
            for location, message in finding.related
        ],
        "fixes": [{"title": fix.title, "safe": fix.safe} for fix in finding.fixes],
    }


def _position(location: Location, name: Callable[[str], str]) -> dict[str, Any]:
    span = location.span
    return {
        "file": name(location.path),
        "line": span and span.line,
        "column": span and span.column + 1,
    }
