"""`--fix` and `--diff`: what becomes of a file's fixed content."""

from __future__ import annotations

import sys
from collections.abc import Iterator, Sequence
from enum import Enum, auto
from pathlib import Path

from irlint.cli.batch import check_files
from irlint.engine import Engine
from irlint.fixing import Fixed, fix
from irlint.output.diff import write_diff
from irlint.project.discovery import failure
from irlint.project.files import file_source, on_disk
from irlint.project.result import Result
from irlint.project.schedule import is_python
from irlint.writing import Change, write
from irlint_checks.core.finding import Level, Location, Notice
from irlint_grammars.edits import chunks
from irlint_grammars.source import Source


class Destination(Enum):
    FILES = auto()
    DIFF = auto()
    STDOUT = auto()


def fix_files(
    engine: Engine,
    paths: Sequence[str],
    unsaved: dict[str, Source],
    destination: Destination,
    *,
    unsafe: bool,
    fixes_of: int,
) -> tuple[list[Result], int]:
    """What is left in each file, and how many findings were fixed.

    What is not written goes into the engine's `unsaved`, for later files and the report.
    """
    python = list(filter(is_python, paths))
    results = dict(zip(python, check_files(engine, python, 0), strict=True))
    notices: dict[str, list[Notice]] = {}
    total = 0
    for path in paths:
        if path not in results or results[path].may_have_fixes or path in unsaved:
            source = unsaved.get(path) or file_source(Path(path))
            shown = 0 if path in results else fixes_of
            results[path], count, notices[path] = _fix_file(
                engine, source, unsaved, destination, unsafe, shown
            )
            total += count
    # A fix in one file can end a finding in another, whichever came first.
    results |= zip(python, check_files(engine, python, fixes_of), strict=True)
    return [
        results[path]._replace(notices=[*results[path].notices, *notices.get(path, ())])
        for path in paths
    ], total


def _fix_file(
    engine: Engine,
    source: Source,
    unsaved: dict[str, Source],
    destination: Destination,
    unsafe: bool,
    fixes_of: int,
) -> tuple[Result, int, list[Notice]]:
    own_only = destination is Destination.STDOUT
    try:
        fixed = fix(engine, source, unsafe=unsafe, this_file_only=own_only)
        # A fixed binary reads through to the original, so look at it before that is replaced.
        result = fixed.checked.result(0 if fixed.held_back else fixes_of)
        notices = list(_write(fixed)) if destination is Destination.FILES else []
    except OSError as error:
        path = Path(source.path)
        now = engine.check(unsaved.get(source.path) or file_source(path))
        return now.result(fixes_of), 0, [failure(Path(error.filename or path), error)]
    if destination is not Destination.FILES:
        unsaved |= fixed.changed
    if destination is Destination.DIFF:
        for name, after in fixed.changed.items():
            write_diff(fixed.originals[name], after, sys.stdout)
    if destination is Destination.STDOUT:
        sys.stdout.buffer.write(fixed.checked.source.data)
    return result, fixed.count, [*notices, *_not_fixed(fixed)]


def _write(fixed: Fixed) -> Iterator[Notice]:
    changes = [
        Change(Path(path), chunks(after), on_disk(fixed.originals[path]))
        for path, after in fixed.changed.items()
    ]
    for written in write(changes, keep_backups=fixed.binary):
        yield Notice(Level.NOTICE, f"fixes applied{written.remarks}", Location(str(written.path)))


def _not_fixed(fixed: Fixed) -> Iterator[Notice]:
    checked = fixed.checked
    if fixed.held_back:
        yield Notice(Level.NOTICE, f"not fixed: {fixed.held_back}", Location(checked.source.path))
    for path, reason in checked.bounds.refusals.items() if checked.bounds else ():
        if reason:
            yield Notice(Level.NOTICE, f"not fixed, as it {reason}", Location(path))
