"""Show on which back ends, releases and chips ONNX models work."""

from __future__ import annotations

import argparse
import gc
import json
import sys
import textwrap
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import groupby
from pathlib import Path
from typing import TYPE_CHECKING

from irlint.cli import options
from irlint.engine import Engine
from irlint.output.text import printable, shown_path
from irlint.project.discovery import discover
from irlint.project.files import absolute, file_source
from irlint.project.schedule import MAX_UNCOLLECTED
from irlint.project.settings import Overrides, Settings
from irlint_checks.catalog import OWN_DOMAIN
from irlint_checks.core.finding import Finding, exported_from
from irlint_checks.core.wording import UsageError

if TYPE_CHECKING:
    from irlint.compat import Row

_HEADINGS = ("Back end", "Releases", "Evidence", "Result", "Chips")
_WIDTH = 100
_MAX_CAUSES = 5


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("models", nargs="+", metavar="MODEL")
    options.add_setup_arguments(parser)
    parser.add_argument("--output-format", choices=("full", "json"), default="full")


def run(arguments: argparse.Namespace) -> int:
    overrides = options.overrides(arguments)
    gc.set_threshold(MAX_UNCOLLECTED)
    records, statuses = [], set()
    models = list(_models(arguments.models, overrides))
    for position, name in enumerate(models):
        try:
            rows, failed = _survey(absolute(name), overrides, is_alone=len(models) == 1)
        except UsageError as error:
            if len(models) == 1:
                raise
            print(f"irlint: {printable(str(error))}", file=sys.stderr)
            rows, failed = [], True
        statuses.add(2 if failed else _status_of_model(rows, overrides))
        records += [{"file": shown_path(str(absolute(name))), **_record(row)} for row in rows]
        if rows and arguments.output_format == "full":
            if len(models) > 1:
                print("\n" * bool(position) + printable(shown_path(str(absolute(name)))))
            _print_table(rows)
    if records and arguments.output_format == "json":
        print(json.dumps(records, indent=2))
    return 1 if 1 in statuses else max(statuses)


def _models(names: Sequence[str], overrides: Overrides) -> Iterator[str]:
    """A folder stands for the models in it that have one of ONNX's own suffixes."""
    for name in names:
        if not Path(name).is_dir():
            yield name
            continue
        found = discover([name], Settings(overrides))
        paths = [str(each) for each in found if isinstance(each, Path) and ".onnx" in each.suffix]
        if not paths:
            raise UsageError(f"{name}: there is no ONNX model in this folder")
        yield from paths


def _survey(path: Path, overrides: Overrides, *, is_alone: bool) -> tuple[list[Row], bool]:
    """Its rows, and whether the check itself failed. Among several, a shape may be for another."""
    from irlint.compat import Survey

    # The survey runs the rules itself, and needs only the analysis.
    engine = Engine(replace(overrides, select=(OWN_DOMAIN,)))
    checked = engine.check(source := file_source(path))
    if checked.failure:
        options.print_notices(checked.notices)
        return [], True
    if not checked.report or "onnx" not in checked.report.analysis.domains:
        raise UsageError(f"{shown_path(source.path)}: not an ONNX model")
    survey = Survey(checked.report, overrides.request)
    survey.check_input_names(overrides.input_shapes if is_alone else ())
    if not (rows := list(survey.rows())):
        raise UsageError("none of the named toolchains reads ONNX models")
    return rows, bool(options.print_notices(survey.notices))


def _status_of_model(rows: Sequence[Row], overrides: Overrides) -> int:
    # What was named must all work. Otherwise one back end that takes the model is enough.
    if overrides.request.toolchains or overrides.request.targets:
        statuses = {_status(row) for row in rows}
        return 1 if 1 in statuses else max(statuses)
    statuses = {_status(row) for row in rows if row.toolchain.back_end and not _is_unsure(row)}
    return 0 if 0 in statuses else max(statuses)


def _is_unsure(row: Row) -> bool:
    """A back end that was only read has nothing but warnings to give."""
    return row.evidence == "read" and row.result == "warning"


def _status(row: Row) -> int:
    return 1 if row.result == "fails" else 2 if row.doubt else 0


def _print_table(rows: Sequence[Row]) -> None:
    """What stops a row stands below it, with a number by which later rows refer to it."""
    lines = [_HEADINGS]
    for row in rows:
        releases = _run(row.releases, row.toolchain.known)
        chips = _run(row.targets, [target.name for target in row.toolchain.targets])
        title = row.toolchain.title if row.toolchain.back_end else "onnx.checker"
        lines.append((title, releases, row.evidence, row.result, chips))
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    numbers: dict[str, str] = {}
    for line, listed in zip(lines, (None, *rows), strict=True):
        cells = (cell.ljust(width) for cell, width in zip(line, widths, strict=True))
        _print_wrapped("  ".join(cells).rstrip(), "", " " * (sum(widths[:-1]) + 8))
        every = [*_causes(listed.findings), *_doubts(listed)] if listed else []
        causes = every[:_MAX_CAUSES]
        if repeats := [numbers[cause] for cause in causes if cause in numbers]:
            print(f"    {' '.join(repeats)} as above")
        for cause in (each for each in causes if each not in numbers):
            numbers[cause] = number = f"[{len(numbers) + 1}]"
            _print_wrapped(cause, f"    {number} ", " " * (len(number) + 5))
        if others := len(every) - len(causes):
            print(f"    and {others:,} more; see `irlint check`")


def _print_wrapped(text: str, first: str, others: str) -> None:
    indent = others[: _WIDTH * 2 // 3]
    wrapper = textwrap.TextWrapper(_WIDTH, first, indent, break_on_hyphens=False)
    print(wrapper.fill(printable(text)))


def _doubts(row: Row) -> list[str]:
    return [row.doubt.reason] if row.doubt and row.result != "fails" else []


def _run(names: Sequence[str], order: Sequence[str]) -> str:
    """`a to d` for three or more neighbours. The chips of a series share their first letter."""

    def run_of(name: str) -> object:
        offset = order.index(name) - names.index(name) if name in order else name
        return offset, name[0].isalpha() and name[0]

    runs = (list(run) for _, run in groupby(names, run_of))
    return ", ".join(f"{run[0]} to {run[-1]}" if len(run) > 2 else ", ".join(run) for run in runs)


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
        if origin := exported_from(first):
            place = f"{shown_path(origin.path)}:{origin.span.line if origin.span else 1}"
        more = f" and {len(others):,} more" if others else ""
        lines.append(f"{message} ({place}{more})" if place else message)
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
        "evidence": row.evidence,
        "unchecked": row.doubt and row.doubt.reason,
        "findings": findings,
    }
