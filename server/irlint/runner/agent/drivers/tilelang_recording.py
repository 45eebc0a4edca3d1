"""TileLang under `irlint record`: with no device, kernels are traced but never compiled."""

from __future__ import annotations

import inspect
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from functools import wraps
from importlib import import_module
from types import CellType, FunctionType
from typing import Any

from ..attempt import Attempt
from ..recording.calls import Probe, Recorder
from ..recording.instrumenting import HOOK
from ..recording.steps import NOT_GIVEN
from .tilelang_stand_in import without_device
from .torch_stand_in import configurations, first_that_compiles


@contextmanager
def recording(attempt: Attempt, target: Any, recorder: Recorder) -> Iterator[None]:
    _announce_eager_kernels(recorder)
    with suppress(ImportError, AttributeError):
        _rewrite_each_function_once()
    if attempt.task.run:
        _tell_of_device(attempt)
        _announce_tuning(recorder)
        yield
        return
    attempt.tell(found={"device": attempt.task.options["device"]})
    with without_device(attempt, target, recorder.note_operation):
        _announce_tuning(recorder)
        yield


def _tell_of_device(attempt: Attempt) -> None:
    cuda = sys.modules["torch"].cuda
    if cuda.is_available():
        real = cuda.get_device_properties(0)
        names = (name for name in attempt.task.options["device"] if hasattr(real, name))
        attempt.tell(found={"device": {name: getattr(real, name) for name in names}})


def _announce_tuning(recorder: Recorder) -> None:
    """Which configuration wins is made up, unless the real tuner has run."""

    def run(tuner: Any, *arguments: Any, **keywords: Any) -> Any:
        recorder.tuned = {name for config in configurations(tuner) for name in config}
        try:
            return real(tuner, *arguments, **keywords)
        finally:
            recorder.tuned = None
            recorder.made_up |= real is first_that_compiles

    with suppress(ImportError, AttributeError):
        tuners = import_module("tilelang.autotuner.tuner").AutoTuner
        real, tuners.run = tuners.run, run


def _announce_eager_kernels(recorder: Recorder) -> None:
    """TileLang runs a rewritten copy of such a function, so the original is entered and left."""

    def announcing(method: Any) -> Any:
        @wraps(method)
        def announced(self: Any, *arguments: Any, **keywords: Any) -> Any:
            original = getattr(self.func, "orig_func", None)
            if original and getattr(self, "mode", "") != "lazy" and _is_eager(original):
                _probe(recorder, original, arguments, keywords)
            return method(self, *arguments, **keywords)

        return announced

    jit: Any = getattr(sys.modules["tilelang.jit"], "JITImpl", None)
    for name in ("__call__", "compile") if jit else ():
        setattr(jit, name, announcing(getattr(jit, name)))


def _rewrite_each_function_once() -> None:
    """TileLang rewrites a kernel's source for every set of sizes, which is most of its time."""
    builder: Any = import_module("tilelang.language.eager.builder")
    rewrite, variables_of = builder.mutate, builder.utils.get_func_nonlocals
    earlier: dict[object, Any] = {}

    def rewritten(function: Any) -> Any:
        key, variables = (function.__code__, id(function.__globals__)), variables_of(function)
        first = earlier.get(key)
        code: Any = first and first.gen.__code__
        if not first or first.extra_type_hints or not variables.keys() >= set(code.co_freevars):
            earlier[key] = rewrite(function)
            return earlier[key]
        cells = tuple(CellType(variables[name]) for name in code.co_freevars)
        return replace(first, gen=FunctionType(code, function.__globals__, closure=cells))

    builder.mutate = rewritten


def _is_eager(function: Any) -> bool:
    return "prim_func" not in function.__code__.co_names


def _probe(recorder: Recorder, function: Any, arguments: Any, keywords: Any) -> None:
    """`compile` takes the sizes by name, and then needs no tensors."""
    signature = inspect.signature(function)
    parameters = signature.parameters
    takes_any = any(each.kind == each.VAR_KEYWORD for each in parameters.values())
    own = {name: value for name, value in keywords.items() if takes_any or name in parameters}
    with suppress(Probe, TypeError):
        bound = signature.bind_partial(*arguments, **own)
        bound.apply_defaults()
        bound.arguments.update((name, NOT_GIVEN) for name in parameters.keys() - bound.arguments)
        if HOOK in function.__code__.co_names:
            recorder.probing = {name: keywords[name] for name in keywords if name not in own}
            function(*bound.args, **bound.kwargs)
    recorder.probing = None
