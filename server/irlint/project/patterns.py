"""Path patterns in the syntax of `.gitignore`."""

from __future__ import annotations

import os
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from pathspec import GitIgnoreSpec


def matches(
    patterns: tuple[str, ...], root: Path, path: Path, is_folder: bool = False
) -> bool | None:
    """True if the patterns take a path in, False if a `!` one takes it out again, else None."""
    prefix = str(root).rstrip(os.sep) + os.sep
    if not patterns or not str(path).startswith(prefix):
        return None
    relative = str(path).removeprefix(prefix).replace(os.sep, "/") + ("/" if is_folder else "")
    return _compile(patterns).check_file(relative).include


@lru_cache(maxsize=256)
def _compile(patterns: tuple[str, ...]) -> GitIgnoreSpec:
    from pathspec import GitIgnoreSpec

    usable = []
    for pattern in patterns:
        anchored = pattern[1:] if pattern.startswith("./") else pattern
        with suppress(ValueError):  # Git passes over a malformed pattern too
            GitIgnoreSpec.from_lines([anchored])
            usable.append(anchored)
    return GitIgnoreSpec.from_lines(usable)
