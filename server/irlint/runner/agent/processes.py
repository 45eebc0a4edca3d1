"""Leaves nothing behind: ends the processes that a task started, and removes its files."""

from __future__ import annotations

import os
import re
import shutil
import signal
import sys
from contextlib import suppress
from pathlib import Path

_PR_SET_CHILD_SUBREAPER = 36
_FRAME = re.compile(r'(?m)^  File "(.*)", line (\d+) in ')


def adopt_orphans() -> None:
    """On Linux, a descendant that leaves its process group can then still be found."""
    if sys.platform == "linux":
        with suppress(ImportError, OSError):
            import ctypes

            ctypes.CDLL(None).prctl(_PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)


def end_group(leader: int) -> None:
    with suppress(ProcessLookupError, PermissionError):
        os.killpg(leader, signal.SIGKILL)


def end_children() -> None:
    """Ends this process's children, and then the orphans that it adopts from them."""
    while children := _children():
        for pid in children:
            os.kill(pid, signal.SIGKILL)
        for pid in children:
            os.waitpid(pid, 0)


def _children() -> list[int]:
    try:
        os.waitpid(-1, os.WNOHANG)
    except ChildProcessError:
        return []
    found = []
    for path in Path("/proc").glob("[0-9]*"):
        with suppress(OSError, IndexError):
            if int((path / "stat").read_bytes().rpartition(b")")[2].split()[1]) == os.getpid():
                found.append(int(path.name))
    return found


def own_frames(dump: str, files: Path) -> list[tuple[str, int]]:
    """The user's, outermost first, in the stacks that Python writes as a process crashes."""
    prefix = f"{files}/"
    for thread in sorted(dump.split("\n\n"), key=lambda text: "Current thread" not in text):
        frames = [
            (name[len(prefix) :].encode().decode("unicode_escape"), int(line))
            for name, line in _FRAME.findall(thread)
            if name.startswith(prefix)
        ]
        if frames:
            return frames[::-1]
    return []


def remove_tree(folder: Path) -> None:
    for parent, names, _ in os.walk(folder):
        for path in (Path(parent, name) for name in names):
            with suppress(OSError):
                if not path.is_symlink():
                    path.chmod(0o700)  # a task may have made it read-only
    shutil.rmtree(folder, ignore_errors=True)
