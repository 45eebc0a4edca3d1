"""A notebook's cells as the JSON that a check reads, and the way back from a place in that."""

from __future__ import annotations

import json
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from irlint.lsp.buffers import Buffer
from irlint_grammars.edits import TextEdit
from irlint_grammars.source import Source, Span


class Cell(NamedTuple):
    uri: str
    source: Source
    first: int
    """The line of the JSON that holds its first line. Each has one of its own there."""


class Cells:
    def __init__(self, path: str, buffers: Iterable[tuple[Buffer, Sequence[str]]]) -> None:
        """Each cell comes with its tags."""
        self.cells: list[Cell] = []
        rows = ['{"cells": [']
        for buffer, tags in buffers:
            head = json.dumps({"cell_type": "code", "metadata": {"tags": tags}, "source": []})
            rows.append("," * bool(self.cells) + head.removesuffix("]}"))
            text = Source.from_text(path, "".join(buffer.lines))
            self.cells.append(Cell(buffer.uri, text, len(rows) + 1))
            *ended, last = text.lines
            rows += [*(_quoted(f"{line}\n") + "," for line in ended), _quoted(last) + "]}"]
        self.source = Source.from_text(path, "\n".join([*rows, "]}"]))

    def inner(self, span: Span) -> tuple[Cell, Span]:
        """A span that goes on into later cells ends with its first."""
        cell = next((c for c in reversed(self.cells) if c.first <= span.line), self.cells[0])
        return cell, Span(*self._point(cell, *span.start), *self._point(cell, *span.end))

    def outer(self, uri: str, line: int, column: int) -> tuple[int, int]:
        cell = self.cell(uri)
        return cell.first + line - 1, len(_quoted(cell.source.lines[line - 1][:column])) - 1

    def outer_edit(self, cell: Cell, edit: TextEdit) -> TextEdit:
        start, end = (self.outer(cell.uri, *point) for point in (edit.span.start, edit.span.end))
        return TextEdit(edit.path, Span(*start, *end), _quoted(edit.text)[1:-1])

    def cell(self, uri: str) -> Cell:
        return next((cell for cell in self.cells if cell.uri == uri), self.cells[0])

    def _point(self, cell: Cell, line: int, column: int) -> tuple[int, int]:
        lines, index = cell.source.lines, line - cell.first
        if index < 0:
            return 1, 0
        if index >= len(lines):
            return len(lines), len(lines[-1])
        escaped = _quoted(lines[index])[1:-1][: max(column - 1, 0)]
        return index + 1, len(json.loads(f'"{escaped}"'))


def _quoted(text: str) -> str:
    return json.dumps(text, ensure_ascii=False)
