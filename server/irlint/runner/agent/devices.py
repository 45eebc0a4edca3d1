"""Finds the machine's accelerators, and lets one task at a time use each."""

from __future__ import annotations

import fcntl
import hashlib
import os
import platform
import re
import shutil
import subprocess
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

from .messages import Task

SELECTORS = (
    "CUDA_VISIBLE_DEVICES", "HIP_VISIBLE_DEVICES", "ROCR_VISIBLE_DEVICES", "TT_VISIBLE_DEVICES",
)  # fmt: skip
_TENSTORRENT = {"0x401e": ("wormhole_b0", "Wormhole"), "0xb140": ("blackhole", "Blackhole")}


def find_devices(environment: Mapping[str, str]) -> dict[str, str]:
    """The name of each device by its target, with the CPU last."""
    found: dict[str, str] = {}
    visible = environment.get("CUDA_VISIBLE_DEVICES", "0").partition(",")[0]
    query = ["nvidia-smi", f"--id={visible}", "--query-gpu=compute_cap,name", "--format=csv"]
    if card := re.search(r"(?m)^(\d+)\.(\d), (.+)", output_of(query, environment)):
        found[f"sm_{card[1]}{card[2]}"] = card[3]
    agents = output_of([find_program("rocminfo", environment) or "rocminfo"], environment)
    if card := re.search(r"Name: +(gfx\w+)\s[\s\S]*?Marketing Name: *(.*)", agents):
        found[card[1]] = card[2].strip() or card[1]
    for path in sorted(Path("/sys/class/tenstorrent").glob("*/device/device")):
        if known := _TENSTORRENT.get(path.read_text().strip()):
            found[known[0]] = f"Tenstorrent {known[1]}"
    if platform.system() == "Darwin" and platform.machine() == "arm64":
        found["metal"] = "Apple GPU"
    return {**found, "cpu": _processor()}


def find_program(name: str, environment: Mapping[str, str]) -> str | None:
    """ROCm's programs too, which a login over ssh often leaves off the path."""
    rocm = environment.get("ROCM_PATH", "/opt/rocm")
    return shutil.which(name, path=f"{environment.get('PATH', os.defpath)}{os.pathsep}{rocm}/bin")


def output_of(
    command: Sequence[str], environment: Mapping[str, str], *, errors_too: bool = False
) -> str:
    """Nothing for a program that is absent or hangs."""
    try:
        done = subprocess.run(
            command, stdin=subprocess.DEVNULL, capture_output=True, env=environment, timeout=60
        )
    except (OSError, subprocess.TimeoutExpired):
        return ""
    return (done.stdout + done.stderr * errors_too).decode(errors="replace")


def _processor() -> str:
    with suppress(OSError):
        if name := re.search(r"model name\s*: (.+)", Path("/proc/cpuinfo").read_text()):
            return name[1]
    return f"{platform.machine()} CPU"


@contextmanager
def reserved(task: Task, root: Path, on_wait: Callable[[], None]) -> Iterator[None]:
    """Holds the task's device against every other agent on this machine."""
    path = _lock_path(task, root)
    while (handle := _lock(path)) is None:
        on_wait()
        time.sleep(0.2)
    try:
        yield
    finally:
        with suppress(OSError):
            path.rmdir()
        os.close(handle)


def forget(task: Task, root: Path) -> None:
    """Removes the lock of an agent that was killed, unless another has taken it."""
    path = _lock_path(task, root)
    if _lock(path) is not None:
        with suppress(OSError):
            path.rmdir()


def _lock_path(task: Task, root: Path) -> Path:
    """A folder, because other users can open and lock one in a sticky directory."""
    environment = {**os.environ, **task.environment}
    identity = repr([task.device, *map(environment.get, SELECTORS)])
    return root.with_name(f"irlint-device-{hashlib.sha256(identity.encode()).hexdigest()[:16]}")


def _lock(path: Path) -> int | None:
    with suppress(FileExistsError, FileNotFoundError):
        path.mkdir()
        path.chmod(0o755)
    try:
        handle = os.open(path, os.O_RDONLY | os.O_DIRECTORY | os.O_NOFOLLOW)
    except FileNotFoundError:
        return None
    with suppress(BlockingIOError, FileNotFoundError):
        fcntl.flock(handle, fcntl.LOCK_EX | fcntl.LOCK_NB)
        # The last holder may have removed it in the meantime.
        if os.path.samestat(os.fstat(handle), path.lstat()):
            return handle
    os.close(handle)
    return None
