"""Tells a failure for want of something on the runner from one that the file is to blame for."""

from __future__ import annotations

import re
import socket
import traceback
from types import FrameType
from urllib.error import URLError

_NO_DEVICE = re.compile(
    r"not compiled with CUDA|no NVIDIA driver|No (CUDA|HIP) GPUs|no CUDA-capable device"
    r"|CUDA driver version is insufficient|Device API \w+ is not enabled|cudaErrorNoDevice"
    r"|libcuda\.so|No (available )?(chips|devices) (were )?(detected|found)|Failed to call .*hip"
    r"|no ROCm-capable device|runtime is not (enabled|linked|available)"
    r"|(CUDA|GPU|ROCm)( device)? (is )?(not available|unavailable|required)"
    r"|CUDA_ERROR_NO_DEVICE|NVIDIA driver on your system is too old|device\(s\) is/are busy"
    r"|no kernel image is available|NO_BINARY_FOR_GPU|hipErrorNoBinaryForGpu|: No device$"
    r"|Error setting device|No registered target detector|GPU detected",
    re.MULTILINE,
)
_NO_COMPILER = re.compile(
    r"Unsupported gpu architecture|unsupported (GNU|clang) version|nvcc fatal"
    r"|invalid value for --gpu-architecture|`cuda-bindings` package|libnvrtc"
    r"|Cannot find (CUDA|ROCm) (path|headers)|Failed to automatically detect CUDA"
    r"|fatal error: \S+: No such file|(cannot|could not) open source file"
    r"|could not find bitcode|cannot find ld\.lld|UNSUPPORTED_PTX_VERSION|sfpi not found"
)
_OTHERS = {
    "its toolchain was built without this target": re.compile(
        r"(global function|function) target\.build\.\w+|target\.build\.\w+ is not enabled"
        r"|No available targets are compatible|Requested target '\w+' is not loaded"
    ),
    "a library is missing": re.compile(
        r"cannot open shared object file|version `GLIBC\w*_[\d.]+' not found|Library not loaded"
    ),
    "its device ran out of memory": re.compile(
        r"(CUDA|HIP)( error:| failure \d+:)? out of memory|CUDA_ERROR_OUT_OF_MEMORY"
        r"|hipErrorOutOfMemory|STATUS_ALLOC_FAILED|Gpu allocation failed"
    ),
    "it ran out of room": re.compile(
        r"No space left on device|Cannot allocate memory|Disk quota exceeded"
    ),
    "irlint turns TileLang's cache off": re.compile(r"requires disk caching"),
}
_OFFLINE = (URLError, ConnectionError, socket.gaierror)


def lack_behind(error: BaseException) -> str | None:
    """What the runner lacks, if an exception comes down to that."""
    for cause in causes(error):
        raised_in = [frame.f_globals.get("__name__") for frame in _frames(cause)[-1:]]
        if isinstance(cause, FileNotFoundError) and raised_in == ["subprocess"]:
            return f"it has no program `{cause.filename}` on its `PATH`"
        if isinstance(cause, KeyError) and raised_in == ["os"]:
            return f"it has no variable {cause}; set that under the runner's `environment`"
        if isinstance(cause, MemoryError):
            return "it ran out of memory"
        if isinstance(cause, PermissionError):
            return f"its account may not use `{cause.filename or cause}`"
        if isinstance(cause, _OFFLINE):
            return f"it cannot reach the network: {cause}"[:300]
    return lack_in(text_of(error))


def lack_in(text: str) -> str | None:
    """What the runner lacks, if a toolchain's words say so."""
    kinds = {"it has no device for this": _NO_DEVICE, "its compiler cannot do this": _NO_COMPILER}
    for lack, pattern in {**kinds, **_OTHERS}.items():
        if line := next(filter(pattern.search, text.splitlines()), None):
            return f"{lack}: {line.strip()[:300]}"
    return None


def lacks_device(error: BaseException) -> bool:
    return bool(_NO_DEVICE.search(text_of(error)))


def causes(error: BaseException | None) -> list[BaseException]:
    """An exception, and those that it was raised from."""
    found: list[BaseException] = []
    while error is not None and error not in found:
        found.append(error)
        error = error.__cause__
    return found


def text_of(error: BaseException) -> str:
    if isinstance(error, UnicodeDecodeError):  # a C++ message that Python could not decode
        return error.object.decode(errors="replace")
    return str(error)


def _frames(error: BaseException) -> list[FrameType]:
    return [frame for frame, _ in traceback.walk_tb(error.__traceback__)]
