"""TileLang: runs the file and lowers each kernel for the target. Only a run launches them."""

from __future__ import annotations

import hashlib
import math
import os
import sys
import traceback
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from functools import partial, wraps
from importlib import import_module
from pathlib import Path
from types import SimpleNamespace
from typing import Any, NoReturn

from ..attempt import TO_USE_THE_CPU, Attempt, Empty, Unable, Verdict, stopped_early
from ..lacks import causes, lacks_device
from ..messages import counted
from ..recording import running
from .cuda import USUAL_GPU, check_launch, compile_source, has_nvcc, put_off, symbol_of
from .script import run_file
from .tilelang_figures import Figures
from .tilelang_recording import recording
from .tilelang_stand_in import describe_device, stand_in, without_device
from .torch_device import rebuilt as rebuilt
from .torch_stand_in import StandIn, first_that_compiles, tensors_without_device

_DEFAULTS = {"cuda": USUAL_GPU, "hip": "gfx942"}
_DEVICES = {"auto": "", "cuda": "sm_", "hip": "gfx"}
"""How the devices for each kind of target are named."""
_ON_THE_CPU = ("c", "llvm")
_MAX_SOURCE = 1 << 20
SHARES_IMPORTS = True
"""What was imported `quietly` still serves the program itself."""


def prepare(attempt: Attempt) -> None:
    os.environ["TILELANG_DISABLE_CACHE"] = "1"
    os.environ.setdefault("TILELANG_ENABLE_DATA_RACE_CHECK", "1")
    os.environ["TILELANG_CACHE_DIR"] = str(attempt.root / "tmp/tilelang")
    for name in ("torch", "tilelang", "tilelang.language"):
        import_module(name)
    if not hasattr(sys.modules["tilelang.jit"], "cached"):
        raise Unable("TileLang can be validated only from release 0.1.3")


def warm_up() -> None:
    _target("none-such")  # the first error loads the tables for backtraces


def validate(attempt: Attempt) -> str:
    kernels = _Launching(attempt) if attempt.task.run else _Lowering(attempt)
    with kernels.intercepted():
        names = run_file(attempt, kernels.excuses)
        launched = kernels.launched
        _compile_the_rest(attempt, names, kernels.compiled)
    if not kernels.compiled:
        raise Empty(
            "it compiles no kernel; call one, or write `# irlint: values N=1024` above its factory"
        )
    if attempt.task.run and not launched:
        raise Empty("it launches no kernel, so there is nothing to run")
    done = f"{kernels.verb} {counted(len(kernels.compiled), 'kernel')}"
    return f"{done} and launched {launched}" if attempt.task.run else done


def record(attempt: Attempt) -> str:
    target = _target(attempt.task.target or USUAL_GPU)
    return running.record(attempt, partial(recording, attempt, target))


def quietly(attempt: Attempt) -> AbstractContextManager[None]:
    return without_device(attempt, _target(attempt.task.target or USUAL_GPU), lambda _: None)


def validate_call(attempt: Attempt, call: Callable[[], Any], settings: dict[str, Any]) -> str:
    kernels = _Lowering(attempt)
    with quietly(attempt), kernels.lowering():
        try:
            if type(result := call()).__name__ == "PrimFunc" and not kernels.compiled:
                _compile_with(result, **settings)
        except Exception as error:
            if isinstance(error, Verdict) or attempt.stage != "load" or _while_tracing(error):
                raise
            if not kernels.compiled:
                raise stopped_early(error) from error
    if not kernels.compiled:
        raise Unable("the call compiles no kernel")
    return f"{kernels.verb} {counted(len(kernels.compiled), 'kernel')}"


def _compile_with(func: Any, options: Any = (), target: str | None = None) -> None:
    """For a function whose caller compiles it."""
    tilelang = sys.modules["tilelang"]
    if options is None:
        raise Unable("the options that it is compiled with are not known")
    keys = tilelang.PassConfigKey
    configs = {getattr(keys, name): value for name, value in dict(options).items()}
    sys.modules["tilelang.jit"].cached(func, target=target, pass_configs=configs)


def _compile_the_rest(attempt: Attempt, names: dict[str, Any], compiled: list[Any]) -> None:
    """Kernels that the file defines but does not compile, or else its factories' defaults."""

    def compile_once(value: Any) -> None:
        kernel = type(value).__name__ == "PrimFunc"
        if kernel and not any(value.same_as(other) for other in compiled):
            sys.modules["tilelang"].compile(value)

    for value in list(names.values()):
        compile_once(value)
    options = attempt.task.options
    for name in () if compiled or options.get("instances") else options.get("factories", ()):
        attempt.enter("load")
        factory = names.get(name)
        if callable(factory) and type(factory).__name__ != "PrimFunc":
            compile_once(factory.compile() if hasattr(factory, "compile") else factory())


def _target(name: str) -> Any:
    make = sys.modules["tilelang"].tvm.target.Target
    if name.startswith("gfx"):
        return make({"kind": "hip", "mcpu": name})
    if name.startswith("sm_"):
        # Warp specialisation needs the `a` variant, which is also what TileLang detects.
        return make({"kind": "cuda", "arch": name + "a" * (int(name[3:]) >= 90)})
    return make("c" if name == "llvm" else name)  # the wheels have no LLVM


def _kind(target: Any) -> str:
    """Of a target in any of the forms that TileLang takes."""
    words = _words(target or "auto")
    kind = words[words.index("kind") + 1] if "kind" in words else words[0]
    return "cuda" if kind == "cutedsl" else kind


def _words(target: Any) -> list[str]:
    return str(target).translate(str.maketrans("{}\"':,=", "       ")).split()


def _enter_kernel(attempt: Attempt, func: Any) -> None:
    attempt.enter("compile", symbol_of(func))
    attempt.tell(inside=_inside(attempt, func))


def _inside(attempt: Attempt, func: Any) -> tuple[str, int] | None:
    with suppress(AttributeError, ValueError):  # old releases keep no positions
        return str(Path(func.span.source_name.name).relative_to(attempt.files)), func.span.line
    return None


def _digest(func: Any, *settings: object) -> str | None:
    """Equal for kernels that compile alike. None for one that cannot be written out whole."""
    with suppress(Exception):
        text = ascii((func.script(show_meta=True), settings))
        return hashlib.sha256(text.encode()).hexdigest()
    return None


class _Launching:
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
        device = "cpu" if _kind(target) in _ON_THE_CPU else self.attempt.task.device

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
        _enter_kernel(self.attempt, func)
        stands_in = _kind(keywords.get("target")) == "auto" and task.device == "cpu"
        if stands_in:
            keywords["target"] = "c"
        kind = _kind(keywords.get("target"))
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


class _Lowering:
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
        target = _target(self._default)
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
        return lacks_device(error) or (
            (self.launched or about_device) and not _while_tracing(error)
        )

    def _lower(self, func: Any = None, out_idx: Any = None, *_: Any, **keywords: Any) -> StandIn:
        name = self._target_name(keywords.get("target"))
        target = _target(name)
        _enter_kernel(self.attempt, func)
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

        where = {"function": symbol_of(func), "inside": _inside(self.attempt, func)}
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
        context = passes(opt_level=3, config=config, instruments=[figures.instrument()])
        with context, target, figures.listening():
            artifact = self._tilelang.lower(func, target=target)
        self.attempt.enter("launch", symbol_of(func))
        launches = [_needs(kernel) for kernel in artifact.device_mod.functions.values()]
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
        if (kind := _kind(written)) == "auto":
            return self._default
        if name := next((w for w in _words(written) if w.startswith(("sm_", "gfx"))), None):
            return name.rstrip("af") if name.startswith("sm_") else name
        if kind not in _DEFAULTS:
            return kind
        return self._default if self._default[:2] == _DEFAULTS[kind][:2] else _DEFAULTS[kind]


def _needs(kernel: Any) -> tuple[int, int]:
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


def _while_tracing(error: BaseException) -> bool:
    return any(
        "/tilelang/language/" in frame.f_code.co_filename
        for cause in causes(error)
        for frame, _ in traceback.walk_tb(cause.__traceback__)
    )
