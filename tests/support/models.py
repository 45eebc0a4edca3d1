"""Small ONNX models for tests, and irlint's findings in them."""

import warnings

import onnx

from irlint.engine import Engine
from irlint.project.files import file_source
from irlint.project.settings import Overrides
from irlint_checks.core.finding import Level

FORMS = (".onnx", ".onnxtxt", ".textproto", ".onnxjson")


def model(graph, opset=17, ir_version=8):
    header = f'<ir_version: {ir_version}, opset_import: ["" : {opset}, "local" : 1]>'
    return onnx.parser.parse_model(f"{header}\n{graph}")


def save(proto, path, **options):
    with warnings.catch_warnings(action="ignore"):  # that the text syntax is experimental
        onnx.save(proto, path, **options)
    return path


def load(path):
    with warnings.catch_warnings(action="ignore"):
        return onnx.load(path)


def engine(*settings, input_shapes=()):
    """`settings` are `NAME=VERSION` pairs and targets."""
    toolchains = [setting for setting in settings if "=" in setting]
    targets = [setting for setting in settings if "=" not in setting]
    return Engine(
        Overrides.parse(
            "the test",
            toolchains=toolchains,
            targets=targets,
            input_shapes=input_shapes,
            isolated=True,
        )
    )


def findings(path, *settings):
    checked = engine(*settings).check(file_source(path))
    assert [notice for notice in checked.notices if notice.level is Level.FAILURE] == []
    return checked.findings
