"""onnxruntime: creates a session. A run compares it with an unoptimised one on the CPU."""

from __future__ import annotations

from importlib import import_module
from typing import Any

from ..attempt import Attempt, Unable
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
    available = import_module("onnxruntime").get_available_providers()
    wanted = _PROVIDERS.get(attempt.task.device[:2], ()) if attempt.task.run else ()
    session = _session(attempt, [*(name for name in wanted if name in available), _CPU], True)
    if not attempt.task.run:
        return "created a session"
    if session.get_providers()[0] == _CPU:
        attempt.tell(device="cpu")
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
    random = attempt.task.options.get("random")
    try:
        expected = {} if random else reference_outputs(attempt, feed)
    except Exception:  # some models load only after optimisation
        expected = {}
    for got, (name, wanted) in zip(results, expected.items()):
        if hasattr(wanted, "dtype"):
            compare(name, got, wanted, REFERENCE, 0.02)
    return f"matched {REFERENCE}" if expected else "there was no reference to compare with"


def _guessed(attempt: Attempt, session: Any) -> str | None:
    """The made-up input that may be to blame for a failed run, if there is one."""
    for info in session.get_inputs():
        fixed = all(isinstance(size, int) for size in info.shape)
        if not fixed and info.name not in attempt.task.options.get("input_shapes", {}):
            return f"made-up sizes of {DYNAMIC_SIZE} (pass `--input-shape {info.name}=...`)"
    integers = (info.name for info in session.get_inputs() if "int" in info.type)
    return next((f"made-up values for `{name}`" for name in integers), None)


def plain_session(attempt: Attempt) -> Any:
    return _session(attempt, [_CPU], False)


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


def _session(attempt: Attempt, providers: list[str], optimised: bool) -> Any:
    runtime = import_module("onnxruntime")
    options = runtime.SessionOptions()
    options.log_severity_level = 4
    if not attempt.task.run:
        options.intra_op_num_threads = 1
    if not optimised:
        options.graph_optimization_level = runtime.GraphOptimizationLevel.ORT_DISABLE_ALL
    return runtime.InferenceSession(str(attempt.path), options, providers=providers)
