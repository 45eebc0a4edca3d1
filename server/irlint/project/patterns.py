"""Path patterns in the syntax of `.gitignore`."""

from __future__ import annotations

import os
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from pathspec import GitIgnoreSpec

# Git holds a pattern against each folder on the way, one at a time, while pathspec lets it match
# all that is below too: `!*/` would bring back every file. So paths and patterns both get a last
# part that no file can have, and a pattern then matches only a whole path.
_FILE, _FOLDER, _EITHER = "/\0f", "/\0d", "/\0?"


def matches(patterns: tuple[str, ...], root: Path, path: Path, is_folder: bool = False) -> bool:
    """Whether the patterns take in a path or a folder above it."""
    if not patterns or path == path.parent:
        return False
    return _takes_folder(patterns, root, path.parent) or bool(
        last_match(patterns, root, path, is_folder)
    )


def last_match(patterns: tuple[str, ...], root: Path, path: Path, is_folder: bool) -> bool | None:
    """True if the patterns take in this very path, False if a `!` one takes it out, else None."""
    prefix = str(root).rstrip(os.sep) + os.sep
    if not str(path).startswith(prefix):
        return None
    relative = str(path).removeprefix(prefix).replace(os.sep, "/")
    return _compile(patterns).check_file(relative + (_FOLDER if is_folder else _FILE)).include


@lru_cache(maxsize=1024)
def _takes_folder(patterns: tuple[str, ...], root: Path, folder: Path) -> bool:
    return matches(patterns, root, folder, True)


@lru_cache(maxsize=256)
def _compile(patterns: tuple[str, ...]) -> GitIgnoreSpec:
    from pathspec import GitIgnoreSpec

    usable = []
    for pattern in filter(None, map(_whole_path, patterns)):
        with suppress(ValueError):  # Git passes over a malformed pattern too
            GitIgnoreSpec.from_lines([pattern])
            usable.append(pattern)
    return GitIgnoreSpec.from_lines(usable)


def _whole_path(pattern: str) -> str | None:
    pattern = pattern if pattern.endswith("\\ ") else pattern.rstrip(" ")
    sign, body = ("!", pattern[1:]) if pattern.startswith("!") else ("", pattern)
    name = body.removesuffix("/")
    if not name or pattern.startswith("#"):
        return None
    name = name if "/" in name else f"**/{name}"
    name += "/*" if name.endswith("/**") else ""
    return sign + name + (_FOLDER if body.endswith("/") else _EITHER)
