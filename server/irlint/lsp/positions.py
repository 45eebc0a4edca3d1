"""Converts between irlint's locations and the editor's."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from lsprotocol import types

from irlint.lsp.buffers import to_column, to_units
from irlint.lsp.cells import Cells
from irlint_checks.core.finding import Location
from irlint_grammars.source import Source, Span

START = Span(1, 0, 1, 0)


class Snapshot(NamedTuple):
    """The editor's documents at one moment, by path."""

    encoding: str
    unsaved: Mapping[str, Source]
    uris: Mapping[str, str]
    """As the editor spells them."""
    notebooks: Mapping[str, Cells]
    versions: Mapping[str, int]
    """By address."""


@dataclass(frozen=True)
class Places:
    snapshot: Snapshot
    shown: Source
    """The text of the document in question."""
    read: Callable[[str], Source | None]
    locate: Callable[[Location], Span | None] | None = None
    """Places a binary model's nodes in the text that is shown for it."""

    @property
    def cells(self) -> Cells | None:
        return self.snapshot.notebooks.get(self.shown.path)

    def span(self, location: Location) -> Span | None:
        own = location.path == self.shown.path
        return self.locate(location) if self.locate and own else location.span

    def uri(self, path: str) -> str:
        return self.snapshot.uris.get(path) or Path(path).as_uri()

    def location(self, location: Location) -> types.Location:
        return self.at(self.span(location) or START, location.path)

    def at(self, span: Span, path: str | None = None) -> types.Location:
        path = path or self.shown.path
        if notebook := self.snapshot.notebooks.get(path):
            cell, span = notebook.inner(span)
            return types.Location(cell.uri, self.range(cell.source, span))
        source = self.shown if path == self.shown.path else self.read(path)
        return types.Location(self.uri(path), self.range(source, span))

    def range(self, source: Source | None, span: Span) -> types.Range:
        lines = source.lines if source and span != START else [""]
        return types.Range(self._position(lines, *span.start), self._position(lines, *span.end))

    def point(self, uri: str, position: types.Position) -> tuple[int, int]:
        """The line and column in the document, for a position in one of its buffers."""
        lines = (self.cells.cell(uri).source if self.cells else self.shown).lines
        point = len(lines), len(lines[-1])
        if position.line < len(lines):
            column = to_column(lines[position.line], position.character, self.snapshot.encoding)
            point = position.line + 1, column
        return self.cells.outer(uri, *point) if self.cells else point

    def _position(self, lines: list[str], line: int, column: int) -> types.Position:
        if line > len(lines):
            line, column = len(lines), len(lines[-1])
        return types.Position(line - 1, to_units(lines[line - 1], column, self.snapshot.encoding))
