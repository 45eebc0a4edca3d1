"""Lets only one irlint at a time write in a folder."""

from __future__ import annotations

import errno
import os
import sys
import time
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

PATIENCE_SECONDS = 30.0
_RETRY_SECONDS = 0.02


@contextmanager
def locked(folders: Iterable[Path]) -> Iterator[None]:
    """The locks end with the process. All take them in one order, so no two wait for each other."""
    with ExitStack() as held:
        for folder in sorted({folder.resolve() for folder in folders}):
            _lock(folder, held)
        yield


def _lock(folder: Path, held: ExitStack) -> None:
    if sys.platform == "win32":
        return None
    import fcntl

    handle = os.open(folder, os.O_RDONLY)
    held.callback(os.close, handle)
    deadline = time.monotonic() + PATIENCE_SECONDS
    while True:
        try:
            return fcntl.flock(handle, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            if time.monotonic() >= deadline:
                raise OSError(errno.EBUSY, "another irlint is writing here", str(folder)) from None
            time.sleep(_RETRY_SECONDS)
        except OSError:
            return None  # some network file systems have no locks
