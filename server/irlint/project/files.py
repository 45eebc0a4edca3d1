"""Reading the user's files."""

from __future__ import annotations

import os
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, BinaryIO

from irlint_checks.core.wording import UsageError
from irlint_grammars.source import Source


def absolute(path: str | os.PathLike[str]) -> Path:
    """Without `..`, but with symbolic links kept, so that it is still the path the user knows."""
    return Path(os.path.abspath(path))  # noqa: PTH100


class FileSource(Source):
    """A file on disk, which can tell whether it still is what was read."""

    def __init__(self, path: Path, opener: Callable[[], BinaryIO]) -> None:
        super().__init__(str(path), opener)
        self._stamp = _stamp(path)

    def resolve(self, path: str) -> str:
        return os.path.realpath(path)

    def has_changed(self) -> bool:
        if _stamp(Path(self.path)) != self._stamp:
            return True
        # Two saves within one tick of the clock look alike, so bytes that are held are compared.
        return "data" in vars(self) and self.data != Path(self.path).read_bytes()


def file_source(path: Path) -> FileSource:
    return FileSource(path, lambda: path.open("rb"))


def on_disk(source: Source) -> FileSource:
    assert isinstance(source, FileSource), "text that was not read from a file replaces none"
    return source


def _stamp(path: Path) -> tuple[int, int, int] | None:
    try:
        status = path.stat()
    except OSError:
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
