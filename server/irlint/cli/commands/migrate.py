"""Rewrite tuning databases and TVMScript for a newer TVM release."""

from __future__ import annotations

import argparse
import sys
from collections.abc import Callable, Sequence
from pathlib import Path

from irlint import migration
from irlint.cli import options
from irlint.cli.progress import watched
from irlint.engine import Engine
from irlint.migration import Migrated
from irlint.output.diff import write_diff
from irlint.output.text import place, printable, shown_path
from irlint.project.discovery import discover, failure
from irlint.project.files import absolute
from irlint.project.settings import Overrides
from irlint.writing import Written
from irlint_checks.core.finding import Level, Location, Notice
from irlint_checks.core.migration import MigrationError, Rewrite
from irlint_checks.core.wording import UsageError, counted
from irlint_grammars.source import Source


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("path", metavar="PATH", help="a file, or a folder to search")
    add("--to", required=True, metavar="tvm=VERSION", help="the release that must read the result")
    add("--output", metavar="DIR", help="write the result here, and leave the originals alone")
    add("--diff", action="store_true", help="print what would change, and write nothing")


def run(arguments: argparse.Namespace) -> int:
    release = migration.destination(arguments.to)
    root = absolute(arguments.path)
    output = absolute(arguments.output) if arguments.output else None
    placed = _placement(root, output)
    engine = Engine(Overrides.parse("the command line"))
    found = list(discover([root], engine.settings))
    notices = [notice for notice in found if isinstance(notice, Notice)]
    total = Migrated()
    seen: set[str] = set()
    for path in found:
        if isinstance(path, Notice) or str(path) in seen or _is_result(path, root, output):
            continue
        try:
            with watched(path) as source:
                rewrites = migration.plan(engine, source, release)
                seen.update(rewrite.source.path for rewrite in rewrites)
                if not rewrites:
                    continue
                if not (output or arguments.diff):
                    migration.require_own(engine, rewrites)
                done = _diff(rewrites) if arguments.diff else migration.write(rewrites, placed)
            total.changed += done.changed
            total.leftovers += done.leftovers
        except MigrationError as error:
            location, reason = error.leftover
            notices.append(Notice(Level.FAILURE, f"not migrated: {reason}", location))
        except OSError as error:
            notices.append(failure(Path(error.filename or path), error))
    if not (seen or notices):
        message = "no tuning database or TVMScript is here"
        notices.append(Notice(Level.FAILURE, message, Location(str(root))))
    failed = options.print_notices(notices)
    if total.changed or total.leftovers or not failed:
        _report(total, release.label, arguments.diff)
    return 2 if failed else int(bool(total.leftovers or (arguments.diff and total.changed)))


def _placement(root: Path, output: Path | None) -> Callable[[str], Path]:
    """Where each file's new content goes."""
    if output is None:
        return Path
    base = root if root.is_dir() else root.parent
    if output.resolve() == base.resolve():
        raise UsageError("`--output` is the folder of the originals; leave it out to replace them")

    def placed(original: str) -> Path:
        path = output / Path(original).relative_to(base)
        if path.resolve().is_relative_to(output.resolve()):
            return path
        raise OSError(0, "it is a link that leads out of the `--output` folder", str(path))

    return placed


def _is_result(path: Path, root: Path, output: Path | None) -> bool:
    """Whether a file lies in an output folder that is itself inside the folder searched."""
    return output is not None and output.is_relative_to(root) and path.is_relative_to(output)


def _diff(rewrites: Sequence[Rewrite]) -> Migrated:
    result = Migrated()
    contents = [b"".join(result.content(rewrite)) for rewrite in rewrites]
    for rewrite, data in zip(rewrites, contents, strict=True):
        before = rewrite.source
        if data != before.data:
            write_diff(before, Source.from_bytes(before.path, data), sys.stdout)
            result.changed.append(Written(Path(before.path)))
    return result


def _report(total: Migrated, release: str, diff: bool) -> None:
    lines = [f"{place(location)}: {reason}" for location, reason in total.leftovers]
    if not diff:
        lines += (f"Wrote {shown_path(str(file.path))}{file.remarks}" for file in total.changed)
    files = counted(len(total.changed), "file")
    summary = f"{'Would migrate' if diff else 'Migrated'} {files} to TVM {release}."
    if not total.changed:
        summary = f"Nothing to change for TVM {release}."
    if total.leftovers:
        summary += f" Check the {counted(len(total.leftovers), 'place')} listed above."
    for line in (*lines, summary):
        print(printable(line), file=sys.stderr if diff else sys.stdout)
