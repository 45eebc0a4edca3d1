"""Facts about the lines of either file of a database, whatever they hold."""

from __future__ import annotations

import re
from dataclasses import dataclass
from enum import Enum

from irlint_checks.core.facts import Fact
from irlint_checks.core.finding import Fix, Location, Proposals
from irlint_grammars.edits import TextEdit
from irlint_grammars.json_lines import Key, Line, dumps
from irlint_grammars.source import Span

MAX_QUOTED = 40
_ANOTHER = re.compile(r'[\s,]*(?=\[\s*(?:\d+\s*,\s*\[|"\w+"\s*,))')
_OPENING = re.compile(r"\s*[\[{]\s*")


class Role(Enum):
    """What a file holds, or a line."""

    RECORDS = "record"
    WORKLOADS = "workload"
    AUTOTVM = "AutoTVM"
    AUTO_SCHEDULER = "auto_scheduler"


@dataclass(eq=False)
class LineFact(Fact):
    line: Line

    def at(self, *keys: Key) -> Location:
        """Where an item of the line's value is."""
        return self.between(*self.line.offsets(*keys))

    def between(self, start: int, end: int) -> Location:
        return Location(self.line.path, self.line.span(start, end))

    def edit(self, start: int, end: int, text: str) -> TextEdit:
        return TextEdit(self.line.path, self.line.span(start, end), text)

    def set(self, keys: tuple[Key, ...], value: object) -> TextEdit:
        return self.edit(*self.line.offsets(*keys), dumps(value))

    def removal(self) -> TextEdit:
        """The edit that takes the whole line away."""
        line = self.line
        if not line.raw.endswith(b"\n"):
            return self.edit(0, len(line.text), "")
        return TextEdit(line.path, Span(line.number, 0, line.next_number, 0), "")


@dataclass(eq=False)
class OddLine(LineFact):
    """A line that is not just one value and a line feed."""

    role: Role


@dataclass(eq=False)
class OddFile(Fact):
    """A file that TVM's parser stops at from its first byte."""

    location: Location
    cause: str


@dataclass(eq=False)
class LegacyLog(LineFact):
    """The first of a run of lines that an older tuner wrote."""

    tuner: Role
    in_database: bool


def role_of(value: object) -> Role | None:
    """What kind of file a line's value belongs in."""
    match value:
        case [int(), [[list(), list()], *_]]:
            return Role.RECORDS
        case [str(), str()]:
            return Role.WORKLOADS
        case {"i": [list(), *_], "r": list(), "v": str()}:
            return Role.AUTO_SCHEDULER
        case {"input": list(), "config": dict(), "result": list()}:
            return Role.AUTOTVM
        case {"i": [str(), *_], "r": list(), "v": _}:
            return Role.AUTOTVM
    return None


def is_opening(line: Line) -> bool:
    """Whether a line is the first of a value that a formatter has spread over several."""
    return line.error is not None and bool(_OPENING.fullmatch(line.text))


def following_value(line: Line) -> tuple[int, int] | None:
    """Where the gap is between a line's value and another record or workload after it."""
    gap = None if line.error else _ANOTHER.match(line.text, line.end)
    return gap.span() if gap else None


def offering(*fixes: Fix) -> Proposals:
    """Fixes that are worked out already, so that a finding does not keep its line in memory."""
    return fixes.__iter__


def quoted(value: object) -> str:
    """A value as the file has it, in backticks and cut to fit a message."""
    return code(dumps(value))


def code(text: str) -> str:
    return f"`{text[: MAX_QUOTED - 3] + '...' if len(text) > MAX_QUOTED else text}`"
