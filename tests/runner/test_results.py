"""How a toolchain's failure is worded, placed and joined with a rule's prediction."""

import pytest

from irlint.output import FORMATS
from irlint.runner.agent.messages import Outcome
from irlint.runner.key_line import MAX_LENGTH, key_line
from irlint.runner.rules import SUMMARIES
from irlint_checks.catalog import rule_names

HEADER = '<ir_version: 8, opset_import: ["": 17]>\n'
MIXED = HEADER + "m (float[2] x, int64[2] n) => (float[2] y) {\n  r = Relu(x)\n  y = Add(r, n)\n}\n"
FRAMES = "".join(
    f"  {n}: tvm::tl::Pass{n}::Visit(tvm::Stmt const&)\n        at /a/b/c.cc:{n}\n"
    for n in range(60)
)


@pytest.mark.parametrize(
    ("outcome", "line"),
    [
        (
            Outcome(
                error="TVMError",
                text=f'Traceback (most recent call last):\n{FRAMES}  File "/a/b/c.cc", line 9\n'
                "InternalError: Check failed: (ok) is false: the tile does not fit the block",
            ),
            "the tile does not fit the block",
        ),
        (
            Outcome(
                error="RuntimeError",
                text="TT_FATAL @ /a/b/op.cpp:12: a == b\ninfo:\nWidths differ\nbacktrace:\n --- x",
            ),
            "Widths differ",
        ),
        (
            Outcome(error="RuntimeError", text='nvcc said\n/a/b/k.cu(3): error: no "half3" here'),
            'no "half3" here',
        ),
        (Outcome(error="KeyError", text="'block'"), "KeyError: 'block'"),
        (Outcome(error="AssertionError"), "AssertionError"),
        (
            Outcome(
                signal="SIGABRT", log=f"x: /a/b/c.cpp:3: f(): Assertion `n > 1' failed.\n{FRAMES}"
            ),
            "Assertion `n > 1' failed",
        ),
        (Outcome(log=f"\x1b[31mgave up\x1b[0m\n{FRAMES}"), "gave up"),
    ],
)
def test_key_line(outcome, line):
    assert key_line(outcome) == line


def test_key_line_is_short():
    assert len(key_line(Outcome(error="ValueError", text="very " * 20000))) == MAX_LENGTH


def test_no_rule_has_the_name_of_a_result():
    assert not {name.partition("/")[2] for name in rule_names()} & set(SUMMARIES)


def test_predicted_failure_is_shown_once_as_confirmed(irlint, tmp_path):
    (tmp_path / "m.onnxtxt").write_text(MIXED)
    [predicted] = irlint("check", "m.onnxtxt", "--output-format=json").json
    [finding] = irlint("validate", "m.onnxtxt", "--output-format=json").json
    assert (finding["rule"], finding["line"]) == (predicted["rule"], 4)
    assert " (confirmed by onnxruntime 1." in finding["message"]
    assert "bound to different types" in finding["related"][-1]["message"]


def test_silencing_the_rule_does_not_silence_the_toolchain(irlint, tmp_path):
    (tmp_path / "m.onnxtxt").write_text(MIXED + "# irlint: file-ignore\n")
    run = irlint("validate", "m.onnxtxt", "--output-format=json")
    [finding] = run.json
    assert (run.status, finding["rule"], finding["line"]) == (1, "onnxruntime/rejected", 4)
    assert (finding["node"], finding["node_path"]) == (None, "graph.node[1]")
    assert "irlint_node" not in finding["message"] and finding["message"].endswith("on `local`)")


@pytest.mark.parametrize("output_format", [name for name in FORMATS if name != "json"])
def test_every_format(irlint, tmp_path, output_format):
    (tmp_path / "m.onnxtxt").write_text(MIXED + "# irlint: file-ignore\n")
    run = irlint("validate", "m.onnxtxt", f"--output-format={output_format}")
    assert run.status == 1 and "onnxruntime/rejected" in run.out


@pytest.mark.parametrize(
    ("path", "message"),
    [
        ("notes.py", "it is no script, model or database"),
        (".", "there was nothing to validate"),
        ("absent.py", "No such file"),
    ],
)
def test_nothing_validated_is_no_pass(irlint, tmp_path, path, message):
    (tmp_path / "notes.py").write_text("print('hello')\n")
    run = irlint("validate", path)
    assert run.status == 2 and message in run.err


def test_the_condition_of_a_failed_check_is_kept():
    where = "/onnxruntime_src/core/norm.h:25 Norm<T>::Norm(const Info&) [with T = float]"
    outcome = Outcome(error="Fail", text=f"{where} info.Get(&size).IsOK() was false. No size")
    assert key_line(outcome) == "info.Get(&size).IsOK() was false. No size"
