"""A notebook's cells get all that a file gets."""

import pytest
from lsprotocol import types

from support.editor import EVERYTHING, until
from support.kernels import THREADS_RULE
from support.samples import FACTORY, GEMM, OLD_TILELANG

CALL = '%time print("é😋\\t", tilelang.compile(flip_rows(16, 128, threads=96)))'


@pytest.fixture(autouse=True)
def _settings(tmp_path):
    (tmp_path / "irlint.toml").write_text(OLD_TILELANG)


async def test_findings_notes_and_fixes_stand_in_their_cells(editor, tmp_path):
    _, factory, call = editor.open_notebook(tmp_path / "n.ipynb", "%pip install x", FACTORY, CALL)
    found = (await factory.diagnostics())[0]
    assert (found.code, factory.at(found.range)) == (THREADS_RULE, "T.Parallel(rows, cols)")
    causes = [each.location for each in found.related_information]
    assert types.Location(call.uri, call.find("96")) in causes
    assert await call.diagnostics() == await call.titles() == []
    assert "96 threads" in (await factory.titles())[0]
    assert any("4 KiB" in label for _, label in await factory.hints())
    assert "4 KiB" in await factory.hover("tile =")
    assert "In TileLang" in await factory.hover("alloc_shared")
    assert "copy" in [each.label for each in await factory.completions("with T.")]
    await factory.choose(found.range, "128 threads")
    assert call.text == CALL.replace("96", "128")
    assert await factory.diagnostics() == []


async def test_comments_can_be_written_into_a_cell(editor, tmp_path):
    factory, _ = editor.open_notebook(tmp_path / "n.ipynb", FACTORY, CALL)
    before = await factory.diagnostics()
    await factory.choose(before[0].range, "Ignore")
    assert len(await factory.diagnostics()) == len(before) - 1
    (library,) = editor.open_notebook(tmp_path / "m.ipynb", GEMM.partition("kernel =")[0])
    await library.click("State values")
    assert (await library.titles())[0].startswith("checked")


async def test_fix_all_edits_each_cell(editor, tmp_path):
    library, _, call = GEMM.replace("1024, 32", "1024, 64, stages=6").partition("kernel = ")
    library, call = editor.open_notebook(tmp_path / "n.ipynb", library, call)
    (action,) = await library.actions(EVERYTHING, only=["source.fixAll"])
    editor.apply((await editor.code_action_resolve_async(action)).edit)
    assert "stages=5" in call.text
    await until(lambda: library.shown == [])


async def test_a_cell_that_is_removed_takes_its_values_along(editor, tmp_path):
    factory, call = editor.open_notebook(tmp_path / "n.ipynb", FACTORY, CALL)
    assert await factory.diagnostics()
    removal = types.NotebookCellArrayChange(1, 1)
    structure = types.NotebookDocumentCellChangeStructure(removal, did_close=[call.id])
    call.announce(types.NotebookDocumentCellChanges(structure))
    assert await factory.diagnostics() == []


async def test_a_notebook_that_is_shown_as_a_script_is_checked_as_one(editor, tmp_path):
    text = f"# %%\n{FACTORY}\nflip_rows(16, 128, 96)\n"
    assert THREADS_RULE in await editor.open(tmp_path / "n.ipynb", text, "python").rules()
