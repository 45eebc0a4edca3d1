"""What the drivers for GPU kernels share."""

from __future__ import annotations

import os
import shutil
from pathlib import Path
from typing import Any

from ..attempt import Attempt, Verdict


def wants_nvcc(attempt: Attempt) -> bool:
    homes = filter(None, map(os.environ.get, ("CUDA_HOME", "CUDA_PATH")))
    found = shutil.which("nvcc") or any(Path(home, "bin/nvcc").exists() for home in homes)
    return bool(found and attempt.task.options.get("nvcc", True))


def blames_nvcc(error: Exception) -> bool:
    """Whether nvcc failed because it is too old, too new or broken, whatever the kernel."""
    signs = ("Unsupported gpu architecture", "unsupported GNU version", "nvcc fatal")
    return any(sign in str(error) for sign in signs)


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
