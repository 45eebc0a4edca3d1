"""Tells the project's own files, definitions and frames from those of libraries."""

from __future__ import annotations

import sys
from collections.abc import Iterator
from pathlib import Path
from types import FrameType
from typing import Any

from .instrumenting import Instrumenter


class Project:
    def __init__(self, root: Path) -> None:
        self.instrumenter = Instrumenter()
        self._root = root.resolve()
        self._files: dict[str | None, str | None] = {}

    def file(self, path: str | None) -> str | None:
        """From the project's root. None for a file outside it, or in an environment inside it."""
        if path not in self._files:
            self._files[path] = None  # `resolve` may open files, and so lead here again
            real = Path(path or "/").resolve()
            parts = real.relative_to(self._root).parts if self._root in real.parents else ()
            is_own = parts and not {"site-packages", "dist-packages"} & set(parts)
            self._files[path] = "/".join(parts) if is_own else None
        return self._files[path]

    def callers(self, frame: FrameType | None) -> Iterator[tuple[str, int]]:
        """The project's files and lines on the stack, innermost first."""
        while frame:
            file = self.file(frame.f_code.co_filename)
            if file in self.instrumenter.surroundings:
                yield file or "", frame.f_lineno
            frame = frame.f_back

    def place_of(self, thing: Any) -> list[str] | None:
        """For a class or a function of the project's that has a name of its own."""
        is_definition = isinstance(thing, type) or type(thing).__name__ == "function"
        if not is_definition or "<" in thing.__qualname__:
            return None
        file = self.file(getattr(sys.modules.get(thing.__module__), "__file__", None))
        return [file, thing.__qualname__] if file else None
