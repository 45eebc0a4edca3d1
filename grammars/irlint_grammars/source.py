"""An input file, and positions in it."""

from __future__ import annotations

import codecs
import hashlib
import io
import re
from bisect import bisect_right
from collections.abc import Callable, Iterator
from functools import cached_property
from typing import BinaryIO, NamedTuple

HEAD_BYTES = 4096
_LINE_END = re.compile(r"\r\n|\r|\n")
_CODING = re.compile(rb"(?:[ \t\f]*(?:#[^\r\n]*)?\r?\n)??[ \t\f]*#.*?coding[:=][ \t]*([-\w.]+)")


class Span(NamedTuple):
    """A stretch of text. Lines count from 1; columns count characters from 0; the end is open."""

    line: int
    column: int
    end_line: int
    end_column: int

    @property
    def start(self) -> tuple[int, int]:
        return self.line, self.column

    @property
    def end(self) -> tuple[int, int]:
        return self.end_line, self.end_column


class Source:
    """A file's name and content, read only as far as it is needed.

    Bytes that do not decode become surrogate escapes, so text always encodes back to the same
    bytes. A byte order mark is not part of the text.
    """

    def __init__(
        self, path: str, opener: Callable[[], BinaryIO], encoding: str | None = None
    ) -> None:
        self.path = path
        self.open = opener
        self._encoding = encoding
        self._mentions: dict[str, bool] = {}

    @classmethod
    def from_bytes(cls, path: str, data: bytes, encoding: str | None = None) -> Source:
        return cls(path, lambda: io.BytesIO(data), encoding)

    @classmethod
    def from_text(cls, path: str, text: str) -> Source:
        """Text that is decoded already, such as an editor's: a coding line has no effect."""
        # An editor can send half a surrogate pair, which has no UTF-8 form.
        return cls.from_bytes(path, text.encode(errors="replace"), "utf-8")

    def resolve(self, path: str) -> str:
        """A path with the symbolic links followed that there are where this file is stored."""
        return path

    @cached_property
    def head(self) -> bytes:
        """The first bytes, enough to recognise a format."""
        with self.open() as stream:
            return stream.read(HEAD_BYTES)

    @cached_property
    def size(self) -> int:
        with self.open() as stream:
            return stream.seek(0, io.SEEK_END)

    @cached_property
    def data(self) -> bytes:
        with self.open() as stream:
            return stream.read()

    @cached_property
    def digest(self) -> str:
        """Equal for two sources only if they read the same."""
        return hashlib.sha256(self.data).hexdigest()[:32] + (self._encoding or "")

    @property
    def bom(self) -> bytes:
        return codecs.BOM_UTF8 if self.head.startswith(codecs.BOM_UTF8) else b""

    @property
    def is_lfs_pointer(self) -> bool:
        """Whether this is Git LFS's stand-in for a file that was never downloaded."""
        return self.head.startswith(b"version https://git-lfs")

    @cached_property
    def declared_encoding(self) -> str | None:
        """What a coding line names, which may be no encoding at all."""
        declared = None if self._encoding else _CODING.match(self.head)
        return declared[1].decode() if declared else None

    @cached_property
    def encoding(self) -> str:
        if name := self.declared_encoding:
            try:
                if "#\n".encode(name) == b"#\n":
                    return name
            except (LookupError, UnicodeError):
                pass
        return self._encoding or "utf-8"

    def decode(self, data: bytes) -> str:
        return data.decode(self.encoding, "surrogateescape")

    def encode(self, text: str) -> bytes:
        return text.encode(self.encoding, "surrogateescape")

    @cached_property
    def text(self) -> str:
        return self.decode(self.data.removeprefix(self.bom))

    def mentions(self, phrase: str) -> bool:
        """Whether the text holds it. Asking again, as for each function, costs no search."""
        if phrase not in self._mentions:
            self._mentions[phrase] = phrase in self.text
        return self._mentions[phrase]

    @cached_property
    def lines(self) -> list[str]:
        """Lines without their ends. A form feed or U+2028 does not end a line."""
        return _LINE_END.split(self.text)

    def stream_lines(self) -> Iterator[bytes]:
        """Lines with their ends, holding one in memory at a time."""
        with self.open() as stream:
            stream.seek(len(self.bom))
            for raw in stream:
                if b"\r" in raw:
                    yield from raw.splitlines(keepends=True)
                else:
                    yield raw

    def column(self, line: int, utf8_offset: int) -> int:
        """The column of a position that a parser gave in UTF-8 bytes."""
        text = self.lines[line - 1]
        if text.isascii():
            return utf8_offset
        return len(text.encode(errors="replace")[:utf8_offset].decode(errors="ignore"))

    def span(self, start: int, end: int) -> Span:
        """The span between two offsets into `text`."""
        starts = self._line_starts
        first, last = bisect_right(starts, start), bisect_right(starts, end)
        return Span(first, start - starts[first - 1], last, end - starts[last - 1])

    def excerpt(self, span: Span) -> str:
        lines = self.lines[span.line - 1 : span.end_line]
        lines[-1] = lines[-1][: span.end_column]
        lines[0] = lines[0][span.column :]
        return "\n".join(lines)

    @cached_property
    def _line_starts(self) -> list[int]:
        return [0, *(end.end() for end in _LINE_END.finditer(self.text))]
