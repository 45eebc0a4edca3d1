"""onnxruntime: creates a session. A run compares it with an unoptimised one on the CPU."""

from __future__ import annotations

import json
import tempfile
from contextlib import suppress
from importlib import import_module
from pathlib import Path
from typing import Any

from ..attempt import TO_USE_THE_CPU, Attempt, Unable
from ..messages import counted
from .numbers import DYNAMIC_SIZE, compare, sample

REFERENCE = "onnxruntime's unoptimised run on the CPU"
_CPU = "CPUExecutionProvider"
_PROVIDERS = {
    "sm": ("CUDAExecutionProvider",),
    "gf": ("MIGraphXExecutionProvider", "ROCMExecutionProvider"),
}
_TYPES = {"float": "float32", "double": "float64"}


def prepare(attempt: Attempt) -> None:
    import_module("onnxruntime")


def validate(attempt: Attempt) -> str:
    provider = _provider(attempt) if attempt.task.run else _CPU
    session = _session(attempt, provider, True)
    if not attempt.task.run:
        return _first_run(attempt, session)
    if provider not in session.get_providers():
        raise Unable(
            f"its {provider} does not start, most often for lack of a library of the right "
            f"release; {TO_USE_THE_CPU}"
        )
    attempt.runs_on("cpu" if provider == _CPU else attempt.task.device)
    feed = made_up_inputs(attempt, session)
    attempt.enter("run")
    try:
        with attempt.timed():
            results = session.run(None, feed)
    except Exception as error:
        if guessed := _guessed(attempt, session):
            reason = str(error).rpartition("Status Message: ")[2].strip()[-200:]
            raise Unable(f"it failed on {guessed}: {reason}") from None
        raise
    if provider != _CPU:
        _check_placement(attempt, session, provider)
    random = attempt.task.options.get("random")
    try:
        expected = {} if random else reference_outputs(attempt, feed)
    except Exception:  # some models load only after optimisation
        expected = {}
    compared = False
    for got, (name, wanted) in zip(results, expected.items()):
        if hasattr(wanted, "dtype") and wanted.dtype.kind not in "OSU":
            compare(name, got, wanted, REFERENCE, 0.02)
            compared = True
    return f"matched {REFERENCE}" if compared else "there was no reference to compare with"


def _first_run(attempt: Attempt, session: Any) -> str:
    """Many kernels look at their attributes and shapes only when they first run."""
    with suppress(Unable):
        if not _guessed(attempt, session) and not attempt.task.options.get("loops"):
            session.run(None, made_up_inputs(attempt, session))
            return "created a session and ran it once"
    return "created a session"


def _provider(attempt: Attempt) -> str:
    """The one for the runner's GPU, unless this is a build for the CPU."""
    runtime = import_module("onnxruntime")
    wanted = _PROVIDERS.get(attempt.task.device[:2], ())
    provider = next((name for name in wanted if name in runtime.get_available_providers()), _CPU)
    if provider == "CUDAExecutionProvider" and hasattr(runtime, "preload_dlls"):
        runtime.preload_dlls()  # CUDA and cuDNN from pip are on no search path
    return provider


def _check_placement(attempt: Attempt, session: Any, provider: str) -> None:
    """A provider leaves to the CPU each node that it has no kernel for, and does not say so."""
    events = json.loads(Path(session.end_profiling()).read_text(errors="replace"))
    nodes = {event["name"]: event["args"] for event in events if "provider" in event["args"]}
    on_cpu = [node["op_name"] for node in nodes.values() if node["provider"] == _CPU]
    if not on_cpu:
        return
    kinds = ", ".join(sorted(set(on_cpu)))
    if len(on_cpu) == len(nodes):
        raise Unable(f"{provider} left every node to the CPU ({kinds}); {TO_USE_THE_CPU}")
    attempt.note(f"{provider} left {counted(len(on_cpu), 'node')} to the CPU ({kinds})")


def _guessed(attempt: Attempt, session: Any) -> str | None:
    """The made-up input that may be to blame for a failed run, if there is one."""
    for info in session.get_inputs():
        fixed = all(isinstance(size, int) for size in info.shape)
        if not fixed and info.name not in attempt.task.options.get("input_shapes", {}):
            return f"made-up sizes of {DYNAMIC_SIZE} (pass `--input-shape {info.name}=...`)"
    integers = (info.name for info in session.get_inputs() if "int" in info.type)
    return next((f"made-up values for `{name}`" for name in integers), None)


def plain_session(attempt: Attempt) -> Any:
    return _session(attempt, _CPU, False)


def reference_outputs(attempt: Attempt, feed: dict[str, Any]) -> dict[str, Any]:
    session = plain_session(attempt)
    return dict(zip((output.name for output in session.get_outputs()), session.run(None, feed)))


def made_up_inputs(attempt: Attempt, session: Any) -> dict[str, Any]:
    shapes = attempt.task.options.get("input_shapes", {})
    feed = {}
    for seed, info in enumerate(session.get_inputs()):
        name = info.type[len("tensor(") : -1]
        shape = [size if isinstance(size, int) else DYNAMIC_SIZE for size in info.shape]
        try:
            feed[info.name] = sample(shapes.get(info.name, shape), _TYPES.get(name, name), seed)
        except (TypeError, ValueError):
            raise Unable(f"no input of type {info.type} can be made up for `{info.name}`") from None
    return feed


def _session(attempt: Attempt, provider: str, optimised: bool) -> Any:
    runtime = import_module("onnxruntime")
    options = runtime.SessionOptions()
    options.log_severity_level = 4
    if not attempt.task.run:
        options.intra_op_num_threads = 1
    if not optimised:
        options.graph_optimization_level = runtime.GraphOptimizationLevel.ORT_DISABLE_ALL
    if provider != _CPU:
        options.enable_profiling = True
        options.profile_file_prefix = str(Path(tempfile.gettempdir(), "profile"))
    # Left to itself, a session whose provider fails starts again on the CPU.
    providers = list(dict.fromkeys((provider, _CPU)))
    session = runtime.InferenceSession(str(attempt.path), options, providers, enable_fallback=0)
    session.disable_fallback()  # older releases have only this
    return session
