"""What the drivers for GPU kernels share."""

from __future__ import annotations

import os
import shutil
from collections.abc import Callable
from pathlib import Path
from typing import Any

from ..attempt import Attempt, Verdict
from ..lacks import lack_behind

USUAL_GPU = "sm_80"
"""What a GPU kernel is compiled for if nothing names a target and the runner has no GPU."""


def has_nvcc() -> bool:
    """Also puts it on the path, where TVM looks. A login over ssh often leaves it off."""
    homes = [*filter(None, map(os.environ.get, ("CUDA_HOME", "CUDA_PATH"))), "/usr/local/cuda"]
    path = os.environ.get("PATH", os.defpath)
    found = shutil.which("nvcc", path=os.pathsep.join([path, *(f"{home}/bin" for home in homes)]))
    if found and not shutil.which("nvcc"):
        os.environ["PATH"] = f"{path}{os.pathsep}{Path(found).parent}"
    return bool(found)


def compile_source(attempt: Attempt, has_compiler: bool, compile_it: Callable[[], object]) -> bool:
    """Gives generated CUDA source to the runner's compiler. False if that has no say on it."""
    if put_off(attempt, has_compiler):
        return False
    try:
        if has_compiler:
            compile_it()
            return True
        lack = "the runner has no CUDA compiler"
    except Exception as error:
        if not (found := lack_behind(error)):
            raise
        lack = found
    attempt.note(f"the generated CUDA source was not compiled, since {lack}")
    return False


def put_off(attempt: Attempt, has_compiler: bool) -> bool:
    """Whether the task leaves the CUDA compiler out. If so, the client learns if there is one."""
    if left_out := not attempt.task.options.get("nvcc", True):
        attempt.tell(put_off=has_compiler)
    return left_out


def check_launch(attempt: Attempt, target: str, threads: int, shared_bytes: int) -> None:
    """Holds a compiled kernel to the limits that only a device's driver would enforce."""
    most_threads, most_bytes = attempt.task.options.get("limits", {}).get(target, (None, None))
    if most_threads and threads > most_threads:
        raise Verdict(f"the compiled kernel has {threads} threads; a block allows {most_threads}")
    if most_bytes and shared_bytes > most_bytes:
        raise Verdict(
            f"the compiled kernel needs {shared_bytes:,} bytes of shared memory; "
            f"a block allows {most_bytes:,}"
        )


def symbol_of(func: Any) -> str | None:
    return str(func.attrs["global_symbol"]) if "global_symbol" in (func.attrs or ()) else None
