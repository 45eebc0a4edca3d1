"""Finds the files to check under the paths that the user named."""

from __future__ import annotations

import os
from collections.abc import Iterable, Iterator
from pathlib import Path

from irlint.project.files import absolute
from irlint.project.ignores import Ignored, ignored_under
from irlint.project.settings import Settings
from irlint_checks.core.finding import Level, Location, Notice
from irlint_checks.core.wording import UsageError
from irlint_checks.formats import SUFFIXES

_NEVER_SEARCHED = frozenset(("node_modules", "__pycache__", "site-packages"))


def discover(
    paths: Iterable[str | os.PathLike[str]], settings: Settings, *, force_exclude: bool = False
) -> Iterator[Path | Notice]:
    """Each file once, in a fixed order. A named file is checked even if it is excluded."""
    seen: set[object] = set()
    for path in map(absolute, paths):
        for found in _named(path, settings, force_exclude):
            key = _identity(found) if isinstance(found, Path) else found
            if key not in seen:
                seen.add(key)
                yield found


def failure(path: Path, error: OSError | UsageError) -> Notice:
    if isinstance(error, UsageError):
        return Notice(Level.FAILURE, str(error), Location(""))
    return Notice(Level.FAILURE, error.strerror or str(error), Location(str(path)))


def _identity(path: Path) -> object:
    """The same for a file and the links to it."""
    try:
        status = path.stat()
    except OSError:
        return path
    return (status.st_dev, status.st_ino) if status.st_ino else path


def _named(path: Path, settings: Settings, force_exclude: bool) -> Iterator[Path | Notice]:
    try:
        path.stat()
        if force_exclude and settings.excludes(path, is_folder=path.is_dir()):
            return
        if path.is_dir():
            yield from _search(path, settings)
        elif path.is_file():
            yield path
        else:
            raise OSError("not a regular file; pass `-` to check standard input")
    except (OSError, UsageError) as error:
        yield failure(path, error)


def _search(
    folder: Path, settings: Settings, ignored: Ignored | None = None
) -> Iterator[Path | Notice]:
    try:
        with os.scandir(folder) as listing:
            entries = sorted(listing, key=lambda entry: entry.name)
        settings.config(folder)
    except (OSError, UsageError) as error:
        yield failure(folder, error)
        return
    if ignored is None or any(entry.name == ".git" for entry in entries):
        ignored = ignored_under(folder)
    for entry in entries:
        is_folder = entry.is_dir(follow_symlinks=False)
        if entry.name.startswith(".") or not _is_wanted(entry, is_folder):
            continue
        path = folder / entry.name
        if not (ignored(path, is_folder) or settings.excludes(path, is_folder=is_folder)):
            yield from _search(path, settings, ignored) if is_folder else (path,)


def _is_wanted(entry: os.DirEntry[str], is_folder: bool) -> bool:
    if is_folder:
        marks = (f"{entry.path}/{name}" for name in ("pyvenv.cfg", "conda-meta"))
        return entry.name not in _NEVER_SEARCHED and not any(map(os.path.lexists, marks))
    try:
        return entry.name.lower().endswith(SUFFIXES) and entry.is_file()
    except OSError:  # a link that leads to itself
        return False
