"""What git ignores.

Git itself is asked, since the answer rests on its index and its configuration too. Where there is
no git or no repository, as in a slim container or an unpacked archive, the `.gitignore` files are
all that is left to go by.
"""

from __future__ import annotations

import os
from collections.abc import Callable
from functools import cache
from pathlib import Path

from irlint.project.files import absolute
from irlint.project.patterns import last_match

Ignored = Callable[[Path, bool], bool]
"""Takes a path, whose folders are not ignored, and whether it is a folder."""

# A repository's own configuration can name programs for git to run: a file system monitor, and
# the transport with which a partial clone fetches what it lacks.
_OPTIONS = ("-c", "core.fsmonitor=", "--git-dir=.git", "--work-tree=.")
_VARIABLES = {"GIT_ALLOW_PROTOCOL": "", "GIT_NO_LAZY_FETCH": "1", "GIT_OPTIONAL_LOCKS": "0"}
_TIMEOUT_S = 60


def is_ignored(path: Path, project: Path | None = None) -> bool:
    """Whether git ignores a path, or a folder or link that leads to it. A tracked file is not.

    The nearest repository answers. Given a `project` folder around the path, so do those between
    the two: what is in an ignored clone is ignored.
    """
    path = absolute(path)
    root = _repository(path.parent)
    if root is None:
        return _listed_anywhere(Path(path.anchor), path)
    inside = [step for step in (*reversed(path.parents), path) if root in step.parents]
    # Git takes no path beyond a link.
    asked = next(filter(Path.is_symlink, inside), path)
    answer = _git(root, "check-ignore", "--", f"./{asked.relative_to(root).as_posix()}")
    if _listed_anywhere(root, path) if answer is None else answer:
        return True
    return project is not None and project in root.parents and is_ignored(root, project)


def ignored_under(folder: Path) -> Ignored:
    """The test for one search of a folder, up to the repositories inside it.

    To search an ignored folder is to ask for what is in it, so only its own files count then.
    """
    root = _repository(folder)
    if root is None or (root != folder and is_ignored(folder)):
        return _listed_from(folder)
    flags = ("-z", "--others", "--ignored", "--exclude-standard", "--directory")
    answer = _git(root, "ls-files", *flags, "--", f":(literal){folder.relative_to(root)}")
    if answer is None:
        return _listed_from(root)
    names = {os.path.normpath(f"{root}/{name}") for name in os.fsdecode(answer).split("\0") if name}
    return lambda path, _: str(path) in names


def _repository(folder: Path) -> Path | None:
    return next((up for up in (folder, *folder.parents) if os.path.lexists(up / ".git")), None)


def _git(root: Path, *arguments: str) -> bytes | None:
    """What git prints, or None if it cannot answer."""
    import shutil
    import subprocess

    # A relative entry, which Windows always adds, would find a `git` in the project.
    places = (Path(place, "git") for place in os.get_exec_path() if Path(place).is_absolute())
    program = next(filter(None, map(shutil.which, map(str, places))), None)
    if program is None:
        return None
    # Inside a hook, git's variables describe the repository of the commit, not this one.
    inherited = {
        name: value
        for name, value in os.environ.items()
        if not name.startswith("GIT_") or name.startswith("GIT_CONFIG_")
    }
    try:
        done = subprocess.run(
            [program, *_OPTIONS, *arguments],
            cwd=root,
            env=inherited | _VARIABLES,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            timeout=_TIMEOUT_S,
        )
    except (OSError, subprocess.TimeoutExpired):
        return None
    return done.stdout if done.returncode in (0, 1) else None  # 1 is "not ignored"


def _listed_from(top: Path) -> Ignored:
    """Goes by the `.gitignore` files from `top` down. The innermost that has a match decides."""

    @cache
    def files(folder: Path) -> tuple[tuple[Path, tuple[str, ...]], ...]:
        outer = () if folder in (top, folder.parent) else files(folder.parent)
        found = [_lines(folder / name) for name in (".git/info/exclude", ".gitignore")]
        return ((folder, sum(found, ())), *outer) if any(found) else outer

    def ignored(path: Path, is_folder: bool) -> bool:
        answers = (last_match(lines, root, path, is_folder) for root, lines in files(path.parent))
        return next((answer for answer in answers if answer is not None), False)

    return ignored


def _listed_anywhere(top: Path, path: Path) -> bool:
    ignored = _listed_from(top)
    folders = (folder for folder in path.parents if top in folder.parents)
    return any(ignored(folder, True) for folder in folders) or ignored(path, path.is_dir())


def _lines(path: Path) -> tuple[str, ...]:
    try:
        return tuple(path.read_text(encoding="utf-8-sig", errors="surrogateescape").split("\n"))
    except OSError:
        return ()
