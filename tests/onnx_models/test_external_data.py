"""External data, held against the onnxruntime that is installed."""

import os

import pytest

from irlint_checks.core.finding import Severity
from support.models import findings, model

os.environ["ORT_DISABLE_TELEMETRY"] = "1"
onnxruntime = pytest.importorskip("onnxruntime")

PLAIN = '"location": "w.bin"'


def write(path, entries):
    graph = f"net (float[4] x) => (float[4] y) <float[4] w = [{entries}]> {{ y = Mul(x, w) }}"
    path.write_bytes(model(graph).SerializeToString())
    return path


def agrees(path):
    found = findings(path, f"onnxruntime={onnxruntime.__version__}")
    refused = any(finding.severity is Severity.ERROR for finding in found)
    try:
        onnxruntime.InferenceSession(path)
    except Exception:
        return refused
    return not refused


@pytest.fixture
def folder(tmp_path):
    for name in ("model", "store"):
        (tmp_path / name).mkdir()
        (tmp_path / name / "w.bin").write_bytes(bytes(32))
    for name, target in {"near": "w.bin", "far": "../store/w.bin", "sub": "../store"}.items():
        (tmp_path / "model" / name).symlink_to(target)
    return tmp_path / "model"


@pytest.mark.parametrize(
    "entries",
    [
        *(f'"location": "{name}"' for name in ("near", "far", "sub/w.bin", "../store/w.bin")),
        *(f'{PLAIN}, "length": "{length}"' for length in ("0", "8", "16", "")),
        *(f'{PLAIN}, "{key}": "16"' for key in ("basepath", "checksum", "offset")),
    ],
)
def test_entries(folder, entries):
    assert agrees(write(folder / "m.onnx", entries))


def test_a_cache_of_links(folder):
    (folder / "w.bin").unlink()
    (folder / "w.bin").symlink_to("../store/w.bin")
    (folder / "m.onnx").symlink_to(write(folder.parent / "store/blob", PLAIN))
    assert agrees(folder / "m.onnx")
    assert findings(folder / "m.onnx") == []


def test_older_releases_follow_any_link(folder):
    [finding] = findings(write(folder / "m.onnx", '"location": "far"'), "onnxruntime=1.23")
    assert finding.severity is Severity.WARNING
