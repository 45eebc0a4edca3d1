"""TileLang: runs the file and lowers each kernel for the target. Only a run launches them."""

from __future__ import annotations

import os
import sys
from collections.abc import Callable
from contextlib import AbstractContextManager
from functools import partial
from importlib import import_module
from typing import Any

from ..attempt import Attempt, Empty, Unable, Verdict, stopped_early
from ..messages import counted
from ..recording import running
from .cuda import USUAL_GPU
from .script import run_file
from .tilelang_launching import Launching
from .tilelang_lowering import Lowering, while_tracing
from .tilelang_recording import recording
from .tilelang_stand_in import without_device
from .tilelang_targets import target_named
from .torch_device import rebuilt as rebuilt

SHARES_IMPORTS = True
"""What was imported `quietly` still serves the program itself."""


def prepare(attempt: Attempt) -> None:
    os.environ["TILELANG_DISABLE_CACHE"] = "1"
    os.environ["TILELANG_CACHE_DIR"] = str(attempt.root / "tmp/tilelang")
    for name in ("torch", "tilelang", "tilelang.language"):
        import_module(name)
    if not hasattr(sys.modules["tilelang.jit"], "cached"):
        raise Unable("TileLang can be validated only from release 0.1.3")


def warm_up() -> None:
    target_named("none-such")  # the first error loads the tables for backtraces


def validate(attempt: Attempt) -> str:
    kernels = Launching(attempt) if attempt.task.run else Lowering(attempt)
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
    target = target_named(attempt.task.target or USUAL_GPU)
    return running.record(attempt, partial(recording, attempt, target))


def quietly(attempt: Attempt) -> AbstractContextManager[None]:
    return without_device(attempt, target_named(attempt.task.target or USUAL_GPU), lambda _: None)


def validate_call(attempt: Attempt, call: Callable[[], Any], settings: dict[str, Any]) -> str:
    kernels = Lowering(attempt)
    with quietly(attempt), kernels.lowering():
        try:
            if type(result := call()).__name__ == "PrimFunc" and not kernels.compiled:
                _compile_with(result, **settings)
        except Exception as error:
            if "Cannot find value for constexpr" in str(error):  # a rule judges the real call
                raise stopped_early(error) from error
            if isinstance(error, Verdict) or attempt.stage != "load" or while_tracing(error):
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
