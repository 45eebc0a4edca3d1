"""TPU-MLIR: converts and compiles a model for a chip. A run uses its simulator of that chip."""

from __future__ import annotations

import os
import re
import runpy
import sys
import tempfile
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from types import ModuleType, SimpleNamespace
from typing import Any

from ..attempt import Attempt, Unable, Verdict
from . import onnxruntime
from .numbers import compare

_PRECISION = {"bm1684": "F32", "bm1684x": "F32", "cv186x": "F16", "bm1688": "F16", "bm1690": "F16"}
"""Those that need no calibration table. The other chips take BF16."""


def restart() -> None:
    """Its libraries must be on the loader's path from the start of the process."""
    package = _package()
    if package and os.environ.get("IRLINT_RESTARTED") != "1":
        libraries = [f"{package}/{name}" for name in ("lib", "lib/capi", "lib/third_party")]
        libraries += filter(None, [os.environ.get("LD_LIBRARY_PATH")])
        os.environ.update(IRLINT_RESTARTED="1", LD_LIBRARY_PATH=":".join(libraries))
        start = f"import sys; sys.path[0] = sys.argv[1]; import {__name__.split('.')[0]}.host as h"
        os.execv(sys.executable, [sys.executable, "-c", f"{start}; h.serve()", *sys.argv[1:]])


def prepare(attempt: Attempt) -> None:
    os.environ.update(OMP_NUM_THREADS="1", LLVM_DISABLE_SYMBOLIZATION="1")
    numpy = import_module("numpy")
    # Its importer asks for these two, but needs neither for an ordinary ONNX model.
    if find_spec("onnxruntime_extensions"):
        if not find_spec("transformers"):
            _stand_in("onnxruntime_extensions.cvt", gen_processing_models=None)
        import_module("onnxruntime_extensions")
    if not find_spec("torch"):
        _stand_in(
            "torch",
            Tensor=type("Tensor", (), {}),
            tensor=lambda values: SimpleNamespace(numpy=lambda: numpy.asarray(values)),
        )
    import_module("tpu_mlir")
    sys.path.append(f"{_package()}/python/tools")
    for tool in ("model_transform", "model_deploy"):
        runpy.run_path(f"{_package()}/python/tools/{tool}.py")
    import_module("transform.OnnxConverter")


def validate(attempt: Attempt) -> str:
    chip = attempt.task.target
    assert chip
    precision = _PRECISION.get(chip, "BF16")
    compiled = "m.cvimodel" if re.fullmatch("cv18[0-3]x", chip) else "m.bmodel"
    inputs = attempt.task.options.get("inputs", {})
    shapes = {**inputs, **attempt.task.options.get("input_shapes", {})}
    if dynamic := [name for name, shape in shapes.items() if None in shape]:
        raise Unable(f"TPU-MLIR needs fixed shapes; pass `--input-shape {dynamic[0]}=...`")
    flags = ["--model_name", "m", "--model_def", str(attempt.path), "--mlir", "m.mlir"]
    if shapes != inputs:
        flags += ["--input_shapes", str([list(shapes[name]) for name in inputs])]
    os.chdir(tempfile.mkdtemp(dir=attempt.files))
    _tool("model_transform", *flags)
    attempt.enter("compile")
    _tool(
        "model_deploy",
        "--mlir",
        "m.mlir",
        "--quantize",
        precision,
        "--chip",
        chip,
        "--model",
        compiled,
    )
    if not attempt.task.run:
        return f"compiled it in {precision}"
    attempt.runs_on(f"TPU-MLIR's simulator of {chip}")
    return _simulate(attempt, compiled, precision)


def _simulate(attempt: Attempt, compiled: str, precision: str) -> str:
    numpy = import_module("numpy")
    try:
        feed = onnxruntime.made_up_inputs(attempt, onnxruntime.plain_session(attempt))
        expected = onnxruntime.reference_outputs(attempt, feed)
    except Exception as error:
        cause = " ".join(str(error).split())[-160:]  # it starts with a C++ signature
        raise Unable(
            f"the onnxruntime beside TPU-MLIR gives no reference (...{cause}): upgrade it, or lower"
            " the model's versions with `irlint check --toolchain onnxruntime=VERSION --fix`"
        ) from None
    numpy.savez("in.npz", **feed)
    attempt.enter("run")
    with attempt.timed():
        _tool("model_runner", "--input", "in.npz", "--model", compiled, "--output", "out.npz")
    results = numpy.load("out.npz")
    for name, wanted in expected.items():
        # Values are renamed `<value>_<Op>`, with `_f32` after that if they were converted back.
        keys = [
            key
            for key in results.files
            if re.fullmatch(rf"{re.escape(name)}(_[A-Za-z0-9]+)?(_f32)?", key)
        ]
        if not keys:
            raise Unable(f"`{name}` is not among the simulator's outputs")
        got = results[max(keys, key=lambda key: key.endswith("_f32"))]
        compare(name, got, wanted, "onnxruntime on the CPU", 0.01 if precision == "F32" else 0.06)
    return f"matched onnxruntime on the CPU, in {precision}"


def _tool(name: str, *arguments: str) -> None:
    sys.argv = [f"{_package()}/python/tools/{name}.py", *arguments]
    try:
        runpy.run_path(sys.argv[0], run_name="__main__")
    except SystemExit as stop:
        if stop.code:
            raise Verdict("") from None  # the reason is in the output
    except RuntimeError as error:
        if "[!Error]" not in str(error):
            raise
        raise Verdict("") from None  # one of its programs failed


def _package() -> Path | None:
    spec = find_spec("tpu_mlir")
    return Path(spec.origin).parent if spec and spec.origin else None


def _stand_in(name: str, **contents: Any) -> None:
    sys.modules[name] = ModuleType(name)
    vars(sys.modules[name]).update(contents)
