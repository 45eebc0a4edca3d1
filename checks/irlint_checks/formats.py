"""Hands a file to the front end for its format.

Each front end is a module with `analyze(source, context) -> Analysis | None`. It is imported only
for a file that may be its own, and gives None at little cost for one that is not.
"""

import re
from importlib import import_module
from pathlib import PurePath

from irlint_checks.core.analysis import Analysis, Context
from irlint_grammars.source import Source

_PYTHON = "irlint_checks.python.frontend"
_TUNING = "irlint_checks.tuning.frontend"
_ONNX = "irlint_checks.onnx.frontend"

_BY_SUFFIX = {
    ".py": _PYTHON,
    ".ipynb": "irlint_checks.python.notebook",
    **dict.fromkeys((".onnx", ".onnxtxt", ".onnxtext", ".onnxjson"), _ONNX),
}
_SHARED_SUFFIXES = (".json", ".jsonl", ".log", ".pb", ".textproto", ".txtpb", ".pbtxt", ".prototxt")
SUFFIXES = (*_BY_SUFFIX, *_SHARED_SUFFIXES)
"""What a search of a folder picks up. A file that is named outright may have any name."""

_BY_CONTENT = {
    # The IR version comes first in every form of a model; the text syntax may start at its graph.
    _ONNX: re.compile(
        rb"(?m)\A\x08[\x01-\x1f][\x12\x1a\x22\x28\x32\x3a]|\A(?:#.*|\W)*+ir_?[vV]ersion\"?\s*:"
        rb"|\A(?:\s|#.*)*+(?:<\s*opset_import\s*:|\w+\s*\([^()]*\)\s*=>)"
    ),
    # A record, a workload, or a line of an AutoTVM or auto_scheduler log.
    _TUNING: re.compile(
        rb'(?m)^\W{0,8}(?:\[\s*-?\d+\s*,\s*\[\s*\[\s*\[|\[\s*"\w+"\s*,\s*"[A-Za-z0-9+/]{64}'
        rb'|\{\s*"(?:input|i)"\s*:\s*\[)'
    ),
    _PYTHON: re.compile(rb"(?m)\A#!.*python|^(?:# )?(?:import [\w.]+|from [\w.]+ import )"),
}


def analyze(source: Source, context: Context) -> Analysis | None:
    """None for a file that is none of irlint's business."""
    front_end = _front_end(source)
    if front_end is None:
        return None
    analysis: Analysis | None = import_module(front_end).analyze(source, context)
    return analysis


def is_python_script(head: bytes) -> bool:
    """For a file whose name does not tell."""
    return bool(_BY_CONTENT[_PYTHON].search(head))


def _front_end(source: Source) -> str | None:
    path = PurePath(source.path)
    suffix = path.suffix.lower()
    if suffix in _BY_SUFFIX:
        return _BY_SUFFIX[suffix]
    if suffix in (".json", ".jsonl") and path.stem.endswith(("tuning_record", "database_workload")):
        return _TUNING
    for front_end, pattern in _BY_CONTENT.items():
        # Prose and logs quote Python too.
        if (front_end != _PYTHON or not suffix) and pattern.search(source.head):
            return front_end
    return None
