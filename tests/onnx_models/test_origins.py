"""The line of Python behind a node, and what fixes do with it."""

import json

import onnx
import pytest

CODE = """import torch

class Net(torch.nn.Module):
    def forward(self, t):
        return t.cos()
"""
FLAGS = ("--isolated", "--toolchain", "tpu-mlir=1.30.2", "--target", "cv181x")
KEY = "pkg.torch.onnx.stack_trace"


def frame(path, line=5, code="return t.cos()"):
    return f'File "{path}", line {line}, in forward\n    {code}\n'


def write_model(folder, trace, op="Cos", opset=17):
    text = f'<ir_version: 9, opset_import: ["" : {opset}]> n (float[1,8] x) => (float[1,8] y)'
    model = onnx.parser.parse_model(f"{text} {{ [step] y = {op}(x) }}")
    model.graph.node[0].metadata_props.add(key=KEY, value=trace)
    onnx.save(model, folder / "net.onnx")


@pytest.fixture
def project(tmp_path):
    (tmp_path / "pyproject.toml").touch()
    (tmp_path / "src").mkdir()
    (tmp_path / "src/net.py").write_text(CODE)
    return tmp_path


def origins(irlint):
    (finding,) = json.loads(irlint("check", "net.onnx", *FLAGS, "--output-format", "json").out)
    return [(each["file"], each["line"]) for each in finding["related"]]


@pytest.mark.parametrize(
    "trace",
    [
        frame("/elsewhere/checkout/src/net.py"),
        frame("C:\\work\\src\\net.py"),
        frame("/a/src/net.py", line=2),
        frame("/a/src/net.py", 1, "import torch") + "  " + frame("/a/src/net.py"),
        frame("/a/src/net.py") + "  " + frame("/env/site-packages/src/net.py", 1, "import torch"),
    ],
    ids=["another checkout", "windows", "moved", "innermost", "not a library's"],
)
def test_the_users_innermost_line_is_found(irlint, project, trace):
    write_model(project, trace)
    assert origins(irlint) == [("src/net.py", 5)]


def test_a_trace_leads_nowhere_outside_the_project(irlint, project, tmp_path_factory):
    outside = tmp_path_factory.mktemp("outside") / "other.py"
    outside.write_text(CODE)
    (project / "link.py").symlink_to(outside)
    (project / "notes.txt").write_text(CODE)
    paths = (outside, f"../{outside.parent.name}/other.py", "link.py", "notes.txt", "a\0/b.py")
    write_model(project, "".join(map(frame, paths)) + frame("src/net.py", code="t.sin()"))
    assert origins(irlint) == []


def test_annotations_and_the_terminal_show_it(irlint, project):
    write_model(project, frame("/a/src/net.py"))

    def shown(kind):
        return irlint("check", "net.onnx", *FLAGS, "--output-format", kind).out

    assert "file=src/net.py,line=5" in shown("github")
    assert json.loads(shown("gitlab"))[0]["location"]["path"] == "src/net.py"
    assert "(from src/net.py:5:9)" in shown("concise")
    assert "return t.cos()" in shown("full")


def test_a_fix_shows_its_nodes_and_keeps_their_origin(irlint, project):
    write_model(project, trace := frame("/a/src/net.py"), "Mish", 18)
    changes = irlint("check", "net.onnx", *FLAGS, "--diff").out.splitlines()
    assert any(line.startswith("  - ") and "Mish" in line for line in changes)
    assert any(line.startswith("  + ") and "Softplus" in line for line in changes)
    irlint("check", "net.onnx", *FLAGS, "--fix")
    nodes = onnx.load(project / "net.onnx").graph.node
    assert [[each.value for each in node.metadata_props] for node in nodes] == [[trace]] * 3
