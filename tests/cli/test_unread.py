"""What irlint could not read does not pass."""

import json

import pytest

from irlint.engine import Engine
from irlint.output import FORMATS
from irlint.project.files import file_source
from irlint.project.settings import Overrides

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
