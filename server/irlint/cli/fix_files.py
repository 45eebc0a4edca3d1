"""`--fix` and `--diff`: what becomes of a file's fixed content."""

from __future__ import annotations

import sys
from enum import Enum, auto
from pathlib import Path

from irlint.cli.batch import Outcome
from irlint.engine import Engine
from irlint.fixing import fix
from irlint.output.diff import write_diff
from irlint.output.text import shown_path
from irlint.project.discovery import failure
from irlint.project.files import replace_file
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
    fixed = fix(engine, source, unsafe=unsafe, this_file_only=destination is Destination.STDOUT)
    # A fixed binary reads through to the original, so look at it before that is replaced.
    outcome = Outcome.of(fixed.checked, output_format)
    notices = []
    for path, after in fixed.changed.items():
        if destination is Destination.DIFF:
            write_diff(engine.files.read(path) or source, after, sys.stdout)
        if destination is not Destination.FILES:
            unsaved[path] = after
            continue
        try:
            saved = replace_file(Path(path), chunks(after), backup=fixed.binary)
        except OSError as error:
            unfixed = Outcome.of(engine.check(source), output_format)
            return unfixed._replace(notices=[failure(Path(path), error)])
        if saved:
            message = f"the original is kept as {shown_path(str(saved))}"
            notices.append(Notice(Level.NOTICE, message, Location(path)))
    if destination is Destination.STDOUT:
        sys.stdout.buffer.write(fixed.checked.source.data)
    return outcome._replace(notices=outcome.notices + notices, fixed=fixed.count)
