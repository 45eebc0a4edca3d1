"""`irlint check`, `irlint rule` and the API, as a user meets them."""

import dataclasses
import json

import pytest

import irlint as api
from support.kernels import FACTORY, LOOP, OLD, THREADS_RULE
from support.paths import EXAMPLES

LOOP_LINE = "T.Parallel(16, 128):"
SELECT = ("--select", THREADS_RULE)


@pytest.fixture
def kernel(tmp_path):
    (tmp_path / "k.py").write_text(LOOP)
    return tmp_path / "k.py"


def test_the_examples_show_the_five_founding_faults(irlint):
    result = irlint("check", EXAMPLES, "--output-format=json")
    found = {f["rule"].partition("/")[0] for f in result.json if f["severity"] != "info"}
    assert (result.status, found) == (1, {"tilelang", "tuning", "ttnn", "migraphx", "tpu-mlir"})


def test_full_output(irlint, kernel, monkeypatch):
    result = irlint("check", OLD, *SELECT)
    assert result.status == 1
    assert f"error[{THREADS_RULE}]: 16 x 128 elements do not divide among 96 threads" in result.out
    assert (
        "  --> k.py:9:25\n"
        " 9 |             for i, j in T.Parallel(16, 128):\n"
        "   |                         ^^^^^^^^^^^^^^^^^^^\n"
        "15 | program = stage(96)\n"
        "   |                 -- `threads` is 96 here\n"
    ) in result.out
    assert "\x1b" not in result.out
    monkeypatch.setenv("FORCE_COLOR", "1")
    assert "\x1b[1;31merror" in irlint("check", OLD).out


def test_json_and_the_api_agree(irlint, kernel):
    [entry] = irlint("check", OLD, *SELECT, "--output-format=json").json
    assert [entry[key] for key in ("file", "line", "column", "end_column")] == ["k.py", 9, 25, 44]
    options = {"toolchains": {"tilelang": "0.1.10"}, "select": [THREADS_RULE]}
    [finding] = api.check_path(kernel, **options)
    assert api.check_text(LOOP, kernel, **options) == [finding]
    text = json.dumps(dataclasses.asdict(finding)).replace(json.dumps(str(kernel)), '"k.py"')
    assert json.loads(text) == entry
    with pytest.raises(api.IrlintError, match="did you mean `sm_80`"):
        api.check_text(LOOP, kernel, targets=["sm80"])


@pytest.mark.parametrize(
    ("flags", "status"),
    [
        ([OLD], 1),
        ([], 0),
        (["--fail-on", "warning"], 1),
        ([OLD, "--ignore", "tilelang"], 0),
        ([OLD, "--select", "ttnn,onnx"], 0),
    ],
)
def test_exit_status(irlint, kernel, flags, status):
    assert irlint("check", *flags, "k.py").status == status


@pytest.mark.parametrize(
    ("arguments", "settings", "message"),
    [
        (["chek"], "", "did you mean `check`?"),
        (["check", "--toolchain=tilelag=1"], "", "did you mean `tilelang`?"),
        (["check", "--toolchain=tvm"], "", "names no version"),
        (["check", "--toolchain=tvm=new"], "", "`new` is not a version"),
        (["check", "--target=cv181"], "", "did you mean `cv181x`?"),
        (["check", "--select=tilelang/threads-divisibility"], "", f"`{THREADS_RULE}`?"),
        (["check", "--input-shape=x"], "", "not an input shape"),
        (["rule", "tilelang/nothing"], "", "unknown rule"),
        (
            ["check"],
            "targets = []",
            "irlint.toml: unknown setting `targets`; did you mean `target`",
        ),
        (["check"], "toolchain = { tvm = 0.20 }", "`tvm` must be a quoted string"),
        (["check"], "target = [", "cannot read it as TOML"),
        (["check"], "python = 'gone'", "does not exist"),
    ],
)
def test_bad_usage_names_its_cause(irlint, kernel, arguments, settings, message):
    kernel.with_name("irlint.toml").write_text(settings)
    result = irlint(*arguments)
    assert result.status == 2
    assert message in result.err


def test_a_missing_path_does_not_stop_the_others(irlint, kernel):
    result = irlint("check", OLD, "gone.py", "k.py")
    assert (result.status, result.err) == (2, "irlint: gone.py: No such file or directory\n")
    assert THREADS_RULE in result.out


def test_a_crash_in_one_rule_costs_that_rule_alone(kernel, monkeypatch, capsys):
    from irlint.cli.main import main
    from irlint_checks import report

    def load_rule(name, real=report.load_rule):
        broken = dataclasses.replace(real(name), check=lambda fact, setup: 1 / 0)
        return real(name) if name == THREADS_RULE else broken

    monkeypatch.setattr(report, "load_rule", load_rule)
    assert main(["check", OLD, str(kernel)]) == 2
    out, err = capsys.readouterr()
    assert f"error[{THREADS_RULE}]" in out
    assert "internal error in rule `tilelang/" in err


@pytest.mark.parametrize(
    ("old", "new", "rules"),
    [
        (LOOP_LINE, f"{LOOP_LINE}  # irlint: ignore[{THREADS_RULE}] known", []),
        (LOOP_LINE, f"{LOOP_LINE}  # noqa  # irlint: ignore", []),
        ("            for", "            # irlint: ignore[tilelang]\n            for", []),
        ("program", f"# irlint: file-ignore[{THREADS_RULE}]\nprogram", []),
        ("program", "'# irlint: file-ignore'\nprogram", [THREADS_RULE]),
        (
            "(96)",
            f"(96)  # irlint: ignore[{THREADS_RULE}]",
            [THREADS_RULE, "irlint/unused-suppression"],
        ),
    ],
)
def test_suppressions(irlint, kernel, old, new, rules):
    kernel.write_text(LOOP.replace(old, new))
    result = irlint("check", OLD, *SELECT, "--select=irlint", "--output-format=json")
    assert [finding["rule"] for finding in result.json] == rules


def test_a_misspelt_comment_is_reported_on_its_line(irlint, kernel):
    kernel.write_text(LOOP + "# irlint: toolchain tilelang=0.1.10 target=sm80\n")
    result = irlint("check")
    assert result.status == 2
    assert "k.py:16:1: unknown target `sm80`" in result.err


def test_which_files_are_found(irlint, tmp_path):
    names = "a.py sub/b.py sub/keep.py out/c.py vendor/d.py old/e.py .hidden/f.py env/g.py a.txt"
    for name in names.split():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(LOOP)
    (tmp_path / "env/pyvenv.cfg").touch()
    (tmp_path / ".gitignore").write_text("/out/\nsub/*\n!keep.py\n")
    (tmp_path / "irlint.toml").write_text(
        'exclude = ["vendor"]\nper-file-ignores = { "old/**" = ["tilelang"] }'
    )

    def files(*arguments):
        return [
            f["file"] for f in irlint("check", *SELECT, "--output-format=json", *arguments).json
        ]

    assert files() == ["a.py", "sub/keep.py"]
    assert files("vendor/d.py", "out", "./vendor/d.py") == ["vendor/d.py", "out/c.py"]
    assert files("vendor/d.py", "--force-exclude") == []


def test_standard_input_is_recognised_by_content(irlint):
    result = irlint("check", OLD, "--output-format=concise", "-", stdin=LOOP)
    assert f"<stdin>:9:25: error[{THREADS_RULE}]" in result.out


def test_a_fault_in_an_imported_kernel_shows_at_both_ends(irlint, tmp_path):
    (tmp_path / "kernels.py").write_text(FACTORY)
    (tmp_path / "run.py").write_text("from kernels import stage\n\nstage(threads=96)\n")
    findings = irlint("check", OLD, *SELECT, "--output-format=json").json
    assert [(f["file"], f["line"], f["related"][0]["file"]) for f in findings] == [
        ("kernels.py", 9, "run.py"),
        ("run.py", 3, "kernels.py"),
    ]


def test_many_files_come_out_in_order(irlint, tmp_path):
    names = [f"k{number:03}.py" for number in range(80)]
    for name in names:
        (tmp_path / name).write_text(LOOP)
    assert [f["file"] for f in irlint("check", *SELECT, "--output-format=json").json] == names


def test_rule_lists_and_explains(irlint):
    assert THREADS_RULE in irlint("rule").out
    assert "no available layout found" in irlint("rule", THREADS_RULE).out
