"""Finds the files to check under the paths that the user named."""

from __future__ import annotations

import os
from collections.abc import Iterable, Iterator
from pathlib import Path

from irlint.project.detect import project_folders
from irlint.project.files import absolute
from irlint.project.patterns import matches
from irlint.project.settings import Settings
from irlint_checks.core.finding import Level, Location, Notice
from irlint_checks.core.wording import UsageError
from irlint_checks.formats import SUFFIXES

_NEVER_SEARCHED = frozenset(("node_modules", "__pycache__", "site-packages", "conda-meta"))

_Ignores = tuple[tuple[Path, tuple[str, ...]], ...]
"""Each `.gitignore` in force, innermost first: its folder and its lines."""


def discover(
    paths: Iterable[str | os.PathLike[str]], settings: Settings, *, force_exclude: bool = False
) -> Iterator[Path | Notice]:
    """Each file once, in a fixed order. A named file is checked even if it is excluded."""
    seen: set[Path | Notice] = set()
    for path in map(absolute, paths):
        for found in _named(path, settings, force_exclude):
            key = found.resolve() if isinstance(found, Path) else found
            if key not in seen:
                seen.add(key)
                yield found


def failure(path: Path, error: OSError | UsageError) -> Notice:
    if isinstance(error, UsageError):
        return Notice(Level.FAILURE, str(error), Location(""))
    return Notice(Level.FAILURE, error.strerror or str(error), Location(str(path)))


def _named(path: Path, settings: Settings, force_exclude: bool) -> Iterator[Path | Notice]:
    try:
        path.stat()
        if force_exclude and settings.excludes(path, is_folder=path.is_dir()):
            return
        if path.is_dir():
            above = list(project_folders(path))[1:]
            in_repository = above and (above[-1] / ".git").exists()
            ignores = sum(map(_gitignore, above), ()) if in_repository else ()
            # Naming an ignored folder asks for what is in it.
            yield from _search(path, settings, () if _ignored(path, True, ignores) else ignores)
        elif path.is_file():
            yield path
        else:
            raise OSError("not a regular file; pass `-` to check standard input")
    except (OSError, UsageError) as error:
        yield failure(path, error)


def _search(folder: Path, settings: Settings, ignores: _Ignores) -> Iterator[Path | Notice]:
    try:
        with os.scandir(folder) as listing:
            entries = sorted(listing, key=lambda entry: entry.name)
        settings.config(folder)
    except (OSError, UsageError) as error:
        yield failure(folder, error)
        return
    ignores = _gitignore(folder) + ignores
    for entry in entries:
        path, is_folder = Path(entry.path), entry.is_dir(follow_symlinks=False)
        if is_folder:
            wanted = entry.name not in _NEVER_SEARCHED and not _is_environment(path)
        else:
            wanted = path.suffix.lower() in SUFFIXES and os.path.isfile(path)  # noqa: PTH113
        if not wanted or entry.name.startswith(".") or _ignored(path, is_folder, ignores):
            continue
        if not settings.excludes(path, is_folder=is_folder):
            yield from _search(path, settings, ignores) if is_folder else (path,)


def _is_environment(folder: Path) -> bool:
    return any(os.path.lexists(folder / name) for name in ("pyvenv.cfg", "conda-meta"))


def _gitignore(folder: Path) -> _Ignores:
    try:
        text = (folder / ".gitignore").read_text(encoding="utf-8-sig", errors="surrogateescape")
    except OSError:
        return ()
    return ((folder, tuple(text.splitlines())),)


def _ignored(path: Path, is_folder: bool, ignores: _Ignores) -> bool:
    answers = (matches(lines, root, path, is_folder) for root, lines in ignores)
    return next((answer for answer in answers if answer is not None), False)
