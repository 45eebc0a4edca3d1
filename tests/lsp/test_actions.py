"""Quick fixes, fix-all and suppression."""

import pytest
from lsprotocol import types

from support.editor import EVERYTHING
from support.kernels import THREADS_RULE
from support.samples import FACTORY, KERNEL, OLD_TILELANG, record

LOOP = "for i, j in T.Parallel(rows, cols):"
IGNORE = f"# irlint: ignore[{THREADS_RULE}]"


@pytest.fixture(autouse=True)
def _settings(tmp_path):
    (tmp_path / "irlint.toml").write_text(OLD_TILELANG.replace(" }", ', tvm = "0.19" }'))


async def test_a_fix_edits_the_place_where_the_value_was_written(editor, tmp_path):
    buffer = editor.open(tmp_path / "k.py", KERNEL)
    titles = [action.title for action in await buffer.actions(EVERYTHING) if "Use" in action.title]
    assert len(titles) == len(set(titles))
    await buffer.choose((await buffer.diagnostics())[0].range, "128 threads")
    assert buffer.text == KERNEL.replace("96", "128")
    assert await buffer.diagnostics() == []


async def test_a_fix_reaches_into_a_file_that_is_not_open(editor, tmp_path):
    (sizes := tmp_path / "sizes.py").write_text("THREADS = 96\n")
    text = "from sizes import THREADS\n" + KERNEL.replace("96", "THREADS")
    buffer = editor.open(tmp_path / "k.py", text)
    await buffer.choose(buffer.find(LOOP), "128 threads")
    assert editor.buffers[sizes.as_uri()].text == "THREADS = 128\n"
    assert await buffer.diagnostics() == []


async def test_a_fix_in_another_file_must_clear_the_finding_for_every_caller(editor, tmp_path):
    (tmp_path / "k.py").write_text(FACTORY)
    (tmp_path / "one.py").write_text("import k\nk.flip_rows(16, 128, 96)\n")
    buffer = editor.open(tmp_path / "k.py")
    titles = [action.title for action in await buffer.actions(buffer.find(LOOP))]
    assert any(title.startswith("Use 128 threads (in `one.py`)") for title in titles)
    editor.open(tmp_path / "two.py", "import k\nk.flip_rows(16, 128, 160)\n")
    assert not [each for each in await buffer.actions(buffer.find(LOOP)) if "(in " in each.title]


async def test_actions_are_for_the_cursors_line(editor, tmp_path):
    buffer = editor.open(tmp_path / "k.py", KERNEL)
    line_start = types.Position(buffer.find(LOOP).start.line, 0)
    assert await buffer.actions(types.Range(line_start, line_start))
    assert not await buffer.actions(buffer.find("import tilelang"))
    assert not await buffer.actions(buffer.find(LOOP), only=["refactor"])


async def test_fix_all_is_worked_out_when_it_is_chosen(editor, tmp_path):
    buffer = editor.open(tmp_path / "database_tuning_record.json", record() * 3)
    (action,) = await buffer.actions(EVERYTHING, only=["source.fixAll"])
    assert (action.kind, action.edit) == ("source.fixAll.irlint", None)
    editor.apply((await editor.code_action_resolve_async(action)).edit)
    assert buffer.text == record((1, 0)) * 3
    assert not [d for d in await buffer.diagnostics() if "Split" in d.message]


async def test_an_editor_with_no_capabilities_gets_plain_edits(start, tmp_path):
    editor = await start(types.ClientCapabilities())
    buffer = editor.open(tmp_path / "database_tuning_record.json", record())
    (action,) = await buffer.actions(EVERYTHING, only=["source.fixAll.irlint"])
    assert list(action.edit.changes) == [buffer.uri]
    editor.apply(action.edit)
    assert buffer.text == record((1, 0))
    assert "```" not in await buffer.hover("Split")


@pytest.mark.parametrize(
    ("before", "after"),
    [
        (LOOP, f"{LOOP}  {IGNORE}"),
        (f"{LOOP}  # noqa", f"{LOOP}  # noqa  {IGNORE}"),
        (f"{LOOP}  # irlint: ignore[ttnn]", f"{LOOP}  # irlint: ignore[ttnn, {THREADS_RULE}]"),
        (f"{LOOP[:-1]} \\\n:", f"{IGNORE}\n            {LOOP[:-1]} \\\n:"),
    ],
)
async def test_a_finding_can_be_ignored_on_its_line(editor, tmp_path, before, after):
    buffer = editor.open(tmp_path / "k.py", KERNEL.replace(LOOP, before, 1))
    found = await buffer.diagnostics()
    await buffer.choose(found[0].range, f"Ignore {THREADS_RULE} on this line")
    assert buffer.text == KERNEL.replace(LOOP, after, 1)
    assert len(await buffer.diagnostics()) == len(found) - 1


async def test_json_is_offered_no_comment(editor, tmp_path):
    buffer = editor.open(tmp_path / "database_tuning_record.json", record())
    titles = [action.title for action in await buffer.actions(EVERYTHING)]
    assert titles
    assert not [title for title in titles if "Ignore" in title]
