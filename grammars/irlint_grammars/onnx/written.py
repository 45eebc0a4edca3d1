"""What the three text forms share: spans by path, and changes made as text edits."""

from __future__ import annotations

import re
from abc import abstractmethod
from collections.abc import Mapping, Sequence
from functools import cached_property

from onnx import NodeProto, ValueInfoProto

from irlint_grammars.edits import Edit, TextEdit
from irlint_grammars.onnx.document import (
    Change,
    Document,
    InsertAfter,
    Move,
    SetNumber,
    nearest_span,
)
from irlint_grammars.source import Source, Span

Part = NodeProto | ValueInfoProto


class WrittenDocument(Document):
    @abstractmethod
    def find_spans(self) -> Mapping[str, Span]:
        """Called only once there is something to show."""

    @abstractmethod
    def write(self, part: Part) -> str: ...

    @abstractmethod
    def separator(self, field: str) -> str:
        """What stands between two members of a list."""

    @cached_property
    def spans(self) -> Mapping[str, Span]:
        return self.find_spans()

    def span(self, path: str) -> Span | None:
        return nearest_span(self.spans, path)

    def edits(self, changes: Sequence[Change]) -> tuple[Edit, ...]:
        if any(change.path not in self.spans for change in changes):
            return ()
        moves = [change for change in changes if isinstance(change, Move)]
        others = [self._edit(change) for change in changes if not isinstance(change, Move)]
        return (*self._moves(moves), *others)

    def _edit(self, change: Change) -> TextEdit:
        assert not isinstance(change, Move)
        span = self.spans[change.path]
        if isinstance(change, SetNumber):
            text = re.sub(r"-?\w+", str(change.number), self.source.excerpt(span))
            return TextEdit(self.source.path, span, text)
        parts = [self.write(part) for part in change.parts]
        if isinstance(change, InsertAfter):
            span, parts = Span(*span.end, *span.end), ["", *parts]
        line = self.source.lines[self.spans[change.path].line - 1]
        indent = line[: len(line) - len(line.lstrip())]
        field = change.path.rpartition(".")[2].partition("[")[0]
        text = self.separator(field).join(parts).replace("\n", "\n" + indent)
        return TextEdit(self.source.path, span, text)

    def _moves(self, moves: Sequence[Move]) -> list[TextEdit]:
        spans = {move.path: self.spans[move.path] for move in moves}
        whole = {path: _with_comments(self.source, span) for path, span in spans.items()}
        if all(whole.values()):
            spans = {path: span for path, span in whole.items() if span}
        return [
            TextEdit(self.source.path, spans[move.path], self.source.excerpt(spans[move.origin]))
            for move in moves
        ]


def valid_text(source: Source) -> str:
    """For a parser: with line feeds, and one `?` for each byte that is not UTF-8."""
    return "\n".join(source.lines).encode(errors="replace").decode()


def place(source: Source, line: int, column: int) -> Span:
    """The word at a parser's position, or the last one if the text ends before it."""
    lines = source.lines
    line = min(max(line, 1), len(lines))
    while line > 1 and not lines[line - 1].strip():
        line, column = line - 1, len(lines[line - 2])
    text = lines[line - 1].rstrip()
    column = max(min(column, len(text) - 1), 0)
    word = re.compile(r"\w+|.?").match(text, column)
    return Span(line, column, line, word.end() if word else column)


def _with_comments(source: Source, span: Span) -> Span | None:
    """The lines of a node that has them to itself, with the comments above and after it."""
    lines = source.lines
    before, after = lines[span.line - 1][: span.column], lines[span.end_line - 1][span.end_column :]
    if before.strip() or after.strip()[:1] not in ("", "#"):
        return None
    first = span.line
    while first > 1 and lines[first - 2].lstrip().startswith("#"):
        first -= 1
    return Span(first, 0, span.end_line, len(lines[span.end_line - 1]))
