"""Shows in the terminal how far the reading of a very large file has come."""

from __future__ import annotations

import io
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from irlint.output.text import printable
from irlint.project.files import FileSource, file_source
from irlint_checks.core.wording import size
from irlint_grammars.source import Source

MIN_BYTES = 4 << 20
INTERVAL_SECONDS = 0.5
_SECONDS_BETWEEN_LINES = 15
_CLEAR = "\r\x1b[K"


@contextmanager
def watched(path: Path) -> Iterator[Source]:
    """A file whose reading is shown on standard error, if that is a terminal."""
    total = 0
    with suppress(OSError):
        total = path.stat().st_size
    if total < MIN_BYTES or not sys.stderr.isatty():
        yield file_source(path)
        return
    meter = _Meter(printable(path.name[-40:]), total)
    try:
        yield FileSource(path, lambda: io.BufferedReader(_Watched(path, meter)))
    finally:
        if meter.furthest:
            print(_CLEAR, end="", file=sys.stderr, flush=True)


class _Meter:
    def __init__(self, name: str, total: int) -> None:
        self.name, self.total = name, total
        self.furthest = 0
        """The position that was last shown."""
        self._due = time.monotonic() + INTERVAL_SECONDS

    def reached(self, position: int) -> None:
        if position > self.furthest and time.monotonic() >= self._due:
            self.furthest, self._due = position, time.monotonic() + INTERVAL_SECONDS
            text = f"{self.name}: {100 * position // self.total}% of {size(self.total)}"
            print(_CLEAR + text, end="", file=sys.stderr, flush=True)


class _Watched(io.FileIO):
    def __init__(self, path: Path, meter: _Meter) -> None:
        super().__init__(path)
        self._meter = meter

    def readinto(self, buffer: Any, /) -> int | None:
        self._meter.reached(self.tell())
        return super().readinto(buffer)


class StatusLine:
    """On standard error: a line for each verdict, and on a terminal one that says what goes on."""

    def __init__(self) -> None:
        self._erase = "\r\x1b[K" if sys.stderr.isatty() else ""
        self._last_tick = time.monotonic()

    def show(self, text: str) -> None:
        if self._erase:
            sys.stderr.write(self._erase + printable(text)[-79:])
            sys.stderr.flush()

    def keep(self, text: str) -> None:
        sys.stderr.write(f"{self._erase}{printable(text)}\n")
        sys.stderr.flush()

    def tick(self, text: str) -> None:
        """For long work. A log gets a line now and then."""
        self.show(text)
        if not self._erase and time.monotonic() - self._last_tick > _SECONDS_BETWEEN_LINES:
            self._last_tick = time.monotonic()
            self.keep(text)
