"""For the toolchains that are programs, not Python packages."""

from __future__ import annotations

import os

from ..attempt import Unable
from ..lacks import lack_in


def check_ending(status: int, last_words: str) -> None:
    """Returns unless the runner lacked something, or the program crashed."""
    if status and (lack := lack_in(last_words)):
        raise Unable(lack)
    if status < 0:
        os.kill(os.getpid(), -status)  # its crash is this task's crash
