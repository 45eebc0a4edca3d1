"""Replaces several files so that a reader finds either all the old ones or all the new ones.

No system call renames two files at once. So, once the new content and the backups are on disk, each
name becomes a symbolic link that leads through one shared link to its old content. Turning the
shared link changes every file in one step. Then the new files take the place of the links.
"""

from __future__ import annotations

import errno
import filecmp
import os
import shutil
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

from irlint.project.files import backup_path, require_writable

_SWITCH = ".irlint-switch"


def write_together(contents: Mapping[Path, Iterable[bytes]]) -> tuple[list[Path], list[Path]]:
    """Gives the paths whose content changed, and the backups of those that existed."""
    folder = next(iter(contents)).parent
    folder.mkdir(parents=True, exist_ok=True)
    with _locked(folder):
        _settle(list(contents))
        real = {path: path.resolve() for path in contents}
        backups: dict[Path, Path] = {}
        try:
            changed = [path for path in contents if _stage(real[path], contents[path])]
            for path in (real[path] for path in changed if path.exists()):
                backups[path] = _back_up(path)
        except BaseException:
            for path in (*backups.values(), *map(_staged, real.values())):
                path.unlink(missing_ok=True)
            raise
        try:
            _switch(folder.resolve() / _SWITCH, [real[path] for path in changed], backups)
        finally:
            _settle(list(contents), real.values())
    return changed, list(backups.values())


@contextmanager
def _locked(folder: Path) -> Iterator[None]:
    """Keeps another migration out of a folder. The lock ends with the process."""
    if os.name != "posix":
        yield
        return
    import fcntl

    handle = os.open(folder, os.O_RDONLY)
    try:
        try:
            fcntl.flock(handle, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise OSError(errno.EBUSY, "another migration is running here", str(folder)) from None
        except OSError:
            pass  # some network file systems have no locks
        yield
    finally:
        os.close(handle)


def _staged(path: Path) -> Path:
    return path.with_name(f".{path.name}.irlint-new")


def _spare(path: Path) -> Path:
    """A free name beside a file, for something that is about to replace it."""
    spare = path.with_name(f".{path.name}.irlint-next")
    spare.unlink(missing_ok=True)
    return spare


def _stage(path: Path, chunks: Iterable[bytes]) -> bool:
    """Writes the new content beside a file, and says whether it differs."""
    staged = _staged(path)
    staged.unlink(missing_ok=True)
    with staged.open("xb") as stream:
        stream.writelines(chunks)
        stream.flush()
        os.fsync(stream.fileno())
    if not path.exists():
        return True
    filecmp.clear_cache()
    if filecmp.cmp(path, staged, shallow=False):
        return False
    require_writable(path)
    shutil.copymode(path, staged)
    return True


def _back_up(path: Path) -> Path:
    backup = backup_path(path)
    _duplicate(path, backup)
    return backup


def _duplicate(path: Path, name: Path) -> None:
    """Gives a file's content another name at once, with no more disk space if that can be done."""
    spare = _spare(name)
    try:
        try:
            os.link(path, spare)
        except OSError:
            shutil.copy2(path, spare)
        spare.replace(name)
    finally:
        spare.unlink(missing_ok=True)


def _switch(switch: Path, paths: Sequence[Path], backups: Mapping[Path, Path]) -> None:
    if len(paths) > 1 and _can_link(switch):
        for side in ("old", "new"):
            (switch / side).mkdir()
        for number, path in enumerate(paths):
            _link(switch / "new" / str(number), _staged(path))
            if path in backups:
                _link(switch / "old" / str(number), backups[path])
        for number, path in enumerate(paths):
            _link(path, switch / "current" / str(number))
        _link(switch / "current", switch / "new")
    for path in paths:
        _staged(path).replace(path)


def _can_link(switch: Path) -> bool:
    switch.mkdir()
    try:
        _link(switch / "current", switch / "old")
    except OSError as error:
        if error.errno in (errno.ENOSPC, errno.EDQUOT):
            raise
        return False
    return True


def _link(name: Path, target: Path) -> None:
    spare = _spare(name)
    spare.symlink_to(os.path.relpath(target, name.parent))
    spare.replace(name)


def _settle(paths: Sequence[Path], real: Iterable[Path] = ()) -> None:
    """Turns links that an interrupted switch left into plain files again, and tidies up."""
    for link in filter(None, map(_link_into_switch, paths)):
        content = link.resolve()
        if not content.exists():
            link.unlink()
        elif content == _staged(link):
            content.replace(link)
        else:
            # Not a hard link: TVM appends to a database, and the backup must not grow with it.
            Path(shutil.copy2(content, _spare(link))).replace(link)
    for path in real or (path.resolve() for path in paths):
        _staged(path).unlink(missing_ok=True)
        _spare(path)
    # Another database in this folder may still lead through the switch.
    folder = paths[0].parent
    if (folder / _SWITCH).exists():
        if others := list(filter(_link_into_switch, folder.iterdir())):
            _settle(others)
        with suppress(FileNotFoundError):
            shutil.rmtree(folder / _SWITCH)


def _link_into_switch(path: Path) -> Path | None:
    """The switch's link for a file, which the user's own links may lead to."""
    for _ in range(40):
        if not path.is_symlink():
            break
        if _SWITCH in path.readlink().parts:
            return path.parent.resolve() / path.name
        path = path.parent / path.readlink()
    return None
