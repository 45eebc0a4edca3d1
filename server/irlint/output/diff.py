"""A change to a file, as a unified diff that `patch` and `git apply` take."""

import difflib
from typing import TextIO

from irlint.output.text import printable, shown_path
from irlint_grammars.source import Source


def write_diff(before: Source, after: Source, out: TextIO) -> None:
    name = printable(shown_path(before.path))
    if b"\0" in before.head or before.head.startswith(b"\x08"):
        print(f"Binary file {name} would change", file=out)
        for change in _model_changes(before, after):
            print(f"  {printable(change)}", file=out)  # indented, so that `patch` passes over it
        return
    old, new = _lines(before), _lines(after)
    out.flush()
    for line in difflib.diff_bytes(difflib.unified_diff, old, new, name.encode(), name.encode()):
        if not line.endswith(b"\n"):
            line += b"\n\\ No newline at end of file\n"
        if out.isatty():
            line = printable(before.decode(line).rstrip("\r\n").expandtabs()).encode() + b"\n"
        out.buffer.write(line)
    out.buffer.flush()


def _model_changes(before: Source, after: Source) -> list[str]:
    """The lines of the models' text forms that differ."""
    from irlint_checks.onnx.view import render

    try:
        old, new = (render(each).text.splitlines() for each in (before, after))
    except ValueError:
        return []
    changes = list(difflib.unified_diff(old, new, n=0))[2:]
    return [f"{line[0]} {line[1:].strip()}" for line in changes if not line.startswith("@@")]


def _lines(source: Source) -> list[bytes]:
    with source.open() as stream:
        return stream.readlines()
