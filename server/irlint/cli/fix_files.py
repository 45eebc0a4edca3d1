"""`--fix` and `--diff`: what becomes of a file's fixed content."""

from __future__ import annotations

import sys
from collections.abc import Iterator
from dataclasses import replace
from enum import Enum, auto
from pathlib import Path

from irlint.cli.batch import Outcome
from irlint.engine import Engine
from irlint.fixing import Fixed, fix
from irlint.output.diff import write_diff
from irlint.project.discovery import failure
from irlint.project.files import file_source, on_disk
from irlint.writing import Change, write
from irlint_checks.core.finding import Level, Location, Notice
from irlint_grammars.edits import chunks
from irlint_grammars.source import Source


class Destination(Enum):
    FILES = auto()
    DIFF = auto()
    STDOUT = auto()


def fix_file(
    engine: Engine,
    source: Source,
    unsaved: dict[str, Source],
    destination: Destination,
    *,
    unsafe: bool,
    output_format: str,
) -> Outcome:
    """What is not written goes into the engine's `unsaved`, for later files and the report."""
    source = unsaved.get(source.path, source)
    own_only = destination is Destination.STDOUT
    try:
        fixed = fix(engine, source, unsafe=unsafe, this_file_only=own_only)
        # A fixed binary reads through to the original, so look at it before that is replaced.
        outcome = Outcome.of(fixed.checked, output_format)
        notices = list(_write(fixed)) if destination is Destination.FILES else []
    except OSError as error:
        path = Path(source.path)
        now = engine.check(unsaved.get(source.path) or file_source(path))
        unfixed = Outcome.of(now, output_format)
        cause = failure(Path(error.filename or path), error)
        return unfixed._replace(notices=[*unfixed.notices, cause])
    if destination is not Destination.FILES:
        unsaved |= fixed.changed
    if destination is Destination.DIFF:
        for name, after in fixed.changed.items():
            write_diff(fixed.originals[name], after, sys.stdout)
    if destination is Destination.STDOUT:
        sys.stdout.buffer.write(fixed.checked.source.data)
    if fixed.held_back:
        outcome = outcome._replace(findings=[replace(f, fixes=()) for f in outcome.findings])
    notices += _not_fixed(fixed)
    return outcome._replace(notices=outcome.notices + notices, fixed=fixed.count)


def _write(fixed: Fixed) -> Iterator[Notice]:
    changes = [
        Change(Path(path), chunks(after), on_disk(fixed.originals[path]))
        for path, after in fixed.changed.items()
    ]
    for written in write(changes, keep_backups=fixed.binary):
        yield Notice(Level.NOTICE, f"fixed{written.remarks}", Location(str(written.path)))


def _not_fixed(fixed: Fixed) -> Iterator[Notice]:
    checked = fixed.checked
    if fixed.held_back:
        yield Notice(Level.NOTICE, f"not fixed: {fixed.held_back}", Location(checked.source.path))
    for path, reason in checked.bounds.refusals.items() if checked.bounds else ():
        if reason:
            yield Notice(Level.NOTICE, f"not fixed, as it {reason}", Location(path))
