"""Stops the writing of a pair of files at every step in turn."""

import errno
import os
import signal
import sys
from itertools import count

import pytest

from irlint import writing
from irlint.project.files import file_source
from irlint.writing import locks

OLD, NEW = (b"old a", b"old b"), (b"new a", b"new b")


def stopped(folder, fault, steps):
    """Writes in a child that is killed, or finds the disk full, after so many changes to files."""

    def hook(event, arguments):  # called before each change is made
        nonlocal steps
        writes = event == "open" and arguments[2] & (os.O_WRONLY | os.O_RDWR)
        takes_space = writes or event in ("os.link", "os.symlink", "os.mkdir")
        if takes_space or (fault == "kill" and event in ("os.rename", "os.remove", "os.rmdir")):
            steps -= 1
            if steps < 0 and fault == "kill":
                os.kill(os.getpid(), signal.SIGKILL)
            elif steps < 0:
                raise OSError(errno.ENOSPC, "No space left on device")

    if child := os.fork():
        return os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
    try:
        sys.addaudithook(hook)
        write(folder)
        os._exit(0)
    except BaseException as error:
        os._exit(getattr(error, "errno", None) or 1)


def pair(folder):
    return tuple(
        path.read_bytes() if path.exists() else None for path in (folder / "a", folder / "b")
    )


def make(folder, contents=OLD):
    folder.mkdir()
    for name, data in zip("ab", contents, strict=True):
        if data:
            (folder / name).write_bytes(data)
    return folder


def write_together(contents, keep_backups=True):
    changes = [writing.Change(path, new, file_source(path)) for path, new in contents.items()]
    return writing.write(changes, keep_backups=keep_backups)


def write(folder):
    return write_together({folder / "a": [NEW[0]], folder / "b": [NEW[1]]})


@pytest.mark.parametrize(("fault", "old"), [("kill", OLD), ("full", OLD), ("kill", (None, None))])
def test_no_moment_shows_half_a_pair_and_the_next_run_finishes(tmp_path, fault, old):
    seen = set()
    for steps in count():
        folder = make(tmp_path / str(steps), old)
        status = stopped(folder, fault, steps)
        assert status in (0, -signal.SIGKILL, errno.ENOSPC)
        seen.add(pair(folder))
        write(folder)
        assert pair(folder) == NEW
        assert not any(path.is_symlink() or path.name[0] == "." for path in folder.iterdir())
        assert old != OLD or (folder / "a.bak").read_bytes() == OLD[0]
        if status == 0:
            break
    assert seen == {old, NEW}


def test_a_write_that_fails_midway_leaves_no_trace(tmp_path):
    def cut_short():
        yield b"new"
        raise OSError(errno.ENOSPC, "No space left on device")

    folder = make(tmp_path / "db")
    with pytest.raises(OSError, match="No space"):
        write_together({folder / "a": [b"new a"], folder / "b": cut_short()})
    assert pair(folder) == OLD
    assert sorted(os.listdir(folder)) == ["a", "b"]  # noqa: PTH208


def test_backups_are_never_overwritten_and_modes_are_kept(tmp_path):
    folder = make(tmp_path / "db")
    (folder / "a.bak").write_bytes(b"older")
    (folder / "a").chmod(0o640)
    assert [file.backup for file in write(folder)] == [folder / "a.bak2", folder / "b.bak"]
    assert (folder / "a.bak").read_bytes() == b"older"
    assert (folder / "a").stat().st_mode & 0o777 == 0o640
    assert write(folder) == []


def test_the_users_links_stay_links(tmp_path):
    store, folder = make(tmp_path / "store"), make(tmp_path / "db", (None, None))
    for name in "ab":
        (folder / name).symlink_to(store / name)
    write(folder)
    assert pair(store) == NEW
    assert all(path.is_symlink() for path in folder.iterdir())


def test_a_read_only_file_stops_the_whole_pair(tmp_path):
    folder = make(tmp_path / "db")
    (folder / "b").chmod(0o444)
    with pytest.raises(PermissionError, match="read-only"):
        write(folder)
    assert pair(folder) == OLD


def test_two_writers_do_not_meet(tmp_path, monkeypatch):
    monkeypatch.setattr(locks, "PATIENCE_SECONDS", 0)

    def second_run():
        yield b"new"
        write(folder)

    folder = make(tmp_path / "db")
    with pytest.raises(OSError, match="another irlint"):
        write_together({folder / "a": second_run()})
    assert pair(folder) == OLD
