"""Reading the user's files."""

from __future__ import annotations

import os
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, BinaryIO

from irlint_checks.core.wording import UsageError
from irlint_grammars.source import Source

Stamp = tuple[int, int, int] | None
"""Differs once a file has been written. None if there is no such file."""


def absolute(path: str | os.PathLike[str]) -> Path:
    """Without `..`, but with symbolic links kept, so that it is still the path the user knows."""
    return Path(os.path.abspath(path))  # noqa: PTH100


class FileSource(Source):
    """A file on disk, which can tell whether it still is what was read."""

    def __init__(self, path: Path, opener: Callable[[], BinaryIO]) -> None:
        super().__init__(str(path), opener)
        self.stamp = stamp_of(self.path)

    def resolve(self, path: str) -> str:
        return os.path.realpath(path)

    def has_changed(self) -> bool:
        if stamp_of(self.path) != self.stamp:
            return True
        # Two saves within one tick of the clock look alike, so bytes that are held are compared.
        return "data" in vars(self) and self.data != Path(self.path).read_bytes()


def file_source(path: Path) -> FileSource:
    return FileSource(path, lambda: path.open("rb"))


class Files:
    """Sources by path. An unchanged file stays the same object, so its parse can be kept."""

    MAX_KEPT = 2048

    def __init__(self, unsaved: Mapping[str, Source] | None = None) -> None:
        self.unsaved = {} if unsaved is None else unsaved
        self._kept: dict[str, FileSource] = {}

    def with_unsaved(self, unsaved: Mapping[str, Source]) -> Files:
        other = Files(unsaved)
        other._kept = self._kept
        return other

    def has(self, path: str) -> bool:
        return path in self.unsaved or (os.path.isfile(path) and os.access(path, os.R_OK))  # noqa: PTH113

    def read(self, path: str) -> Source | None:
        if path in self.unsaved:
            return self.unsaved[path]
        if not self.has(path):
            return None
        if path not in self._kept or self._kept[path].stamp != stamp_of(path):
            if len(self._kept) >= self.MAX_KEPT:
                del self._kept[next(iter(self._kept))]
            self._kept[path] = file_source(Path(path))
        return self._kept[path]

    def forget(self, path: str) -> None:
        """Frees a file's text and syntax tree."""
        self._kept.pop(path, None)


def on_disk(source: Source) -> FileSource:
    assert isinstance(source, FileSource), "text that was not read from a file replaces none"
    return source


def stamp_of(path: str) -> Stamp:
    try:
        status = os.stat(path)  # noqa: PTH116
    except (OSError, ValueError):
        return None
    return status.st_mtime_ns, status.st_size, status.st_ino


def read_toml(path: Path) -> dict[str, Any]:
    import tomllib

    try:
        return tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except (OSError, UnicodeError, RecursionError, tomllib.TOMLDecodeError) as error:
        raise UsageError(f"cannot read it as TOML: {error}") from None


def strings_at(table: Mapping[str, Any], key: str) -> tuple[str, ...]:
    """A setting that takes one string or several."""
    value = table.get(key, [])
    values = value if isinstance(value, list) else [value]
    if not all(isinstance(item, str) for item in values):
        raise UsageError(f"`{key}` must be a quoted string or a list of them")
    return tuple(values)
