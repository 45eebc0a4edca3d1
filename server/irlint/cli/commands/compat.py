"""Show on which back ends, releases and chips an ONNX model works."""

from __future__ import annotations

import argparse
import json
from collections.abc import Sequence
from typing import TYPE_CHECKING

from irlint.cli import options
from irlint.engine import Engine
from irlint.output.text import printable, shown_path
from irlint.project.files import absolute, file_source
from irlint_checks.core.finding import Finding
from irlint_checks.core.wording import UsageError

if TYPE_CHECKING:
    from irlint.compat import Row

_HEADINGS = ("Back end", "Releases", "Chips", "Result", "What stops it")
_MAX_CAUSES = 5


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("model", metavar="MODEL")
    options.add_setup_arguments(parser)
    parser.add_argument("--output-format", choices=("full", "json"), default="full")


def run(arguments: argparse.Namespace) -> int:
    from irlint.compat import Survey

    overrides = options.overrides(arguments)
    source = file_source(absolute(arguments.model))
    checked = Engine(overrides).check(source)
    if checked.failure:
        options.print_notices(checked.notices)
        return 2
    if not checked.report or "onnx" not in checked.report.analysis.domains:
        raise UsageError(f"{shown_path(source.path)}: not an ONNX model")
    survey = Survey(checked.report, overrides.request)
    survey.check_input_names(overrides.input_shapes)
    rows = list(survey.rows())
    if not rows:
        raise UsageError("none of the named toolchains reads ONNX models")
    if arguments.output_format == "json":
        print(json.dumps([_record(row) for row in rows], indent=2))
    else:
        _print_table(rows)
    if options.print_notices(survey.notices):
        return 2
    # What was named must all work. Otherwise one back end that takes the model is enough.
    if overrides.request.toolchains or overrides.request.targets:
        statuses = {_status(row) for row in rows}
        return 1 if 1 in statuses else max(statuses)
    statuses = {_status(row) for row in rows if row.toolchain.back_end}
    return 0 if 0 in statuses else max(statuses)


def _status(row: Row) -> int:
    return 1 if row.result == "fails" else 2 if row.doubt else 0


def _print_table(rows: Sequence[Row]) -> None:
    lines = [_HEADINGS]
    for row in rows:
        first, *others = [*_causes(row.findings), *_doubts(row)] or [""]
        releases = _run(row.releases, row.toolchain.known)
        chips = _run(row.targets, [target.name for target in row.toolchain.targets])
        title = row.toolchain.title if row.toolchain.back_end else "onnx.checker"
        lines.append((title, releases, chips, row.result, first))
        lines += [("", "", "", "", cause) for cause in others]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    for line in lines:
        cells = (cell.ljust(width) for cell, width in zip(line, widths, strict=True))
        print(printable("  ".join(cells).rstrip()))


def _doubts(row: Row) -> list[str]:
    return [row.doubt.reason] if row.doubt and row.result != "fails" else []


def _run(names: Sequence[str], order: Sequence[str]) -> str:
    """`a to d` for three or more neighbours of one series."""
    neighbours = ",".join(names) in ",".join(order) and len({name[0] for name in names}) == 1
    return f"{names[0]} to {names[-1]}" if len(names) > 2 and neighbours else ", ".join(names)


def _causes(findings: Sequence[Finding]) -> list[str]:
    """One line for each message, with the first place that has it."""
    alike: dict[str, list[Finding]] = {}
    for finding in findings:
        alike.setdefault(finding.message, []).append(finding)
    lines = []
    for message, (first, *others) in alike.items():
        span, node = first.location.span, first.location.node
        place = (
            f"line {span.line}" if span else f"node {node}" if node else first.location.node_path
        )
        more = f" and {len(others):,} more" if others else ""
        lines.append(f"{message} ({place}{more})" if place else message)
    if len(lines) > _MAX_CAUSES:
        lines[_MAX_CAUSES - 1 :] = [
            f"and {len(lines) - _MAX_CAUSES + 1:,} more; see `irlint check`"
        ]
    return lines


def _record(row: Row) -> dict[str, object]:
    findings = [
        {
            "rule": finding.rule,
            "severity": str(finding.severity),
            "message": finding.message,
            "line": finding.location.span and finding.location.span.line,
            "node": finding.location.node,
            "node_path": finding.location.node_path,
        }
        for finding in row.findings
    ]
    return {
        "toolchain": row.toolchain.name,
        "releases": row.releases,
        "targets": row.targets,
        "result": row.result,
        "unchecked": row.doubt and row.doubt.reason,
        "findings": findings,
    }
