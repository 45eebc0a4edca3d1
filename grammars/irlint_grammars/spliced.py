"""An edited binary file that reads through to the original."""

import io
from bisect import bisect_right
from collections.abc import Iterable
from itertools import accumulate
from typing import Any

from irlint_grammars.source import Source


class Spliced(io.RawIOBase):
    """A binary file in which each `(start, end, data)`, in order, replaces those bytes."""

    def __init__(self, source: Source, splices: Iterable[tuple[int, int, bytes]]) -> None:
        self._pieces: list[bytes | range] = []
        start = 0
        for cut, resume, data in (*splices, (source.size, source.size, b"")):
            self._pieces += [range(start, cut), data]
            start = resume
        self._starts = list(accumulate(map(len, self._pieces), initial=0))
        self._position = 0
        self._stream = source.open()

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        self._position = (0, self._position, self._starts[-1])[whence] + offset
        return self._position

    def readinto(self, buffer: Any) -> int:
        index = bisect_right(self._starts, self._position) - 1
        if index == len(self._pieces):
            return 0
        piece = self._pieces[index][self._position - self._starts[index] :][: len(buffer)]
        if isinstance(piece, range):
            self._stream.seek(piece.start)
            piece = self._stream.read(len(piece))
        buffer[: len(piece)] = piece
        self._position += len(piece)
        return len(piece)

    def close(self) -> None:
        if hasattr(self, "_stream"):
            self._stream.close()
        super().close()
