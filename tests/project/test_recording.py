"""What a check makes of a recording. It needs no toolchain."""

import pytest

from support.library import FILES, PARTITION, edit, write
from support.paths import RECORDED

FILE = "irlint-values.jsonl"
QUIET = "--ignore=tilelang/idle-threads"
SETUP = ("--toolchain=tilelang=0.1.16", "--target=sm_80", "--output-format=json")
LINES = (RECORDED / "format_1.jsonl").read_text().splitlines(keepends=True)


@pytest.fixture
def kernels(tmp_path):
    write(tmp_path, FILES | {FILE: "".join(LINES)})
    return tmp_path / "kernels.py"


def found(run):
    return [(each["file"], each["rule"], each["severity"]) for each in run.json]


def test_format_1_gives_the_kernel_its_values(irlint, tmp_path, kernels):
    assert [unit["status"] for unit in irlint("coverage", "--isolated", *SETUP).json] == ["checked"]
    (tmp_path / FILE).unlink()
    assert [unit["status"] for unit in irlint("coverage", *SETUP).json] == ["partial"]


def test_an_edit_to_the_default_configuration_is_seen_and_so_is_its_undoing(irlint, kernels):
    edit(kernels, '"threads": 128', '"threads": 96')
    [finding] = irlint("check", QUIET, *SETUP).json
    assert (finding["rule"], finding["severity"], finding["line"]) == (PARTITION, "error", 17)
    edit(kernels, '"threads": 96', '"threads": 128')
    assert irlint("check", QUIET, *SETUP).json == []


def test_a_value_from_code_that_has_changed_is_a_guess(irlint, tmp_path, kernels):
    edit(kernels, '"threads": 128', '"threads": 96')
    edit(
        tmp_path / "tests/test_square.py", "SIZE = ", "# A comment.\ndef test_new(): pass\nSIZE = "
    )
    assert found(irlint("check", QUIET, *SETUP)) == [("kernels.py", PARTITION, "error")]
    edit(tmp_path / "tests/test_square.py", "MTI4", "MjU2")
    assert found(irlint("check", QUIET, *SETUP)) == [("kernels.py", PARTITION, "warning")]
    assert [unit["status"] for unit in irlint("coverage", *SETUP).json] == ["partial"]


def test_on_another_target_it_is_a_guess(irlint, kernels):
    edit(kernels, '"threads": 128', '"threads": 96')
    run = irlint("check", SETUP[0], "--target=sm_90", SETUP[2])
    assert found(run) == [("kernels.py", PARTITION, "warning")]


@pytest.mark.parametrize(
    ("text", "notice"),
    [
        ("<<<<<<< HEAD\n{0}=======\n{0}>>>>>>> other\n", "3 lines cannot be read"),
        ('{0}{{"file":"gone.py","for":["gone.py","f"],"from":"","after":""}}', "`gone.py` is gone"),
        ('{0}{{"file":"../x.py","for":["../x.py","f"],"from":"","after":""}}', "cannot be read"),
        ('{0}{{"file":"kernels.py","for":["kernels.py","f"],"from":"","after":""}}', "not a call"),
        ("{0}[1, 2]\n{{", "2 lines cannot be read"),
        ('{0}{{"format": Infinity}}', "1 line cannot be read"),
        ("\ufeff{0}", ""),
    ],
)
def test_the_rest_of_a_damaged_file_counts(irlint, tmp_path, kernels, text, notice):
    (tmp_path / FILE).write_text(text.format("".join(LINES)), newline="\r\n")
    edit(kernels, '"threads": 128', '"threads": 96')
    run = irlint("check", QUIET, *SETUP)
    assert found(run) == [("kernels.py", PARTITION, "error")]
    assert notice in run.err if notice else run.err == ""


def test_a_function_that_is_gone_is_named(irlint, kernels):
    edit(kernels, "class Square", "class Product")
    assert "`Square.forward` is gone from kernels.py; run `irlint record`" in irlint("check").err


def test_a_newer_format_is_not_used(irlint, tmp_path, kernels):
    edit(tmp_path / FILE, '{"format":1}', '{"format":2}')
    run = irlint("coverage", *SETUP)
    assert "format 2 needs a newer irlint" in run.err
    assert [unit["status"] for unit in run.json] == ["partial"]
