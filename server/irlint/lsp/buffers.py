"""The text under one of the editor's addresses, and how edits move the places in it.

pygls's own copy also ends lines at a form feed or U+2028, so later edits land on the wrong line.
"""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence
from itertools import takewhile
from operator import eq
from typing import NamedTuple

from lsprotocol import types

_AFTER_LINE_END = re.compile(r"(?<=\n)|(?<=\r)(?!\n)")
_CODECS = {"utf-8": ("utf-8", 1), "utf-16": ("utf-16-le", 2), "utf-32": ("utf-32-le", 4)}
_CLOSE_THEMSELVES = ("()", "[]", "{}", '""', "''")


class Move(NamedTuple):
    """An edit, without the text that it left as it was."""

    start: types.Position
    end: types.Position
    new_end: types.Position
    is_key: bool
    """One key can make it."""
    cursor: int
    """The line on which it left the cursor."""

    @property
    def adds(self) -> bool:
        return self.new_end > self.start

    def of(self, position: types.Position) -> types.Position:
        if position < self.end:
            return min(position, self.start)
        shift = (position.line == self.end.line) * (self.new_end.character - self.end.character)
        line = position.line + self.new_end.line - self.end.line
        return types.Position(line, position.character + shift)


class Buffer:
    def __init__(self, item: types.TextDocumentItem, encoding: str) -> None:
        self.uri, self.version, self.size = item.uri, item.version, len(item.text)
        self.lines = split_lines(item.text)
        self._encoding = encoding

    def change(
        self, version: int, changes: Iterable[types.TextDocumentContentChangeEvent]
    ) -> list[Move]:
        moves = [self._apply(change) for change in changes]
        self.version, self.size = version, sum(map(len, self.lines))
        return moves

    def point(self, position: types.Position) -> tuple[int, int]:
        """The index of its line, and its column."""
        if position.line >= len(self.lines):
            return len(self.lines) - 1, len(self.lines[-1])
        line = self.lines[position.line].rstrip("\r\n")
        return position.line, to_column(line, position.character, self._encoding)

    def _apply(self, change: types.TextDocumentContentChangeEvent) -> Move:
        lines = self.lines
        if not isinstance(change, types.TextDocumentContentChangePartial):
            self.lines = split_lines(change.text)
            return self._move(0, lines, self.lines)
        (first, start), (last, end) = sorted(
            map(self.point, (change.range.start, change.range.end))
        )
        # The line above is split again too, as its carriage return may gain a line feed.
        above = max(first - 1, 0)
        before = split_lines("".join(lines[above:first]) + lines[first][:start] + change.text)
        old = lines[above : last + 1]
        new = split_lines("".join(before) + lines[last][end:])
        lines[above : last + 1] = new = new if last == len(lines) - 1 else new[:-1]
        is_key = first == last and _is_key(change.text)
        return self._move(above, old, new)._replace(is_key=is_key, cursor=above + len(before) - 1)

    def _move(self, first: int, old: list[str], new: list[str]) -> Move:
        """At least one line of each is left, so that the edit has a place."""
        head = _in_common(old[:-1], new[:-1])
        tail = _in_common(old[:head:-1], new[:head:-1])
        old, new, first = old[head : len(old) - tail], new[head : len(new) - tail], first + head
        start = _in_common(old[0].rstrip("\r\n"), new[0])
        ends = (each[-1][start * (len(each) == 1) :][::-1] for each in (old, new))
        kept = _in_common(*ends)
        is_key = len(old) == len(new) == 1 and _is_key(new[0][start : len(new[0]) - kept])
        end, new_end = (
            self._position(first + len(each) - 1, each[-1], len(each[-1]) - kept)
            for each in (old, new)
        )
        return Move(self._position(first, old[0], start), end, new_end, is_key, new_end.line)

    def _position(self, number: int, line: str, column: int) -> types.Position:
        return types.Position(number, to_units(line, column, self._encoding))


def split_lines(text: str) -> list[str]:
    """Lines with their ends. The last has none, and may be empty."""
    if "\r" in text:
        return _AFTER_LINE_END.split(text)
    *ended, last = text.split("\n")
    return [*(line + "\n" for line in ended), last]


def to_units(line: str, column: int, encoding: str) -> int:
    """irlint's columns count characters, and the editor's count code units."""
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


def _is_key(text: str) -> bool:
    """Enter does not count: it leaves a statement."""
    return (len(text) < 2 and text != "\n") or text in _CLOSE_THEMSELVES


def _in_common(one: Sequence[str], other: Sequence[str]) -> int:
    """How many items they start with alike."""
    return sum(takewhile(bool, map(eq, one, other)))
