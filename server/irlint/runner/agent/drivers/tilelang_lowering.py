"""TileLang with no device: each kernel is lowered in the place of being compiled."""

from __future__ import annotations

import hashlib
import math
import os
import sys
import traceback
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from importlib import import_module
from types import SimpleNamespace
from typing import Any

from ..attempt import Attempt
from ..lacks import causes, lacks_device
from .cuda import USUAL_GPU, check_launch, compile_source, has_nvcc, put_off, symbol_of
from .tilelang_figures import Figures
from .tilelang_stand_in import describe_device, stand_in
from .tilelang_targets import enter_kernel, kind_of, place_of, target_named, words_of
from .torch_stand_in import StandIn, first_that_compiles, tensors_without_device

_DEFAULTS = {"cuda": USUAL_GPU, "hip": "gfx942"}
_RACE_CHECK = "TILELANG_ENABLE_DATA_RACE_CHECK"
_MAX_SOURCE = 1 << 20


class Lowering:
    """Puts lowering in the place of compiling, so that no device is needed."""

    def __init__(self, attempt: Attempt) -> None:
        self.attempt = attempt
        self.compiled: list[Any] = []
        self.launched = False
        self.verb = "lowered"
        self._tilelang = sys.modules["tilelang"]
        self._default = attempt.task.target or _DEFAULTS["cuda"]

    @contextmanager
    def intercepted(self) -> Iterator[None]:
        """For a whole program, whose tensors have values until the first launch."""
        target = target_named(self._default)
        describe_device(self.attempt, target)
        with self.lowering(), target, tensors_without_device(lambda: self.launched):
            yield

    @contextmanager
    def lowering(self) -> Iterator[None]:
        jit: Any = sys.modules["tilelang.jit"]
        jit.cached = self._lower
        with suppress(ImportError, AttributeError):
            import_module("tilelang.autotuner.tuner").AutoTuner.run = first_that_compiles
        self.attempt.tell(target=self._default)
        yield

    def excuses(self, error: BaseException) -> bool:
        """After a launch that did not happen, only a failure inside TileLang says anything."""
        if self.attempt.stage != "load":
            return False
        frames = traceback.extract_tb(error.__traceback__)
        about_device = any("/torch/cuda/" in frame.filename for frame in frames) or (
            isinstance(error, AssertionError) and "cuda" in (frames[-1].line or "")
        )
        return lacks_device(error) or ((self.launched or about_device) and not while_tracing(error))

    def _lower(self, func: Any = None, out_idx: Any = None, *_: Any, **keywords: Any) -> StandIn:
        name = self._target_name(keywords.get("target"))
        target = target_named(name)
        enter_kernel(self.attempt, func)
        self.attempt.tell(target=name)
        passes = (keywords.get("pass_configs") or {}).items()
        config = {getattr(key, "value", key): value for key, value in passes}
        if flags := keywords.get("compile_flags"):
            config["tl.device_compile_flags"] = [flags] if isinstance(flags, str) else list(flags)
        digest = _digest(func, name, config)
        judged = self.attempt.scratch / f"kernel-{digest}"
        found: dict[str, Any] = {"same": True}
        if not (
            digest and (judged.exists() or digest in self.attempt.task.options.get("known", ()))
        ):
            found = self._figures(func, name, target, config)
            judged.touch()
        elif name.startswith("sm_"):
            put_off(self.attempt, has_nvcc())

        def source() -> str:
            """For a program that reads it."""
            return str(found.get("source") or self._figures(func, name, target, config)["source"])

        where = {"function": symbol_of(func), "inside": place_of(self.attempt, func)}
        self.attempt.tell(found={"kernel": digest, "target": name, **where, **found})
        self.attempt.enter("bind")
        adapter = import_module("tilelang.jit.adapter.base").BaseKernelAdapter
        indices = list(out_idx) if isinstance(out_idx, list) else out_idx
        adapter._legalize_result_idx(SimpleNamespace(params=list(func.params)), indices)
        self.compiled.append(func)
        self.attempt.enter("load")
        return stand_in(func, out_idx, source, lambda *_: setattr(self, "launched", True))

    def _figures(self, func: Any, name: str, target: Any, config: dict[str, Any]) -> dict[str, Any]:
        figures, passes = Figures(), self._tilelang.tvm.transform.PassContext

        def lower() -> Any:
            context = passes(opt_level=3, config=config, instruments=[figures.instrument()])
            with context, target, figures.listening():
                return self._tilelang.lower(func, target=target)

        artifact = _with_race_check(lower)
        self.attempt.enter("launch", symbol_of(func))
        launches = [launch_needs(kernel) for kernel in artifact.device_mod.functions.values()]
        for needs in launches:
            check_launch(self.attempt, name, *needs)
        source = str(artifact.kernel_source)

        def nvcc() -> None:
            with figures.asking_ptxas():
                self._nvcc(source, target, config)

        if name.startswith("sm_"):
            self.attempt.enter("nvcc", symbol_of(func))
            if compile_source(self.attempt, has_nvcc(), nvcc):
                self.verb = "lowered and compiled"
        return {**figures.found, "launches": launches, "source": source[:_MAX_SOURCE]}

    def _nvcc(self, source: str, target: Any, config: dict[str, Any]) -> None:
        compile_cuda = self._tilelang.tvm.get_global_func("tilelang_callback_cuda_compile")
        with target:
            compile_cuda(source, target, *[config] * bool(config))

    def _target_name(self, written: Any) -> str:
        """A target in the code wins; if it names only a kind, the task's may fill it in."""
        if (kind := kind_of(written)) == "auto":
            return self._default
        if name := next((w for w in words_of(written) if w.startswith(("sm_", "gfx"))), None):
            return name.rstrip("af") if name.startswith("sm_") else name
        if kind not in _DEFAULTS:
            return kind
        return self._default if self._default[:2] == _DEFAULTS[kind][:2] else _DEFAULTS[kind]


def _with_race_check(lower: Callable[[], Any]) -> Any:
    """The check is off by default, and crashes on some kernels that compile without it."""
    if _RACE_CHECK not in os.environ:
        os.environ[_RACE_CHECK] = "1"
        try:
            return lower()
        except Exception:
            if "VerifyParallelLoop" not in traceback.format_exc():
                raise
        finally:
            del os.environ[_RACE_CHECK]
    return lower()


def _digest(func: Any, *settings: object) -> str | None:
    """Equal for kernels that compile alike. None for one that cannot be written out whole."""
    with suppress(Exception):
        text = ascii((func.script(show_meta=True), settings))
        return hashlib.sha256(text.encode()).hexdigest()
    return None


def launch_needs(kernel: Any) -> tuple[int, int]:
    """The threads and the bytes of shared memory of a block, as far as they are fixed."""
    attributes, threads, shared_bytes = kernel.attrs, 1, 0
    with suppress(TypeError, KeyError):
        for tag, extent in attributes["thread_extent"].items():
            threads *= int(extent) if str(tag).startswith("threadIdx") else 1
    with suppress(TypeError, KeyError):
        shared_bytes = int(attributes["dyn_shared_memory_buf"])
    return threads, shared_bytes + _static_shared_bytes(kernel)


def _static_shared_bytes(kernel: Any) -> int:
    tvm, sizes = sys.modules["tilelang"].tvm, []

    def visit(node: Any) -> None:
        with suppress(TypeError, AttributeError):
            if type(node).__name__ == "AllocBuffer" and node.buffer.scope() == "shared":
                dtype = tvm.DataType(node.buffer.dtype)
                sizes.append(math.prod(map(int, node.buffer.shape)) * dtype.bits * dtype.lanes // 8)

    with suppress(AttributeError):  # before 0.1.10, which has no such nodes
        tvm.tirx.stmt_functor.post_order_visit(kernel.body, visit)
    return sum(sizes)


def while_tracing(error: BaseException) -> bool:
    return any(
        "/tilelang/language/" in frame.f_code.co_filename
        for cause in causes(error)
        for frame, _ in traceback.walk_tb(cause.__traceback__)
    )
