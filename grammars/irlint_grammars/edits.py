"""Changes to a file that leave all its other bytes as they were."""

from __future__ import annotations

import io
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from irlint_grammars.source import Source, Span
from irlint_grammars.spliced import Spliced

_CHUNK = 1 << 20


class TextEdit(NamedTuple):
    """Replaces a span. A line feed in `text` is written as the file's own line end."""

    path: str
    span: Span
    text: str


class ByteEdit(NamedTuple):
    """Replaces the bytes from `start` up to `end` of a binary file."""

    path: str
    start: int
    end: int
    data: bytes


Edit = TextEdit | ByteEdit


def extent(edit: Edit) -> tuple[tuple[int, int], tuple[int, int]]:
    """Where an edit starts and ends, in a form that orders the edits of one file."""
    if isinstance(edit, TextEdit):
        return edit.span.start, edit.span.end
    return (0, edit.start), (0, edit.end)


def apply_edits(source: Source, edits: Iterable[Edit]) -> Source:
    """`source` after those of the edits that belong to it. They must not overlap.

    A binary file is not copied: the result reads through to it, and lasts until it is replaced.
    """
    edits = list(edits)
    own = (edit for edit in edits if isinstance(edit, ByteEdit) and edit.path == source.path)
    if splices := sorted((edit[1:] for edit in own), key=lambda splice: splice[:2]):
        return Source(source.path, lambda: io.BufferedReader(Spliced(source, splices)))
    return Source.from_bytes(source.path, b"".join(edited_chunks(source, edits)), source.encoding)


def edited_chunks(source: Source, edits: Iterable[Edit]) -> Iterator[bytes]:
    """The edited content piece by piece, so that a large file is never held in memory."""
    own = sorted((edit for edit in edits if edit.path == source.path), key=extent)
    if any(isinstance(edit, ByteEdit) for edit in own):
        return chunks(apply_edits(source, own))
    return _splice_text(source, [edit for edit in own if isinstance(edit, TextEdit)])


def line_after(edits: Iterable[Edit], path: str, line: int) -> int:
    """Where a line stands once the edits are made."""
    return line + sum(
        edit.text.count("\n") - (edit.span.end_line - edit.span.line)
        for edit in edits
        if isinstance(edit, TextEdit) and edit.path == path and edit.span.end <= (line, 0)
    )


def span_after(edits: Iterable[TextEdit], path: str, span: Span) -> Span:
    """Where a span stands once the edits are made. It takes in those that lie within it."""
    own = sorted((edit for edit in edits if edit.path == path), key=extent, reverse=True)
    start, end = span.start, span.end
    for edit in own:
        if edit.span.end <= start:
            start = _moved(start, edit)
        if edit.span.end <= end and edit.span.start < end:
            end = _moved(end, edit)
    return Span(*start, *end)


def _moved(position: tuple[int, int], earlier: TextEdit) -> tuple[int, int]:
    (line, column), span = position, earlier.span
    *above, last = earlier.text.split("\n")
    if line == span.end_line:
        column += len(last) + (0 if above else span.column) - span.end_column
    return line + len(above) - (span.end_line - span.line), column


def chunks(source: Source) -> Iterator[bytes]:
    with source.open() as stream:
        while chunk := stream.read(_CHUNK):
            yield chunk


def _splice_text(source: Source, edits: Sequence[TextEdit]) -> Iterator[bytes]:
    yield source.bom
    pending = list(reversed(edits))
    newline = "\n"
    resume = (0, 0)  # the text before this position was replaced
    for number, raw in enumerate(source.stream_lines(), 1):
        if number < resume[0]:
            continue
        if raw.endswith(b"\n"):
            newline = "\r\n" if raw.endswith(b"\r\n") else "\n"
        if number > resume[0] and not (pending and pending[-1].span.line == number):
            yield raw
            continue
        line = source.decode(raw)
        column = resume[1] if number == resume[0] else 0
        while pending and pending[-1].span.line == number:
            edit = pending.pop()
            yield source.encode(line[column : edit.span.column] + edit.text.replace("\n", newline))
            resume = edit.span.end
            column = resume[1] if resume[0] == number else len(line)
        yield source.encode(line[column:])
    for edit in reversed(pending):
        yield source.encode(edit.text.replace("\n", newline))
