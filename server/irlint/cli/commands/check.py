"""Check files and folders."""

from __future__ import annotations

import argparse
import sys
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from irlint import output
from irlint.cli import options
from irlint.cli.batch import Outcome, check_files, check_source
from irlint.engine import Engine
from irlint.fixing import best_fix, fix
from irlint.output.text import shown_path
from irlint.project.discovery import discover, failure
from irlint.project.files import absolute, file_source, replace_file
from irlint_checks.core.finding import Finding, Level, Location, Notice, Severity
from irlint_checks.core.wording import UsageError, counted, listing
from irlint_grammars.source import Source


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
    add("--verbose", action="store_true", help="also say what could not be worked out")


def run(arguments: argparse.Namespace) -> int:
    stdin = _standard_input(arguments)
    sources = {stdin.path: stdin} if stdin else {}
    engine = Engine(options.overrides(arguments), sources)
    paths = [] if stdin else arguments.paths or ["."]
    found = list(discover(paths, engine.settings, force_exclude=arguments.force_exclude))
    files = [path for path in found if isinstance(path, Path)]
    notices = [notice for notice in found if isinstance(notice, Notice)]
    fixing = arguments.fix or arguments.diff
    if fixing:
        inputs = [stdin] if stdin else map(file_source, files)
        outcomes = [_fix(engine, source, sources, arguments) for source in inputs]
    elif stdin:
        outcomes = [check_source(engine, stdin, arguments.output_format)]
    else:
        outcomes = check_files(engine, files, arguments.output_format)
    findings = [finding for outcome in outcomes for finding in outcome.findings]
    notices += [notice for outcome in outcomes for notice in outcome.notices]

    # With a diff or the fixed text on standard output, the report moves aside.
    out = sys.stderr if arguments.diff or (fixing and stdin) else sys.stdout
    if not arguments.diff:
        output.write(arguments.output_format, findings, out, engine.files.read)
    out.flush()
    failed = options.print_notices(notices, verbose=arguments.verbose)
    if arguments.output_format in output.FOR_PEOPLE and (findings or not failed):
        print(_summary(outcomes, findings, arguments), file=out)
    if failed:
        return 2
    threshold = Severity[arguments.fail_on.upper()]
    pending = arguments.diff and any(outcome.fixed for outcome in outcomes)
    return int(pending or any(finding.severity >= threshold for finding in findings))


def _standard_input(arguments: argparse.Namespace) -> Source | None:
    if "-" not in arguments.paths and not arguments.stdin_filename:
        return None
    if arguments.paths not in ([], ["-"]):
        raise UsageError("standard input cannot be checked together with paths")
    path = absolute(arguments.stdin_filename or "<stdin>")
    return Source.from_bytes(str(path), sys.stdin.buffer.read())


def _fix(
    engine: Engine, source: Source, unsaved: dict[str, Source], arguments: argparse.Namespace
) -> Outcome:
    """Fixes one file. What is not written goes into `unsaved`, for later files to see."""
    from irlint.output.diff import write_diff

    piped = source.path in unsaved and not arguments.diff
    source = unsaved.get(source.path, source)
    fixed = fix(engine, source, unsafe=arguments.unsafe_fixes)
    notices = []
    for path, after in fixed.changed.items():
        if arguments.diff:
            write_diff(engine.files.read(path) or source, after, sys.stdout)
            unsaved[path] = after
        elif not piped:
            try:
                if saved := replace_file(Path(path), [after.data], backup=fixed.binary):
                    message = f"the original is kept as {shown_path(str(saved))}"
                    notices.append(Notice(Level.NOTICE, message, Location(path)))
            except OSError as error:
                unfixed = check_source(engine, file_source(Path(source.path)), "full")
                return unfixed._replace(notices=[failure(Path(path), error)])
    if piped:
        unsaved[source.path] = fixed.checked.source
        sys.stdout.buffer.write(fixed.checked.source.data)
    outcome = Outcome.of(fixed.checked, arguments.output_format)
    return outcome._replace(notices=outcome.notices + notices, fixed=fixed.count)


def _summary(
    outcomes: Sequence[Outcome], findings: Sequence[Finding], arguments: argparse.Namespace
) -> str:
    counts = Counter(finding.severity for finding in findings)
    parts = [
        counted(counts[severity], str(severity), "info" if severity is Severity.INFO else None)
        for severity in sorted(counts, reverse=True)
    ]
    files = counted(sum(outcome.relevant for outcome in outcomes), "file")
    sentences = [f"Checked {files}: {listing(parts) or 'no findings'}."]
    if fixed := sum(outcome.fixed for outcome in outcomes):
        verb = "Would fix" if arguments.diff else "Fixed"
        sentences = [f"{verb} {fixed:,} in {files}, leaving {listing(parts) or 'no findings'}."]
    fixes = Counter(found.safe for f in findings if (found := best_fix(f, unsafe=True)))
    if fixes[True]:
        sentences.append(f"`--fix` would fix {fixes[True]:,}.")
    if fixes[False]:
        more = " more" if fixed or fixes[True] else ""
        sentences.append(f"`--fix --unsafe-fixes` would fix {fixes[False]:,}{more}.")
    return " ".join(sentences)
