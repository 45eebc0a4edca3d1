"""Migrate, offered from a finding."""

import shutil

import pytest

from support.editor import EVERYTHING
from support.paths import EXAMPLES

SCRIPT = """\
from tvm.script import tir as T


@T.prim_func
def double(A: T.Buffer((8,), "float32")):
    for i in range(8):
        with T.block("double"):  # kept
            vi = T.axis.spatial(8, i)
            A[vi] = A[vi] * T.float32(2)
"""


@pytest.fixture
def records(editor, tmp_path):
    editor.configure(toolchain="tvm=0.27")
    shutil.copytree(EXAMPLES / "tuning_split", tmp_path, dirs_exist_ok=True)
    return tmp_path / "database_tuning_record.json"


async def test_a_database_is_migrated_on_disk_with_backups(editor, records):
    buffer = editor.open(records)
    await buffer.choose(EVERYTHING, "Migrate to TVM 0.27")
    assert editor.said[-1].startswith("irlint: migrated database_")
    assert records.with_suffix(".json.bak").read_text() == buffer.text
    buffer.replace(buffer.text, records.read_text())
    assert not [d.message for d in await buffer.diagnostics() if d.severity == 1]


async def test_unsaved_changes_to_a_database_are_not_lost(editor, records):
    original = records.read_text()
    buffer = editor.open(records)
    buffer.replace("[0,", "[ 0,")
    await buffer.choose(EVERYTHING, "Migrate")
    assert editor.said == [f"irlint: nothing was migrated: save {records.name} first"]
    assert records.read_text() == original


async def test_a_script_is_migrated_in_the_editor(editor, tmp_path):
    editor.configure(toolchain="tvm=0.27")
    buffer = editor.open(tmp_path / "double.py", SCRIPT)
    await buffer.choose(EVERYTHING, "Migrate to TVM 0.27")
    assert 'sblock("double"):  # kept' in buffer.text
    assert await buffer.diagnostics() == []
    assert list(tmp_path.iterdir()) == []
