"""What irlint could not read does not pass."""

import json

import pytest

from irlint.engine import Engine
from irlint.output import FORMATS
from irlint.project.files import file_source
from irlint.project.settings import Overrides
from support.kernels import FACTORY

CODE = "import ttnn\nname = 'größe'\n"
NOTEBOOK = json.dumps({"cells": [{"cell_type": "code", "source": CODE}]}, ensure_ascii=False)


@pytest.mark.parametrize(("name", "text"), [("k.py", CODE), ("k.ipynb", NOTEBOOK)])
@pytest.mark.parametrize(
    ("encoding", "cause"),
    [
        ("utf-16", "in UTF-16"),
        ("utf-16-be", "in UTF-16-BE"),
        ("utf-32", "in UTF-32"),
        ("cp1252", "byte 0xf6 is not valid UTF-8"),
    ],
)
def test_another_encoding(tmp_path, name, text, encoding, cause):
    (tmp_path / name).write_bytes(text.encode(encoding))
    (tmp_path / f"other-{name}").write_bytes(text.replace("ttnn", "math").encode(encoding))
    [finding] = findings(tmp_path / name)
    assert finding.rule == "irlint/unreadable-file"
    assert cause in finding.message
    assert findings(tmp_path / f"other-{name}") == []


def findings(path):
    return Engine(Overrides(isolated=True)).check(file_source(path)).findings


@pytest.mark.parametrize("output_format", FORMATS)
def test_every_format_names_the_cause(irlint, tmp_path, output_format):
    (tmp_path / "k.py").write_text(f"{CODE}x = (\n")
    result = irlint("check", "--output-format", output_format)
    assert result.status == 1
    assert "was never closed" in result.out


def test_only_ignore_switches_it_off(irlint, tmp_path):
    (tmp_path / "k.py").write_text(f"{CODE}x = (\n")
    assert irlint("check", "--select", "ttnn").status == 1
    assert irlint("check", "--ignore", "irlint/syntax-error").status == 0


def test_a_conflict_in_an_imported_module_is_named_and_gives_no_values(irlint, tmp_path):
    (tmp_path / "k.py").write_text(f"from sizes import N\n{FACTORY}stage(N)\n")
    flags = "--toolchain=tilelang=0.1.10", "--output-format=json"
    (tmp_path / "sizes.py").write_text("N = 96\n")
    assert len(irlint("check", *flags).json) == 1
    (tmp_path / "sizes.py").write_text("<<<<<<< a\nN = 128\n=======\nN = 96\n>>>>>>> b\n")
    run = irlint("check", *flags)
    assert run.json == []
    assert "sizes.py:1:1: this marks a merge conflict" in run.err


def test_a_baseline_keeps_what_an_unparsed_part_hides(irlint, tmp_path):
    update = "check", "--toolchain=tilelang=0.1.10", "--baseline=b.json", "--update-baseline"
    (tmp_path / "k.py").write_text(f"{FACTORY}stage(96)\n")
    assert "1 added, 0 dropped" in irlint(*update).err
    (tmp_path / "k.py").write_text(f"{FACTORY}stage(96\n")
    assert "1 added, 0 dropped" in irlint(*update).err
    (tmp_path / "k.py").write_text(f"{FACTORY}stage(128)\n")
    assert "0 added, 2 dropped" in irlint(*update).err
