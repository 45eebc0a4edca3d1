"""Finds the files to check under the paths that the user named."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from itertools import islice
from pathlib import Path

from irlint.project.files import absolute
from irlint.project.ignores import Ignored, ignored_under
from irlint.project.roots import is_project_root
from irlint.project.settings import Settings
from irlint_checks.core.finding import Level, Location, Notice
from irlint_checks.core.wording import UsageError
from irlint_checks.formats import SUFFIXES, is_python_script
from irlint_grammars.source import HEAD_BYTES

MAX_PROJECT_FILES = 50_000
_PYTHON = (".py", ".ipynb")
_NEVER_SEARCHED = frozenset((".git", "node_modules", "__pycache__", "site-packages"))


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


def python_files(root: Path, unsaved: Iterable[str], settings: Settings | None) -> list[str]:
    """A project's modules and notebooks, which may call or import any one of its files.

    Without settings, also its scripts, and what is hidden or excluded.
    """
    if is_project_root(root):
        found = _search(root, settings)
    else:
        # Nothing says where the project ends, and this may be the user's home folder.
        found = _search(root, settings, enters=lambda folder: (folder / "__init__.py").exists())
    paths = [str(path) for path in islice(found, MAX_PROJECT_FILES) if isinstance(path, Path)]
    paths += (path for path in unsaved if Path(path).is_relative_to(root))
    wanted = (p for p in paths if p.endswith(_PYTHON) or (not settings and _is_script(Path(p))))
    return sorted(set(wanted))


def _is_script(path: Path) -> bool:
    with suppress(OSError), path.open("rb") as stream:
        return not path.suffix and is_python_script(stream.read(HEAD_BYTES))
    return False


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
    folder: Path,
    settings: Settings | None,
    ignored: Ignored | None = None,
    enters: Callable[[Path], bool] = lambda folder: True,
) -> Iterator[Path | Notice]:
    """Without settings it leaves out only what git ignores, environments and other formats."""
    try:
        with os.scandir(folder) as listing:
            entries = sorted(listing, key=lambda entry: entry.name)
        if settings:
            settings.config(folder)
    except (OSError, UsageError) as error:
        yield failure(folder, error)
        return
    if ignored is None or any(entry.name == ".git" for entry in entries):
        ignored = ignored_under(folder)
    for entry in entries:
        is_folder = entry.is_dir(follow_symlinks=False)
        if (settings and entry.name.startswith(".")) or not _is_wanted(entry, is_folder, settings):
            continue
        path = folder / entry.name
        if ignored(path, is_folder) or (settings and settings.excludes(path, is_folder=is_folder)):
            continue
        if not is_folder:
            yield path
        elif enters(path):
            yield from _search(path, settings, ignored, enters)


def _is_wanted(entry: os.DirEntry[str], is_folder: bool, settings: Settings | None) -> bool:
    if is_folder:
        marks = (f"{entry.path}/{name}" for name in ("pyvenv.cfg", "conda-meta"))
        return entry.name not in _NEVER_SEARCHED and not any(map(os.path.lexists, marks))
    may_be_script = not settings and "." not in entry.name
    try:
        return (entry.name.lower().endswith(SUFFIXES) or may_be_script) and entry.is_file()
    except OSError:  # a link that leads to itself
        return False
