"""Models of `relax.frontend.nn` whose values come from elsewhere."""

import json

import pytest

MODEL = """\
from tvm.relax.frontend import nn

# STATED
class Net(nn.Module):
    def __init__(self, width):
        self.up = nn.Linear(width, 2 * width)
        self.down = nn.Linear(INNER, width)
        self.width = width

    def forward(self, x):
        return self.down(self.up(x))

    def get_default_spec(self):
        spec = {"forward": {"x": nn.spec.Tensor(["n", self.width], "float32")}}
        return nn.spec.ModuleSpec.from_raw(spec, self)
"""
DRIVER = "from model import Net\n\nnet = Net(8)\nnet.export_tvm(net.get_default_spec())\n"


def test_a_driver_gives_the_model_its_sizes(irlint, tmp_path):
    (tmp_path / "model.py").write_text(MODEL.replace("INNER", "2 * width"))
    units = json.loads(irlint("coverage", "--output-format", "json").out)
    assert [unit["status"] for unit in units] == ["partial"]
    (tmp_path / "run.py").write_text(DRIVER)
    units = json.loads(irlint("coverage", "--output-format", "json").out)
    assert [(unit["name"], unit["status"]) for unit in units] == [("forward", "checked")]


def test_the_default_spec_is_an_entry(irlint, tmp_path):
    text = MODEL.replace("INNER", "width").replace("STATED", "irlint: values width=8")
    (tmp_path / "model.py").write_text(text)
    said = irlint("check", "--output-format", "concise").out
    assert "model.py:11:16: error[tvmscript/tensor-shape] cannot multiply (n, 16) by (8, 8)" in said


def test_stated_values_count_beside_a_caller_that_has_none(irlint, tmp_path):
    text = MODEL.replace("INNER", "width").replace("STATED", "irlint: values width=8")
    (tmp_path / "model.py").write_text(text)
    (tmp_path / "loader.py").write_text(
        "from model import Net\n\ndef load(width):\n    net = Net(width)\n"
        "    return net.export_tvm(net.get_default_spec())\n"
    )
    assert "cannot multiply (n, 16) by (8, 8)" in irlint("check").out


def test_a_layer_of_unknown_width_is_not_checked(irlint, tmp_path):
    (tmp_path / "model.py").write_text(MODEL.replace("INNER", "elsewhere()"))
    (tmp_path / "run.py").write_text(DRIVER)
    units = json.loads(irlint("coverage", "--output-format", "json").out)
    assert [unit["status"] for unit in units] == ["partial"]


@pytest.mark.parametrize(
    ("value", "words"),
    [("Sizes(widht=8)", "did you mean `width`?"), ("Siezs(width=8)", "cannot be worked out")],
)
def test_a_slip_in_stated_values_gets_a_notice(irlint, tmp_path, value, words):
    sizes = "from dataclasses import dataclass\n@dataclass\nclass Sizes:\n    width: int\n"
    text = MODEL.replace("INNER", "width").replace("STATED", f"irlint: values width={value}")
    (tmp_path / "model.py").write_text(sizes + text)
    assert words in irlint("check").err


def test_a_fault_that_owes_nothing_to_its_callers_is_listed_once(irlint, tmp_path):
    (tmp_path / "kernels.py").write_text(
        "from tvm.script import tirx as T\n\ndef make():\n    @T.prim_func\n"
        "    def clear(y: T.Buffer((8,), 'float32')):\n        y[0, 0] = 0.0\n    return clear\n"
    )
    for name in ("one.py", "two.py"):
        (tmp_path / name).write_text("from kernels import make\n\nmake()\n")

    def files(*paths):
        found = json.loads(irlint("check", "--output-format", "json", *paths).out)
        return [each["file"] for each in found]

    assert files() == ["kernels.py"]
    assert files("one.py") == ["one.py"]
