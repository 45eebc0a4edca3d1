"""Check files and folders."""

from __future__ import annotations

import argparse
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, TextIO

from irlint import output
from irlint.cli import options, summary
from irlint.cli.batch import check_files, fixes_shown
from irlint.engine import Engine
from irlint.output.json import write_list
from irlint.output.text import printable, shown_path
from irlint.project.discovery import discover
from irlint.project.files import absolute
from irlint.project.result import Result
from irlint_checks.core.finding import Finding, Level, Location, Notice, Severity
from irlint_checks.core.wording import UsageError
from irlint_grammars.source import Source

if TYPE_CHECKING:
    from irlint.cli.baseline import Baseline


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("paths", nargs="*", metavar="PATH", help="default: this folder; `-` is standard input")
    options.add_setup_arguments(parser)
    options.add_repeatable(parser, "--select", "RULE", "run only this rule or domain")
    options.add_repeatable(parser, "--ignore", "RULE", "leave out this rule or domain")
    options.add_format_argument(parser)
    add("--fix", action="store_true", help="apply the safe fixes")
    add("--unsafe-fixes", action="store_true", help="also use fixes that may change results")
    add("--diff", action="store_true", help="print what --fix would change, and write nothing")
    add(
        "--fail-on",
        choices=[str(severity) for severity in reversed(Severity)],
        default="error",
        help="the least severity that gives exit status 1",
    )
    add("--stdin-filename", metavar="PATH", help="the name that standard input is checked under")
    add("--force-exclude", action="store_true", help="apply `exclude` to named files too")
    add("--baseline", metavar="FILE", help="report only the findings that this file does not list")
    add("--update-baseline", action="store_true", help="write today's findings to that file")
    add("--statistics", action="store_true", help="count the findings by rule instead")
    add("--show-settings", action="store_true", help="say what is in force and where it came from")
    add("--verbose", action="store_true", help="also say what could not be worked out")


def run(arguments: argparse.Namespace) -> int:
    stdin = _standard_input(arguments)
    unsaved = {stdin.path: stdin} if stdin else {}
    engine = Engine(options.overrides(arguments), unsaved)
    paths = [] if stdin else arguments.paths or ["."]
    if arguments.show_settings:
        return _show_settings(engine, paths or list(unsaved))
    baseline = _baseline(arguments)
    found = list(discover(paths, engine.settings, force_exclude=arguments.force_exclude))
    files = [*unsaved, *(str(path) for path in found if isinstance(path, Path))]
    results, fixed = _results(engine, files, unsaved, arguments)
    findings = [finding for result in results for finding in result.findings]
    notices = [notice for notice in found if isinstance(notice, Notice)]
    notices += [notice for result in results for notice in result.notices]
    failed = any(notice.level is Level.FAILURE for notice in notices)
    known = len(findings)
    if baseline:
        if arguments.update_baseline and failed:
            message = "not updated, as the check was not complete"
            notices.append(Notice(Level.NOTICE, message, Location(arguments.baseline)))
        elif arguments.update_baseline:
            notices += baseline.update(engine, files, findings)
        findings = baseline.new(findings, engine.files.read)
    known -= len(findings)

    # With a diff or the fixed text on standard output, the report moves aside.
    out = sys.stderr if arguments.diff or (arguments.fix and stdin) else sys.stdout
    _report(engine, findings, out, arguments)
    options.print_notices(notices, verbose=arguments.verbose)
    if arguments.output_format in output.FOR_PEOPLE and (findings or not failed):
        relevant = sum(result.relevant for result in results)
        totals = summary.totals(findings, relevant, fixed, dry_run=arguments.diff)
        held = f"The baseline holds {known:,} more." if known else ""
        share = summary.share(engine, files, [unit for result in results for unit in result.units])
        print(*filter(None, (totals, held, share)), file=out)
    threshold = Severity[arguments.fail_on.upper()]
    faulty = any(finding.severity >= threshold for finding in findings)
    return 2 if failed else int(faulty or bool(arguments.diff and fixed))


def _standard_input(arguments: argparse.Namespace) -> Source | None:
    if "-" not in arguments.paths and not arguments.stdin_filename:
        return None
    if arguments.paths not in ([], ["-"]):
        raise UsageError("standard input cannot be checked together with paths")
    path = absolute(arguments.stdin_filename or "<stdin>")
    return Source.from_bytes(str(path), sys.stdin.buffer.read())


def _show_settings(engine: Engine, paths: Sequence[str]) -> int:
    for path in map(absolute, paths):
        if not path.exists() and str(path) not in engine.files.unsaved:
            raise UsageError(f"{shown_path(str(path))}: No such file or directory")
        print("\n".join(map(printable, summary.settings(engine, path))))
    return 0


def _baseline(arguments: argparse.Namespace) -> Baseline | None:
    if not arguments.baseline:
        if arguments.update_baseline:
            raise UsageError("`--update-baseline` needs `--baseline FILE`")
        return None
    if arguments.update_baseline and arguments.diff:
        raise UsageError("`--diff` writes nothing, so it cannot go with `--update-baseline`")
    from irlint.cli.baseline import Baseline

    return Baseline(arguments.baseline, may_be_missing=arguments.update_baseline)


def _results(
    engine: Engine, paths: Sequence[str], unsaved: dict[str, Source], arguments: argparse.Namespace
) -> tuple[list[Result], int]:
    """With the number of findings that were fixed."""
    fixes_of = 0 if arguments.statistics else fixes_shown(arguments.output_format)
    if not (arguments.fix or arguments.diff):
        return check_files(engine, paths, fixes_of), 0
    from irlint.cli.fix_files import Destination, fix_files

    written = Destination.STDOUT if unsaved else Destination.FILES
    destination = Destination.DIFF if arguments.diff else written
    unsafe = arguments.unsafe_fixes
    return fix_files(engine, paths, unsaved, destination, unsafe=unsafe, fixes_of=fixes_of)


def _report(
    engine: Engine, findings: Sequence[Finding], out: TextIO, arguments: argparse.Namespace
) -> None:
    if arguments.statistics and arguments.output_format == "json":
        write_list(summary.statistics(findings), out)
    elif arguments.statistics:
        for row in summary.statistics(findings):
            print(f"{row['count']:>7,}  {row['severity']:7}  {row['rule']}", file=out)
    elif not arguments.diff:
        output.write(arguments.output_format, findings, out, engine.files.read)
    out.flush()
