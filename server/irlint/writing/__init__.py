"""The one way in which irlint writes a user's files: all of them or none.

The new content is first written beside each file. Only when all of it is on disk, and the files
still are what it was computed from, does it take their names.
"""

from __future__ import annotations

import errno
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from irlint.output.text import shown_path
from irlint.project.files import FileSource
from irlint.writing import staging, switch
from irlint.writing.locks import locked
from irlint_checks.core.wording import counted


class Change(NamedTuple):
    path: Path
    content: Iterable[bytes]
    basis: FileSource
    """What the content was computed from, which is usually the file itself."""


class Written(NamedTuple):
    """A file whose content changed."""

    path: Path
    backup: Path | None = None
    other_names: int = 0
    """Its hard links. They may lie anywhere, so they keep the old content."""

    @property
    def remarks(self) -> str:
        """What to add to the word that it was written, if there is more to say."""
        text = f"; the original is kept as {shown_path(str(self.backup))}" if self.backup else ""
        if self.other_names:
            text += f"; the old content stays under its {counted(self.other_names, 'hard link')}"
        return text


def write(changes: Sequence[Change], *, keep_backups: bool = False) -> list[Written]:
    """Passes over a file that has its content already. May raise `OSError`."""
    paths = [change.path for change in changes]
    with locked(folder for path in paths for folder in (path.parent, path.resolve().parent)):
        switch.settle(paths)
        real = {path: path.resolve() for path in paths}
        if len(set(real.values())) < len(changes):
            raise OSError(errno.EINVAL, "one file would be changed under two names", str(paths[0]))
        links = {path: staging.other_names(path) for path in paths}
        try:
            changed = [c.path for c in changes if staging.stage(real[c.path], c.content)]
            bases = [change.basis for change in changes]
            backups = _commit([real[path] for path in changed], bases, keep_backups)
        finally:
            for path in real.values():
                staging.tidy(path)
    return [Written(path, backups.get(real[path]), links[path]) for path in changed]


def _commit(
    paths: Sequence[Path], bases: Sequence[FileSource], keep_backups: bool
) -> Mapping[Path, Path]:
    """Puts staged content in place, and gives the backups."""
    originals: dict[Path, Path] = {}
    new = [path for path in paths if not path.exists()]
    try:
        if keep_backups or len(paths) > 1:
            for path in (path for path in paths if path not in new):
                originals[path] = staging.set_aside(path, as_backup=keep_backups)
        for basis in bases:
            if basis.has_changed():
                reason = "the file changed while irlint worked on it, so it was left alone"
                raise OSError(errno.EAGAIN, reason, basis.path)
        if keep_backups and len(paths) > 1:
            switch.turn(paths, originals)
        for path in paths:
            with staging.blaming(path):
                staging.staged(path).replace(path)
    except BaseException:
        for path in paths:
            _undo(path, originals.get(path), is_new=path in new)
        raise
    finally:
        switch.settle(paths)
    return originals if keep_backups else {}


def _undo(path: Path, original: Path | None, *, is_new: bool) -> None:
    """Takes no disk space. A file that was not touched yet may be someone else's work by now."""
    touched = path.is_symlink() or not staging.staged(path).exists()
    if original and touched:
        original.replace(path)
    elif original:
        original.unlink()
    elif is_new and touched:
        path.unlink(missing_ok=True)
