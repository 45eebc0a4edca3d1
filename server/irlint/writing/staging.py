"""Whole copies beside a file: of its new content, and of its old."""

from __future__ import annotations

import errno
import filecmp
import os
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import count
from pathlib import Path

from irlint.project.files import file_source
from irlint_grammars.edits import chunks


def staged(path: Path) -> Path:
    """Where a file's new content waits."""
    return _beside(path, "new")


def spare(path: Path) -> Path:
    """A free name beside a file, for something that is not complete yet."""
    name = _beside(path, "next")
    name.unlink(missing_ok=True)
    return name


def tidy(path: Path) -> None:
    """Removes what this run, or one that was killed, left beside a file."""
    for purpose in ("new", "old", "next"):
        if os.path.lexists(name := _beside(path, purpose)):
            name.unlink()


def stage(path: Path, content: Iterable[bytes]) -> bool:
    """Writes the new content beside a file, and says whether it differs."""
    with blaming(path):
        tidy(path)
        exists = path.exists()
        _create(staged(path), content, private=exists)
        if not exists:
            return True
        filecmp.clear_cache()
        if filecmp.cmp(path, staged(path), shallow=False):
            return False
        # Replacing a file needs only the folder's permission, so the file's own is checked here.
        if not (os.access(path, os.W_OK) and path.stat().st_mode & 0o222):
            raise PermissionError(errno.EACCES, "the file is read-only")
        _copy_attributes(path, staged(path))
        os.utime(staged(path))
        return True


def set_aside(path: Path, *, as_backup: bool) -> Path:
    """Gives a file's content a second name, with no more disk space if that can be done."""
    name = _backup_name(path) if as_backup else _beside(path, "old")
    with blaming(path):
        copy = spare(path)
        # A backup must not follow what is written later through another hard link.
        if (as_backup and other_names(path)) or not _hard_link(path, copy):
            _create(copy, chunks(file_source(path)), private=True)
            _copy_attributes(path, copy)
        copy.replace(name)
    return name


def other_names(path: Path) -> int:
    return max(path.stat().st_nlink - 1, 0) if path.exists() else 0


@contextmanager
def blaming(path: Path) -> Iterator[None]:
    """Lets an error name the user's file, rather than a temporary one or none."""
    try:
        yield
    except OSError as error:
        raise OSError(error.errno, error.strerror or str(error), str(path)) from None


def _beside(path: Path, purpose: str) -> Path:
    return path.with_name(f".{path.name}.irlint-{purpose}")


def _backup_name(path: Path) -> Path:
    """`NAME.bak`, or the first of `NAME.bak2`, `NAME.bak3` and so on that is free."""
    names = (path.with_name(f"{path.name}.bak{n if n > 1 else ''}") for n in count(1))
    return next(name for name in names if not os.path.lexists(name))


def _create(path: Path, content: Iterable[bytes], *, private: bool) -> None:
    """A copy stays private until it has the permissions of its original."""
    mode = 0o600 if private else 0o666
    with open(path, "xb", opener=lambda name, flags: os.open(name, flags, mode)) as stream:
        stream.writelines(content)
        stream.flush()
        os.fsync(stream.fileno())


def _hard_link(path: Path, name: Path) -> bool:
    try:
        os.link(path, name)
    except OSError:
        return False
    return True


def _copy_attributes(original: Path, copy: Path) -> None:
    """Owner, group, mode, times and extended attributes, which hold access lists on Linux."""
    wanted, given = original.stat(), copy.stat()
    if (wanted.st_uid, wanted.st_gid) != (given.st_uid, given.st_gid):
        try:
            os.chown(copy, wanted.st_uid, wanted.st_gid)
        except OSError as error:
            reason = f"the file's owner or group cannot be kept ({error.strerror})"
            raise OSError(error.errno, f"{reason}, so it was left alone") from None
    shutil.copystat(original, copy)
