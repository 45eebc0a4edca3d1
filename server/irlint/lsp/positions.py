"""Converts between irlint's columns, which count characters, and the editor's code units."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path

from lsprotocol import types

from irlint_checks.core.finding import Location
from irlint_grammars.source import Source, Span

_CODECS = {"utf-8": ("utf-8", 1), "utf-16": ("utf-16-le", 2), "utf-32": ("utf-32-le", 4)}
START = Span(1, 0, 1, 0)


def to_units(line: str, column: int, encoding: str) -> int:
    if line.isascii():
        return min(column, len(line))
    codec, width = _CODECS[encoding]
    return len(line[:column].encode(codec, "replace")) // width


def to_column(line: str, units: int, encoding: str) -> int:
    """A position inside a character means its start, and one beyond the line means its end."""
    if line.isascii():
        return min(units, len(line))
    codec, width = _CODECS[encoding]
    return len(line.encode(codec, "replace")[: units * width].decode(codec, "ignore"))


@dataclass(frozen=True)
class Places:
    """Where locations are in the editor, for one state of its documents."""

    encoding: str
    shown: Source
    """The text of the document in question."""
    read: Callable[[str], Source | None]
    uris: Mapping[str, str]
    """By path, as the editor spells them."""
    locate: Callable[[Location], Span | None] | None = None
    """Places a binary model's nodes in the text that is shown for it."""

    def span(self, location: Location) -> Span | None:
        own = location.path == self.shown.path
        return self.locate(location) if self.locate and own else location.span

    def uri(self, path: str) -> str:
        return self.uris.get(path) or Path(path).as_uri()

    def location(self, location: Location) -> types.Location:
        extent = self.range(self.span(location) or START, location.path)
        return types.Location(self.uri(location.path), extent)

    def range(self, span: Span, path: str | None = None) -> types.Range:
        source = self.shown if path in (None, self.shown.path) else self.read(path or "")
        lines = source.lines if source and span != START else [""]
        return types.Range(self._position(lines, *span.start), self._position(lines, *span.end))

    def point(self, position: types.Position) -> tuple[int, int]:
        """The line and column of a position in the document."""
        lines = self.shown.lines
        if position.line >= len(lines):
            return len(lines), len(lines[-1])
        return position.line + 1, to_column(lines[position.line], position.character, self.encoding)

    def _position(self, lines: list[str], line: int, column: int) -> types.Position:
        if line > len(lines):
            line, column = len(lines), len(lines[-1])
        return types.Position(line - 1, to_units(lines[line - 1], column, self.encoding))
