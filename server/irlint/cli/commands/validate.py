"""Ask the real toolchain, here or on a runner. This runs the files' code."""

from __future__ import annotations

import argparse
import signal
import sys
from collections import Counter
from pathlib import Path

from irlint import output
from irlint.cli import options
from irlint.cli.progress import StatusLine
from irlint.engine import Engine
from irlint.output.text import printable, shown_path
from irlint.project.discovery import discover
from irlint.project.files import absolute, file_source
from irlint.runner.agent.messages import ACCEPTED, REJECTED, WRONG
from irlint.runner.data_files import named_files
from irlint.runner.instances import USUAL_INSTANCES
from irlint_checks.core.finding import Level, Location, Notice, Severity
from irlint_checks.core.wording import UsageError, counted, listing


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("paths", nargs="+", metavar="PATH")
    add("--runner", metavar="NAME", help="default: the one marked so, or else this machine")
    add("--run", action="store_true", help="also run each on the runner's device")
    options.add_repeatable(parser, "--send", "PATH", "give scripts this file or folder too")
    add(
        "--instances",
        type=int,
        default=USUAL_INSTANCES,
        metavar="N",
        help="at most, for each function",
    )
    add("--no-nvcc", action="store_true", help="stop before the CUDA compiler, which is slow")
    add("--verbose", action="store_true", help="also give each TileLang kernel's figures")
    add("--show-source", action="store_true", help="print the code that TileLang generates")
    options.add_setup_arguments(parser)
    options.add_format_argument(parser)


def run(arguments: argparse.Namespace) -> int:
    from irlint.runner.config import choose_runner
    from irlint.runner.results import verdict_of
    from irlint.runner.validation import validate

    if arguments.show_source and arguments.output_format not in output.FOR_PEOPLE:
        raise UsageError(f"`--show-source` does not go with the `{arguments.output_format}` format")
    engine = Engine(options.overrides(arguments))
    runner = choose_runner(arguments.runner)
    found = list(discover(arguments.paths, engine.settings))
    notices = [notice for notice in found if isinstance(notice, Notice)]
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # as when CI cancels a job
    progress = StatusLine()
    try:
        validation = validate(
            engine,
            [file_source(path) for path in found if isinstance(path, Path)],
            runner,
            named={str(absolute(path)) for path in arguments.paths},
            run=arguments.run,
            send=[file for path in arguments.send for file in _files_at(absolute(path))],
            on_stage=progress.show,
            on_verdict=progress.keep,
            nvcc=not arguments.no_nvcc,
            instances=max(arguments.instances, 0),
        )
    except KeyboardInterrupt:
        progress.keep("irlint: cancelled, with no verdict")
        raise
    progress.show("")
    notices += validation.notices
    verdicts = Counter(map(verdict_of, validation.replies))
    for kernel in validation.kernels:
        notes = sorted(kernel.notes(), key=lambda note: note.location.span or ())
        values = kernel.reply.instance and kernel.reply.instance.values
        notices += [Notice(Level.DETAIL, f"with {values}:", kernel.location)] * bool(values)
        notices.append(Notice(Level.DETAIL, kernel.summary(), kernel.location))
        notices += (Notice(Level.DETAIL, note.text, note.location) for note in notes)
    failing = any(notice.level is Level.FAILURE for notice in notices)
    if not (verdicts[ACCEPTED] or validation.findings or failing):
        notices.append(Notice(Level.FAILURE, "there was nothing to validate", Location("")))
    findings = sorted(validation.findings, key=lambda finding: finding.location.path)
    output.write(arguments.output_format, findings, sys.stdout, engine.files.read)
    for kernel in validation.kernels if arguments.show_source else ():
        print(*map(printable, kernel.source.splitlines()), sep="\n")
    sys.stdout.flush()
    failed = options.print_notices(notices, verbose=arguments.verbose)
    if arguments.output_format in output.FOR_PEOPLE and verdicts:
        print(_summary(runner.name, verdicts))
    return 2 if failed else int(any(finding.severity is Severity.ERROR for finding in findings))


def _files_at(path: Path) -> list[Path]:
    if not path.exists():
        raise UsageError(f"{shown_path(str(path))}: No such file or directory")
    return named_files(path)


def _summary(runner: str, verdicts: Counter[str | None]) -> str:
    accepted, failed = verdicts[ACCEPTED], verdicts[REJECTED] + verdicts[WRONG]
    counts = {
        "accepted": accepted,
        "failed": failed,
        "with no verdict": verdicts.total() - accepted - failed,
    }
    parts = listing(f"{count:,} {word}" for word, count in counts.items() if count)
    return f"{counted(verdicts.total(), 'job')} on `{printable(runner)}`: {parts}."
