"""Notices a verdict that rests on a file which was neither sent nor installed."""

from __future__ import annotations

import os
import sys
from functools import wraps
from pathlib import Path
from typing import Any

from .attempt import Attempt

_SYSTEM_FOLDERS = ("/dev", "/etc", "/lib", "/proc", "/sys", "/usr")
_LOOKS = ("open", "os.listdir", "os.scandir")
_MAX_FRAMES = 6
"""Between the user's code and the call, as through `pathlib`."""


def watch_reads(attempt: Attempt) -> None:
    """Libraries look for many files in vain, so of those looks only the user's own count."""
    toolchains = (sys.modules.get(name) for name in ("tilelang", "tvm", "ttnn"))
    packages = (Path(each.__file__ or "").parent for each in toolchains if each)
    folders = (attempt.root, sys.prefix, sys.base_prefix, *packages, *_SYSTEM_FOLDERS)
    usual, real_stat = tuple(f"{folder}/" for folder in folders), os.stat
    told: set[int] = set()

    def note(path: Any, *, opens: bool) -> None:
        if isinstance(path, (str, os.PathLike)) and os.getpid() not in told:
            whole = os.path.abspath(path)  # noqa: PTH100
            is_outside = not f"{whole}/".startswith(usual) and not usual[0].startswith(f"{whole}/")
            if is_outside and ((opens and os.access(whole, os.F_OK)) or _is_asked_by(attempt)):
                told.add(os.getpid())
                attempt.tell(volatile=True)

    def watch(event: str, arguments: tuple[Any, ...]) -> None:
        if event in _LOOKS:
            note(arguments[0], opens=event == "open")

    @wraps(real_stat)
    def stat(path: Any, *arguments: Any, **keywords: Any) -> Any:
        note(path, opens=False)
        return real_stat(path, *arguments, **keywords)

    sys.addaudithook(watch)
    os.stat = stat


def _is_asked_by(attempt: Attempt) -> bool:
    frame: Any = sys._getframe(2)
    for _ in range(_MAX_FRAMES):
        name = frame.f_code.co_filename if frame else "importlib"
        if "importlib" in name or "site-packages" in name:
            return False
        if name.startswith(str(attempt.files)):
            return True
        frame = frame.f_back
    return False
