"""TileLang under `--run`: it works as usual, and is watched."""

from __future__ import annotations

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from functools import wraps
from importlib import import_module
from typing import Any, NoReturn

from ..attempt import TO_USE_THE_CPU, Attempt, Unable
from .tilelang_targets import enter_kernel, kind_of

_DEVICES = {"auto": "", "cuda": "sm_", "hip": "gfx"}
"""How the devices for each kind of target are named."""
_ON_THE_CPU = ("c", "llvm")


class Launching:
    """Lets TileLang work as usual, and notes what it is doing."""

    verb = "compiled"

    def __init__(self, attempt: Attempt) -> None:
        self.attempt = attempt
        self.compiled: list[Any] = []
        self._launched: set[object] = set()
        self._lack: Unable | None = None
        self._jit: Any = sys.modules["tilelang.jit"]
        self._real_compile = self._jit.cached

    @property
    def launched(self) -> int:
        return len(self._launched)

    @contextmanager
    def intercepted(self) -> Iterator[None]:
        self._jit.cached = self._compile
        # A call, the profiler and the tuner all launch a kernel through its adapter's function.
        adapters = import_module("tilelang.jit.adapter.base").BaseKernelAdapter
        finish = adapters._post_init

        def finished(adapter: Any) -> None:
            finish(adapter)
            adapter.func = self._watched(adapter.func, getattr(adapter, "target", None))

        adapters._post_init = finished
        try:
            with self.attempt.timed():
                yield
                cuda = sys.modules["torch"].cuda
                if cuda.is_initialized():
                    cuda.synchronize()  # a failed launch shows only now
        except Exception as error:
            if self._lack and not self.compiled:  # the tuner keeps the reason to itself
                raise self._lack from error
            raise

    def excuses(self, error: BaseException) -> bool:
        return False

    def _watched(self, launch: Any, target: Any) -> Any:
        device = "cpu" if kind_of(target) in _ON_THE_CPU else self.attempt.task.device

        @wraps(launch)
        def launching(*arguments: Any, **keywords: Any) -> Any:
            if self.attempt.stage != "run":
                self.attempt.enter("run")
            self.attempt.runs_on(device)
            result = launch(*arguments, **keywords)
            self._launched.add(launching)
            return result

        return launching

    def _compile(self, func: Any = None, out_idx: Any = None, *rest: Any, **keywords: Any) -> Any:
        task = self.attempt.task
        enter_kernel(self.attempt, func)
        stands_in = kind_of(keywords.get("target")) == "auto" and task.device == "cpu"
        if stands_in:
            keywords["target"] = "c"
        kind = kind_of(keywords.get("target"))
        self.attempt.tell(target=kind if kind in _ON_THE_CPU else task.target)
        if kind not in _ON_THE_CPU:
            self._require_gpu(kind)
        try:
            kernel = self._real_compile(func, out_idx, *rest, **keywords)
        except Exception:
            if stands_in and not task.target:
                self._give_up(
                    "it has no GPU, and the kernel does not compile for the CPU; "
                    "without `--run` it is compiled for a GPU"
                )
            raise
        self.compiled.append(func)
        self.attempt.enter("run" if self.launched else "load")
        return kernel

    def _require_gpu(self, kind: str) -> None:
        device = self.attempt.task.device
        if not device.startswith(_DEVICES.get(kind, kind)):
            self._give_up(f"it has no device for `{kind}`, which the code names")
        if device != "metal" and not sys.modules["torch"].cuda.is_available():
            self._give_up(f"its PyTorch cannot use its {device}; {TO_USE_THE_CPU}")

    def _give_up(self, reason: str) -> NoReturn:
        self._lack = Unable(reason)
        raise self._lack
