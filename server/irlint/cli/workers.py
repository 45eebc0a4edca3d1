"""A pool of processes that never outlive the one that started them."""

from __future__ import annotations

import os
import signal
import sys
from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from concurrent.futures import Executor

MAX_ON_WINDOWS = 61
"""Windows cannot wait for more processes at once."""


def max_workers() -> int:
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return min(cores or 1, MAX_ON_WINDOWS) if sys.platform == "win32" else cores or 1


def worker_pool(workers: int, prepare: Callable[[], None]) -> Executor:
    """Each worker first calls `prepare`."""
    from concurrent.futures import ProcessPoolExecutor

    return ProcessPoolExecutor(workers, initializer=partial(_start, prepare))


def _start(prepare: Callable[[], None]) -> None:
    from threading import Thread

    # Ctrl-C reaches the workers too, and each would print a traceback.
    if signal.getsignal(signal.SIGINT) is signal.default_int_handler:
        signal.signal(signal.SIGINT, signal.SIG_DFL)
    Thread(target=_end_with_parent, daemon=True).start()
    prepare()


def _end_with_parent() -> None:
    """A parent that is killed cannot end its workers, and they would hold its output open."""
    from multiprocessing import parent_process

    if parent := parent_process():
        parent.join()
        os._exit(1)
