"""TVMScript: runs the file, which parses and verifies, then builds each module for the target."""

from __future__ import annotations

import re
import sys
import traceback
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, nullcontext, suppress
from dataclasses import replace
from importlib import import_module
from typing import Any
from unittest.mock import MagicMock, patch

from ..attempt import Attempt, Empty, Unable, Verdict, Wrong, stopped_early
from ..lacks import lack_behind, lacks_device
from ..messages import counted
from ..recording import running
from . import tvm as shared
from .cuda import compile_source, symbol_of
from .numbers import DYNAMIC_SIZE, sample
from .script import run_file
from .torch_device import rebuilt as rebuilt
from .tvm_choices import choose

_BUILDS = "compile build tir.build tirx.build relax.build relax.VirtualMachine"

warm_up = shared.warm_up


def prepare(attempt: Attempt) -> None:
    shared.prepare(attempt)
    shared.s_tir()
    with suppress(ImportError):
        import_module("tvm.relax")


def validate(attempt: Attempt) -> str:
    tvm = sys.modules["tvm"]
    builds = _Builds(attempt)
    text = attempt.path.read_text(encoding="utf-8-sig", errors="replace")
    if re.search(r"(?m)^\s*(import|from)\s", text):
        values = list(run_file(attempt, lacks_device).values())
    else:  # a printed dump, whose imports are comments
        values = [tvm.script.from_source(text)]
    if not builds.count:
        for module in builds.scheduled() or _modules(values):
            builds.build(module)
    if not builds.count:
        raise Empty("it defines no module, function or schedule to build")
    if attempt.task.run:
        return builds.run()
    return f"built {counted(builds.count, 'module')}"


def record(attempt: Attempt) -> str:
    return running.record(
        attempt, lambda _: nullcontext() if attempt.task.run else quietly(attempt)
    )


def validate_call(attempt: Attempt, call: Callable[[], Any], settings: dict[str, Any]) -> str:
    """A function that binds no thread is scheduled elsewhere, if it is for a GPU."""
    try:
        with quietly(attempt):
            result = call()
    except Exception as error:
        frames = traceback.extract_tb(error.__traceback__)
        if isinstance(error, Verdict) or any("/tvm/" in frame.filename for frame in frames):
            raise
        raise stopped_early(error) from error
    modules = _modules(list(result) if isinstance(result, (list, tuple)) else [result])
    builds = _Builds(attempt)
    for module in modules:
        if "threadIdx" not in module.script():
            attempt.task = replace(attempt.task, target="llvm")
        builds.build(module)
    return f"built {counted(builds.count, 'module')}" if modules else "parsed it"


@contextmanager
def quietly(attempt: Attempt) -> Iterator[None]:
    """A build's result and a device take any use, so the program gets to its next function."""
    tvm: Any = sys.modules["tvm"]
    with ExitStack() as patches:
        for owner, _, member in (name.rpartition(".") for name in _BUILDS.split()):
            if hasattr(module := getattr(tvm, owner, None) if owner else tvm, member):
                patches.enter_context(patch.object(module, member, MagicMock()))
        for name in ("cuda", "rocm", "metal", "vulkan", "opencl"):
            patches.enter_context(patch.object(tvm, name, lambda *_, **__: tvm.cpu(), create=True))
        yield


def _modules(values: list[Any]) -> list[Any]:
    tvm = sys.modules["tvm"]
    modules = [value for value in values if isinstance(value, tvm.IRModule)]
    for value in values:
        if isinstance(value, tvm.ir.BaseFunc):
            modules.append(tvm.IRModule({symbol_of(value) or "main": value}))
    return modules


def _functions(module: Any) -> dict[str, Any]:
    return {str(name.name_hint): func for name, func in module.functions.items()}


def _is_tir(func: Any) -> bool:
    return isinstance(func, shared.tir().PrimFunc)


class _Builds:
    """Watches the schedules and builds of the user's code, and makes those that it leaves out."""

    def __init__(self, attempt: Attempt) -> None:
        self.count = 0
        self._attempt = attempt
        self._tvm = sys.modules["tvm"]
        self._schedules: list[tuple[Any, dict[str, Any]]] = []
        self._built: list[tuple[Any, Any, Any]] = []
        self._relax: list[tuple[Any, Any, Any]] = []
        self._real_build = shared.builder().build
        shared.builder().build = self._checked_build
        schedule = shared.s_tir().Schedule
        create = schedule.__init__

        def created(instance: Any, *arguments: Any, **keywords: Any) -> None:
            create(instance, *arguments, **keywords)
            if sys._getframe(1).f_code.co_filename.startswith(str(attempt.files)):
                self._schedules.append((instance, _functions(instance.mod)))

        schedule.__init__ = created

    def scheduled(self) -> list[Any]:
        return [schedule.mod for schedule, _ in self._schedules]

    def build(self, module: Any) -> None:
        functions = _functions(module)
        target, pipeline = choose(self._attempt.task, functions.values())
        self._attempt.tell(target=shared.target_name(target))
        if all(map(_is_tir, functions.values())):
            self._checked_build(module, target, **{"pipeline": pipeline} if pipeline else {})
            return
        entries = [name for name, func in functions.items() if not _is_tir(func)]
        self._attempt.enter("compile", entries[0] if len(entries) == 1 else None)
        count, built = self.count, list(self._built)
        keywords = {"tir_pipeline": pipeline} if pipeline else {}
        executable = self._tvm.relax.build(module, target=target, **keywords)
        self._relax.append((module, target, executable))
        self.count, self._built = count + 1, built

    def run(self) -> str:
        shared.builder().build = self._real_build
        ran = compared = 0
        for module, target, library in self._built:
            device = self._device(target)
            for func in module.functions.values():
                name = symbol_of(func)
                results = name and shared.run_function(self._attempt, name, func, library, device)
                if name and results:
                    ran += 1
                    if (original := self._unscheduled(func)) is not None:
                        compared += shared.compare_unscheduled(results, name, original)
        for module, target, executable in self._relax:
            ran += self._run_relax(module, executable, self._device(target))
        if not ran:
            raise Empty("it has no function that can be run on made-up inputs")
        matching = f", of which {compared} matched the unscheduled function" if compared else ""
        return f"ran {counted(ran, 'function')}{matching}"

    def _unscheduled(self, func: Any) -> Any:
        for schedule, originals in self._schedules:
            for key, scheduled in _functions(schedule.mod).items():
                if scheduled.same_as(func):
                    return originals[key]
        return None

    def _device(self, target: Any) -> Any:
        if (device := shared.device_for(target)) is None:
            raise Unable(f"its TVM finds no device for {shared.target_name(target)}")
        return device

    def _run_relax(self, module: Any, executable: Any, device: Any) -> int:
        machine = self._tvm.relax.VirtualMachine(executable, device)
        ran = 0
        for name, func in _functions(module).items():
            if _is_tir(func) or not symbol_of(func):
                continue
            try:
                inputs = [_relax_input(param, seed) for seed, param in enumerate(func.params)]
            except (AttributeError, TypeError):
                self._attempt.note(f"`{name}` was not run, since not all its inputs are tensors")
                continue
            shared.enter_run(self._attempt, name, device)
            tensors = [shared.to_device(array, device) for array in inputs]
            with self._attempt.timed():
                machine[name](*tensors)
                device.sync()
            ran += 1
        return ran

    def _checked_build(self, mod: Any, target: Any = None, *rest: Any, **keywords: Any) -> Any:
        attempt = self._attempt
        module = mod if isinstance(mod, self._tvm.IRModule) else _modules([mod])[0]
        functions = _functions(module)
        only = next(iter(functions.values())) if len(functions) == 1 else None
        name = None if only is None else symbol_of(only)
        resolved = self._tvm.target.Target(target or self._tvm.target.Target.current() or "llvm")
        attempt.tell(target=shared.target_name(resolved))
        attempt.enter("compile", name)
        before: dict[str, list[Any]] = {}
        try:
            with self._watching(before):
                library = self._real_build(mod, target, *rest, **keywords)
        except Exception as error:
            if only is None and not lack_behind(error):
                attempt.enter("compile", self._culprit(functions, resolved, *rest, **keywords))
            raise
        if "gpu" in resolved.keys:
            _audit(before)
        if resolved.kind.name == "cuda" and not attempt.task.run:
            attempt.enter("launch", name)
            for device_module in before.get("LowerWarpMemory", ()):
                for func in device_module.functions.values():
                    _verify_launch(func)
            attempt.enter("nvcc", name)
            can = shared.has_cuda_compiler()
            compile_source(attempt, can, lambda: self._compile_cuda(library, resolved))
        self.count += 1
        self._built.append((module, resolved, library))
        attempt.enter("load")
        return library

    def _watching(self, before: dict[str, list[Any]]) -> Any:
        """A pass context like the present one, which keeps the input of some passes."""
        tvm = self._tvm

        def remember(_: Any, module: Any, info: Any) -> None:
            name = str(info.name).rpartition(".")[2]
            if name in ("LiftThreadBinding", "FlattenBuffer", "LowerWarpMemory"):
                before.setdefault(name, []).append(tvm.IRModule(dict(module.functions.items())))

        watcher = tvm.instrument.pass_instrument(type("Watcher", (), {"run_before_pass": remember}))
        outer = tvm.transform.PassContext.current()
        return tvm.transform.PassContext(
            opt_level=outer.opt_level,
            required_pass=list(outer.required_pass),
            disabled_pass=list(outer.disabled_pass),
            instruments=[*outer.instruments, watcher()],
            config=dict(outer.config),
        )

    def _culprit(self, functions: dict[str, Any], *how: Any, **keywords: Any) -> str | None:
        """The one function of a module that fails to build by itself, as TVM does not say."""
        for name, func in functions.items():
            try:
                alone = self._tvm.IRModule({name: func.with_attr("global_symbol", name)})
                self._real_build(alone, *how, **keywords)
            except Exception:
                return name
        return None

    def _compile_cuda(self, library: Any, target: Any) -> None:
        if library.kind == "cuda":
            with target:
                self._tvm.get_global_func("tvm_callback_cuda_compile")(library.inspect_source())
        for imported in library.imports:
            self._compile_cuda(imported, target)


def _relax_input(param: Any, seed: int) -> Any:
    info = param.struct_info if hasattr(param, "struct_info") else param.ty
    extents = info.shape.values
    shape = [int(e) if isinstance(e, shared.tir().IntImm) else DYNAMIC_SIZE for e in extents]
    return sample(shape, str(info.dtype), seed)


def _audit(before: dict[str, list[Any]]) -> None:
    """Runs two of TVM's own checks on the IR as it was before lowering hid the fault."""
    checks = (
        ("LiftThreadBinding", shared.s_tir().transform.UnifyThreadBinding, r"All loops.*same.*"),
        ("FlattenBuffer", shared.tir().transform.VerifyMemory, r"Variable `.*"),
    )
    for name, check, symptom in checks:
        for module in before.get(name, ()):
            try:
                check()(module)
            except Exception as error:
                if found := re.search(symptom, str(error)):
                    raise Wrong(f"it builds, but fails TVM's own check: {found[0]}") from None


def _verify_launch(func: Any) -> None:
    """TVM's verifier for GPU code, which a build never runs."""
    limits = {"max_threads_per_block": 1024, "max_thread_x": 1024, "max_thread_y": 1024}
    limits["max_thread_z"] = 64
    try:
        fits = shared.s_tir().analysis.verify_gpu_code(func, limits)
    except Exception:  # it cannot judge symbolic extents
        return
    if not fits:
        tvm = sys.modules["tvm"]
        # Only the pass form of the check gives the reason.
        typed = {key: shared.tir().IntImm("int64", value) for key, value in limits.items()}
        explain = tvm.get_global_func("s_tir.transform.VerifyGPUCode", allow_missing=True)
        if explain is not None:
            explain(typed)(tvm.IRModule({"main": func}))
        raise Verdict("the kernel has more threads than a block allows")
