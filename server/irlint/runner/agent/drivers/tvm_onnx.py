"""TVM's importer for Relax, and a build for the CPU. A run compares with ONNX's reference."""

from __future__ import annotations

from importlib import import_module
from importlib.util import find_spec
from typing import Any

from ..attempt import Attempt, Unable
from .numbers import DYNAMIC_SIZE, compare, sample

_REFERENCE = "ONNX's reference implementation"


def prepare(attempt: Attempt) -> None:
    if find_spec("onnx") is None:
        raise Unable("TVM's importer needs the package `onnx` beside it")
    import_module("tvm.relax.frontend.onnx")


def validate(attempt: Attempt) -> str:
    tvm, model = import_module("tvm"), import_module("onnx").load(str(attempt.path))
    shapes = attempt.task.options.get("input_shapes") or None
    module = import_module("tvm.relax.frontend.onnx").from_onnx(model, shapes)
    attempt.enter("compile")
    built = tvm.compile(tvm.relax.transform.DecomposeOpsForInference()(module), "llvm")
    if not attempt.task.run:
        return "imported the model and built it for the CPU"
    attempt.runs_on("cpu")
    feed = _made_up_inputs(attempt, model)
    attempt.enter("run")
    with attempt.timed():
        machine = tvm.relax.VirtualMachine(built, tvm.cpu())
        results = machine["main"](*map(tvm.runtime.tensor, feed.values()))
    if attempt.task.options.get("random"):
        return "there was no reference to compare with"
    try:
        expected = import_module("onnx.reference").ReferenceEvaluator(model).run(None, feed)
    except Exception:  # it lacks some operators
        return "there was no reference to compare with"
    listed = [results] if len(expected) == 1 else results
    for output, got, wanted in zip(model.graph.output, listed, expected):
        got = got.numpy() if hasattr(got, "numpy") else import_module("numpy").asarray(got)
        compare(output.name, got, wanted, _REFERENCE, 0.02)
    return f"matched {_REFERENCE}"


def _made_up_inputs(attempt: Attempt, model: Any) -> dict[str, Any]:
    options, to_numpy = attempt.task.options, import_module("onnx.helper").tensor_dtype_to_np_dtype
    shapes = {**options.get("inputs", {}), **options.get("input_shapes", {})}
    return {
        value.name: sample(
            [size or DYNAMIC_SIZE for size in shapes[value.name]],
            to_numpy(value.type.tensor_type.elem_type).name,
            seed,
        )
        for seed, value in enumerate(model.graph.input)
        if value.name in options.get("inputs", {})
    }
