"""Files of one JSON value per line, read as TVM's own parser reads them.

That parser is not standard. It takes trailing commas and loose numbers, rejects `\\u` escapes,
`NaN` and `Infinity`, and stops after the first value. Lines go through the standard library's
decoder where the two agree, and positions are worked out only for those who ask.
"""

from __future__ import annotations

import json
import re
import sys
from collections.abc import Iterator
from enum import Enum
from typing import Any

from irlint_grammars.source import Source, Span

Key = int | str
"""One step from a list or an object to an item in it."""

_SPACE = re.compile(r"[ \t\r\n\f\v]*")
_NUMBER = re.compile(r"[-+.\deE]+", re.ASCII)
_INTEGER = re.compile(r"[-+]?\d{1,19}(?!\d)")
_FLOAT = re.compile(r"[-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?")
_STRING = re.compile(r'"(?:[^"\\]++|\\["\\/bfnrt])*+')
_WORD = re.compile(r"[-+]?[\w.]+|.", re.DOTALL)
_CONSTANTS = {"null": None, "true": True, "false": False}


class Cause(Enum):
    BLANK = "blank"
    CUT_OFF = "cut off"
    TOKEN = "token"
    ESCAPE = "escape"
    NUMBER = "number"
    DEPTH = "depth"


class JsonError(ValueError):
    """Why a line has no value, with offsets into its text."""

    def __init__(self, cause: Cause, start: int, end: int) -> None:
        super().__init__(cause, start, end)
        self.cause, self.start, self.end = cause, start, end


class Line:
    """What lies between two line feeds. A carriage return alone is white space to TVM."""

    __slots__ = ("_items", "end", "error", "number", "path", "raw", "text", "value")

    def __init__(self, path: str, number: int, raw: bytes) -> None:
        self.path, self.number, self.raw = path, number, raw
        self.text = raw.decode(errors="surrogateescape").removesuffix("\n").removesuffix("\r")
        self.value: Any = None
        self.error: JsonError | None = None
        self.end = len(self.text)
        """Where the value ends."""
        self._items: dict[int, dict[Key, tuple[int, int, int]]] = {}
        try:
            self.value, self.end = _first_value(self.text)
        except JsonError as error:
            self.error = error.with_traceback(None)
            error.__context__ = None

    @property
    def next_number(self) -> int:
        return self.number + 1 + self.text.count("\r")

    def offsets(self, *keys: Key, with_key: bool = False) -> tuple[int, int]:
        """Where an item starts and ends; `with_key` starts at an object member's name."""
        first = start = _skip(self.text, 0)
        end = self.end
        for key in keys:
            if start not in self._items:
                self._items[start] = _item_offsets(self.text, start)
            first, start, end = self._items[start][key]
        return first if with_key else start, end

    def span(self, start: int, end: int) -> Span:
        if "\r" not in self.text:
            return Span(self.number, start, self.number, end)
        return Span(*self._position(start), *self._position(end))

    def _position(self, offset: int) -> tuple[int, int]:
        """As editors count, for whom a carriage return does end a line."""
        before = self.text[:offset]
        return self.number + before.count("\r"), offset - before.rfind("\r") - 1


def read_lines(source: Source, number: int = 1) -> Iterator[tuple[int, Line]]:
    """Each line after the byte at which it starts, holding one in memory at a time."""
    offset = len(source.bom)
    with source.open() as stream:
        stream.seek(offset)
        for raw in stream:
            line = Line(source.path, number, raw)
            yield offset, line
            number, offset = line.next_number, offset + len(raw)


def dumps(value: object) -> str:
    """A value as text that TVM's parser takes: control characters stay as they are."""
    text = json.dumps(value, separators=(",", ":"), ensure_ascii=False)
    if "\\u" not in text:
        return text
    return re.sub(r"\\(?:u(....)|.)", lambda m: chr(int(m[1], 16)) if m[1] else m[0], text)


def _double(text: str) -> float:
    """As C++ `stod`, which takes neither overflow nor underflow."""
    value = float(text)
    if sys.float_info.min <= abs(value) <= sys.float_info.max:
        return value
    if value or text.lower().partition("e")[0].strip("+-.0"):
        raise ValueError(text)
    return value


_standard = json.JSONDecoder(strict=False, parse_float=_double, parse_constant=int).raw_decode
_skim = json.JSONDecoder(strict=False).raw_decode
"""For text that is known to be sound."""


def _first_value(text: str) -> tuple[Any, int]:
    start = _skip(text, 0)
    if start == len(text):
        raise JsonError(Cause.BLANK, 0, start)
    try:
        return _quick_value(text, start) if "\\u" not in text else _value(text, start)
    except RecursionError:
        raise JsonError(Cause.DEPTH, start, len(text)) from None


def _quick_value(text: str, start: int) -> tuple[Any, int]:
    try:
        return _standard(text, start)
    except ValueError:
        return _value(text, start)


def _skip(text: str, offset: int) -> int:
    space = _SPACE.match(text, offset)
    assert space is not None
    return space.end()


def _value(text: str, start: int) -> tuple[Any, int]:
    if text.startswith(("[", "{"), start):
        items: dict[Key, Any] = {}
        cursor = _Cursor(text, start)
        for key, _ in cursor:
            items[key], cursor.offset = _value(text, cursor.offset)
        return items if text[start] == "{" else list(items.values()), cursor.offset
    if string := _STRING.match(text, start):
        end = string.end()
        if text.startswith('"', end):
            return _standard(text, start)
        if end + 1 >= len(text):
            raise JsonError(Cause.CUT_OFF, start, len(text))
        raise JsonError(Cause.ESCAPE, end, min(end + (6 if text[end + 1] == "u" else 2), len(text)))
    for word, constant in _CONSTANTS.items():
        if text.startswith(word, start):
            return constant, start + len(word)
    if number := _NUMBER.match(text, start):
        return _number(text, number), number.end()
    raise _unexpected(text, start)


def _number(text: str, token: re.Match[str]) -> int | float:
    """The longest start of the token that is a number, as `stoll` and `stod` take it."""
    whole = _INTEGER.match(token[0])
    if whole and not re.search("[.eE]", token[0]):
        return int(whole[0])
    if not (real := _FLOAT.match(token[0])):
        raise _unexpected(text, token.start())
    try:
        return _double(real[0])
    except ValueError:
        raise JsonError(Cause.NUMBER, *token.span()) from None


def _unexpected(text: str, start: int) -> JsonError:
    word = _WORD.match(text, start)
    if not word or any(name.startswith(text[start:]) for name in (*_CONSTANTS, "-")):
        return JsonError(Cause.CUT_OFF, max(len(text.rstrip()) - 1, 0), len(text))
    return JsonError(Cause.TOKEN, *word.span())


class _Cursor:
    """Walks a list or an object. At each item, the caller moves `offset` past its value."""

    def __init__(self, text: str, start: int) -> None:
        self.text, self.offset = text, start + 1
        self.closing = "]" if text[start] == "[" else "}"

    def __iter__(self) -> Iterator[tuple[Key, int]]:
        """Each item's key, and where the item starts."""
        count = 0
        while not self._take(self.closing):
            first = self.offset
            yield count if self.closing == "]" else self._name(), first
            count += 1
            if not (self._take(",") or self.text.startswith(self.closing, self.offset)):
                raise _unexpected(self.text, self.offset)

    def _name(self) -> str:
        if not self.text.startswith('"', self.offset):
            raise _unexpected(self.text, self.offset)
        name, self.offset = _value(self.text, self.offset)
        if not self._take(":"):
            raise _unexpected(self.text, self.offset)
        self.offset = _skip(self.text, self.offset)
        return str(name)

    def _take(self, mark: str) -> bool:
        if not self.text.startswith(mark, self.offset):
            self.offset = _skip(self.text, self.offset)
            if not self.text.startswith(mark, self.offset):
                return False
        self.offset += 1
        return True


def _item_offsets(text: str, start: int) -> dict[Key, tuple[int, int, int]]:
    """For each item of the list or object at `start`: its start, its value's start, and its end."""
    if text[start] == "[" and (compact := _compact_offsets(text, start)):
        return compact
    found = {}
    cursor = _Cursor(text, start)
    for key, first in cursor:
        value = cursor.offset
        number = _NUMBER.match(text, value)  # the standard decoder would end `1e` early
        cursor.offset = number.end() if number else _quick_value(text, value)[1]
        found[key] = first, value, cursor.offset
    return found


def _compact_offsets(text: str, start: int) -> dict[Key, tuple[int, int, int]] | None:
    """The same, faster, for a list that is standard JSON with no space between its items."""
    found: dict[Key, tuple[int, int, int]] = {}
    end = start
    try:
        while text[end] == "," or end == start:
            start_of_item = end + 1
            end = _skim(text, start_of_item)[1]
            found[len(found)] = start_of_item, start_of_item, end
    except ValueError:
        return None
    return found if text[end] == "]" else None
