"""Record and Validate from the editor, with the real TVM."""

import json
from pathlib import Path

import pytest

from support.compilers import installed, needs
from support.editor import until

pytestmark = needs("tvm")

LIBRARY = """\
from tvm.script import tirx as T


def make(size):
    @T.prim_func(s_tir=True)
    def fill(A: T.Buffer((size,), "float32")):
        A[0] = T.float32(1)

    return fill
"""
HIDDEN = "import base64\nsize = int(base64.b64decode('OA=='))\n"


@pytest.fixture(autouse=True)
def _runner(server_environment, tmp_path):
    (tmp_path / "irlint.toml").write_text("")
    config = Path(server_environment["XDG_CONFIG_HOME"], "irlint/runners.toml")
    config.parent.mkdir(exist_ok=True)
    config.write_text(f"[local.toolchains]\ntvm = {json.dumps(str(installed('tvm')))}\n")
    yield
    config.unlink()


async def test_record_runs_the_tests_that_import_the_file(editor, tmp_path):
    (tmp_path / "library.py").write_text(LIBRARY)
    (tmp_path / "test_it.py").write_text(
        f"import library\n{HIDDEN}def test():\n    library.make(size)\n"
    )
    (tmp_path / "test_other.py").write_text("import tvm\nopen(__file__ + '.ran', 'w')\n")
    buffer = editor.open(tmp_path / "library.py")
    await buffer.click("Record")
    assert "Recorded 1 call" in editor.said[-1]
    assert await buffer.titles() == ["checked"]
    assert not (tmp_path / "test_other.py.ran").exists()
    await buffer.click("checked")
    assert "recorded from test_it.py::test" in editor.questions[0][0]


async def test_a_notebook_is_validated_with_the_verdict_in_its_cell(editor, tmp_path):
    faulty = LIBRARY.replace("A[0] = T.float32(1)", "A[0:4] = T.Broadcast(T.float32(1), size)")
    cells = editor.open_notebook(
        tmp_path / "n.ipynb", f"%pip list\n{HIDDEN}", faulty, "f = make(size)"
    )
    assert await cells[1].diagnostics() == []
    await cells[0].click("Validate")
    (found,) = await until(lambda: cells[1].shown)
    assert (found.code, "Broadcast" in cells[1].at(found.range)) == ("tvmscript/rejected", True)
    assert [each.name for each in tmp_path.iterdir()] == ["irlint.toml"]
