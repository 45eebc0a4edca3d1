"""Decides which result the editor is shown, so that half-typed code causes no flicker.

Every keystroke is checked. But while a statement is being typed, the editor keeps the last good
result, with its places moved along with the edits. The newest takes over when the user pauses,
leaves the statement or saves. A pause does not count while the statement does not parse.

A new finding that only says that code is missing waits longer: until the function has its `return`,
or the user leaves that function or saves.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from attrs import evolve
from lsprotocol import types

from irlint.lsp.buffers import Move
from irlint.lsp.checking import Result
from irlint.lsp.diagnostics import Placed
from irlint.lsp.documents import Document
from irlint.lsp.positions import Places
from irlint_checks.catalog import ABOUT_MISSING_CODE
from irlint_checks.core.finding import Finding

PAUSE = 1.0
"""Seconds."""


class _Line(NamedTuple):
    uri: str
    number: int


class Shown(NamedTuple):
    """A result, and the edits that were made after it."""

    result: Result
    moves: tuple[tuple[str, Move], ...] = ()

    def now(self, at: types.Location) -> types.Location:
        start, end = at.range.start, at.range.end
        for uri, move in self.moves:
            if uri == at.uri:
                start, end = move.of(start), move.of(end)
        return types.Location(at.uri, types.Range(start, end))

    def diagnostics(self) -> Iterator[Placed]:
        for uri, found in self.result.diagnostics:
            if self.moves:
                causes = found.related_information or ()
                related = [evolve(each, location=self.now(each.location)) for each in causes]
                extent = self.now(types.Location(uri, found.range)).range
                found = evolve(found, range=extent, related_information=related or None)
            yield uri, found


class Calm:
    def __init__(self) -> None:
        self.shown: Shown | None = None
        self._statement: _Line | None = None
        """The start of the one that is being typed."""
        self._cursor: _Line | None = None
        self._is_writing = False
        """The last edit, but for corrections, added text."""

    @property
    def is_typing(self) -> bool:
        return self._statement is not None

    def edited(self, uri: str, moves: Sequence[Move], statement: int, last: Result | None) -> None:
        """`last` is the result for the text just before, if there was time for one."""
        goes_on = self._statement == (uri, statement)
        cursor, self._cursor = self._cursor, _Line(uri, moves[-1].cursor)
        # A block's header does not parse until the line below it has been typed.
        is_near = cursor and cursor.uri == uri and abs(cursor.number - moves[0].start.line) <= 1
        if last and not goes_on and not (is_near and self._is_broken(last)):
            self.shown = Shown(last)
        self._statement = _Line(uri, statement) if goes_on or moves[-1].is_key else None
        self._is_writing = moves[-1].adds or (self._is_writing and self.is_typing)
        if self.shown:
            self.shown = Shown(self.shown.result, (*self.shown.moves, *((uri, m) for m in moves)))

    def paused(self) -> None:
        self._statement = None

    def release(self) -> None:
        """The next result is shown, whether it parses or not."""
        self._statement = self._cursor = None

    def waiting(self, document: Document) -> Callable[[Finding, Places], bool]:
        """Which findings of the next check must wait for more code."""
        cursor, shown = self._cursor if self._is_writing else None, self.shown
        written = document.unfinished(*cursor) if cursor else None

        def waits(finding: Finding, places: Places) -> bool:
            if not (written and shown and _may_need_more_code(finding, places)):
                return False
            at = places.location(finding.location)
            is_there = written.range.start <= at.range.start < written.range.end
            is_new = all(each.message != finding.message for each in shown.result.findings)
            return at.uri == written.uri and is_there and is_new

        return waits

    def checked(self, result: Result) -> Shown:
        if not (self.shown and (self.is_typing or (self._cursor and self._is_broken(result)))):
            self.shown = Shown(result)
        return self.shown

    def _is_broken(self, result: Result) -> bool:
        return self.shown is not None and result.flaws > self.shown.result.flaws


def _may_need_more_code(finding: Finding, places: Places) -> bool:
    """One that stands on a function's name is about the function as a whole."""
    span = finding.location.span if finding.location.path == places.shown.path else None
    before = places.shown.lines[span.line - 1][: span.column] if span else ""
    return finding.rule in ABOUT_MISSING_CODE or before.endswith("def ")
