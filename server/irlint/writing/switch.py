"""Changes several files in one step, so that even a kill leaves all old or all new.

No system call renames two files at once. So, once the new content and the backups are on disk, each
name becomes a symbolic link that leads through one shared link to its old content. Turning the
shared link changes every file in one step. Then the new files can take the place of the links.
"""

from __future__ import annotations

import errno
import os
import shutil
import sys
from collections.abc import Mapping, Sequence
from pathlib import Path

from irlint.writing.staging import spare, staged

_SWITCH = ".irlint-switch"
_MAX_LINKS_FOLLOWED = 40


def turn(paths: Sequence[Path], backups: Mapping[Path, Path]) -> None:
    """Makes each path a link to its staged content. Where there are no links, does nothing."""
    switch = paths[0].parent / _SWITCH
    if not _can_link(switch):
        return
    for side in ("old", "new"):
        (switch / side).mkdir()
    for number, path in enumerate(paths):
        _link(switch / "new" / str(number), staged(path))
        if path in backups:
            _link(switch / "old" / str(number), backups[path])
    for number, path in enumerate(paths):
        _link(path, switch / "current" / str(number))
    _link(switch / "current", switch / "new")


def settle(paths: Sequence[Path]) -> None:
    """Turns links that an interrupted switch left into plain files again, and removes it."""
    for path in paths:
        _unlink_from_switch(path)
    for switch in {path.resolve().parent / _SWITCH for path in paths}:
        if switch.is_dir() and not switch.is_symlink():
            # The files of another database in this folder may still lead through it.
            for path in list(switch.parent.iterdir()):
                _unlink_from_switch(path)
            shutil.rmtree(switch)


def _can_link(switch: Path) -> bool:
    # Windows has links only for some users, and no relative one from drive to drive.
    if sys.platform == "win32":
        return False
    switch.mkdir()
    try:
        _link(switch / "current", switch / "old")
    except OSError as error:
        if error.errno in (errno.ENOSPC, errno.EDQUOT):
            raise
        return False
    return True


def _link(name: Path, target: Path) -> None:
    link = spare(name)
    link.symlink_to(os.path.relpath(target, name.parent))
    link.replace(name)


def _unlink_from_switch(path: Path) -> None:
    if (link := _link_into_switch(path)) is None:
        return
    content = link.resolve()
    if not content.exists():
        link.unlink()
    elif content == staged(link) or _is_backup(content, link):
        content.replace(link)


def _is_backup(content: Path, path: Path) -> bool:
    return content.parent == path.parent and content.name.startswith(f"{path.name}.bak")


def _link_into_switch(path: Path) -> Path | None:
    """The switch's link for a file, which the user's own links may lead to."""
    for _ in range(_MAX_LINKS_FOLLOWED):
        if not path.is_symlink():
            break
        if _SWITCH in path.readlink().parts:
            return path.parent.resolve() / path.name
        path = path.parent / path.readlink()
    return None
