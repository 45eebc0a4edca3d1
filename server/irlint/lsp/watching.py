"""Notices changes on disk by looking.

Editors cannot be relied on for that: Neovim watches nothing on Linux, and VS Code only its folders.
"""

from __future__ import annotations

import time
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path

from irlint.project.config import CONFIG_NAMES
from irlint.project.environments import FOLDER_NAMES, package_folders
from irlint.project.files import Stamp, stamp_of
from irlint.project.roots import project_folders
from irlint.project.settings import Settings
from irlint_checks.core.wording import UsageError

_CLOCK_SLACK_NS = 20_000_000
"""A file's time comes from a coarser clock than ours."""


class Watcher:
    def __init__(self) -> None:
        self._stamps: dict[str, Stamp] = {}

    def watch(self, paths: Iterable[str], read_since: int) -> None:
        """A file that was written after `read_since` may have been read in its old state."""
        for path in paths:
            if path not in self._stamps:
                now = stamp_of(path)
                racy = now and read_since - _CLOCK_SLACK_NS <= now[0] <= time.time_ns()
                self._stamps[path] = None if racy else now

    def keep_only(self, paths: set[str]) -> None:
        for path in self._stamps.keys() - paths:
            del self._stamps[path]

    def changed(self) -> set[str]:
        """The paths that have changed since the last call."""
        now = {path: stamp_of(path) for path in self._stamps}
        changed = {path for path, each in now.items() if each != self._stamps[path]}
        self._stamps = now
        return changed


def settings_paths(settings: Settings, folder: Path) -> Iterator[Path]:
    """Everything that the settings of a folder's files come from, or would if it existed."""
    for above in (folder, *folder.parents):
        yield from (above / name for name in CONFIG_NAMES)
    for above in project_folders(folder):
        yield from (above / name for name in FOLDER_NAMES)
        yield from settings.pinned(above).files
    with suppress(OSError, UsageError):
        own, incidental = settings.environments(folder)
        for prefix in filter(None, (own, *incidental)):
            yield from package_folders(prefix)
