"""RKNN-Toolkit2: builds a model for one chip, without quantisation. It needs no board."""

from __future__ import annotations

import os
import tempfile
from importlib import import_module

from ..attempt import Attempt, Unable, Verdict


def prepare(attempt: Attempt) -> None:
    import_module("rknn.api")


def validate(attempt: Attempt) -> str:
    inputs = attempt.task.options.get("inputs", {})
    shapes = {**inputs, **attempt.task.options.get("input_shapes", {})}
    if unsized := next((name for name in inputs if None in shapes[name]), None):
        raise Unable(f"it needs a size for `{unsized}`: pass `--input-shape {unsized}=...`")
    sizes = {"inputs": list(inputs), "input_size_list": [list(shapes[name]) for name in inputs]}
    path = str(attempt.path.absolute())
    os.chdir(tempfile.mkdtemp())  # it writes its stages into the working folder
    toolkit = import_module("rknn.api").RKNN(verbose=False)
    toolkit.config(target_platform=attempt.task.target)
    if toolkit.load_onnx(path, **(sizes if shapes != inputs else {})):
        raise Verdict("")  # the reason is in the output
    attempt.enter("compile")
    if toolkit.build(do_quantization=False):
        raise Verdict("")
    if attempt.task.run:
        raise Unable(
            "it built the model, but irlint does not run one on a board or in the simulator"
        )
    return "built the model without quantisation"
