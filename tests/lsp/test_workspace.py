"""Files that are not open get their findings in the background."""

import psutil
import pytest
from lsprotocol import types

from support.editor import until
from support.kernels import THREADS_RULE
from support.samples import FACTORY, KERNEL, OLD_TILELANG, binary_model, record


@pytest.fixture(autouse=True)
def _settings(tmp_path):
    (tmp_path / "irlint.toml").write_text(OLD_TILELANG)


async def test_closed_files_of_each_kind_are_checked_and_followed(start, tmp_path):
    config = 'target = ["sm_80", "cv181x"]\ntoolchain = { tilelang = "0.1.10", tvm = "0.19" }\n'
    (tmp_path / "irlint.toml").write_text(config + 'exclude = ["vendored.py"]')
    (kernel := tmp_path / "k.py").write_text(KERNEL)
    (vendored := tmp_path / "vendored.py").write_text(KERNEL)
    (model := tmp_path / "m.onnx").write_bytes(binary_model())
    (database := tmp_path / "database_tuning_record.json").write_text(record() * 30)
    editor = await start(root=tmp_path)
    found = await until(lambda: editor.shown_for(kernel))
    assert (found[0].code, found[0].range.start.line) == (THREADS_RULE, 12)
    assert "node turn" in (await until(lambda: editor.shown_for(model)))[0].message
    (split,) = [each for each in editor.shown_for(database) if "Split" in each.message]
    assert "29 more" in split.message
    assert editor.shown_for(vendored) == []
    kernel.write_text(KERNEL.replace("96", "128"))
    model.unlink()
    await until(lambda: not editor.shown_for(kernel) and not editor.shown_for(model))
    assert editor.said == []


async def test_an_unsaved_caller_counts_and_a_closed_file_keeps_its_findings(start, tmp_path):
    (kernel := tmp_path / "k.py").write_text(FACTORY)
    (caller := tmp_path / "run.py").write_text("import k\nk.flip_rows(16, 128, 128)\n")
    editor = await start(root=tmp_path)
    buffer = editor.open(caller)
    buffer.replace("128)", "96)")
    await until(lambda: editor.shown_for(kernel))
    opened = editor.open(kernel)
    assert THREADS_RULE in await opened.rules()
    opened.close()
    await buffer.diagnostics()
    assert editor.shown_for(kernel)
    buffer.close()
    await until(lambda: not editor.shown_for(kernel) and not editor.shown_for(caller))


async def test_a_new_file_counts_and_the_setting_turns_it_all_off(start, tmp_path):
    editor = await start(root=tmp_path)
    await until(lambda: editor.checks)
    (kernel := tmp_path / "k.py").write_text(KERNEL)
    event = types.FileEvent(kernel.as_uri(), types.FileChangeType.Created)
    editor.workspace_did_change_watched_files(types.DidChangeWatchedFilesParams([event]))
    await until(lambda: editor.shown_for(kernel))
    editor.configure(checkWorkspace=False)
    await until(lambda: not editor.shown_for(kernel))


async def test_a_worker_that_dies_is_replaced_and_none_outlives_the_server(start, tmp_path):
    (kernel := tmp_path / "k.py").write_text(KERNEL)
    editor = await start(root=tmp_path)
    await until(lambda: editor.shown_for(kernel))
    server = psutil.Process(editor.pid)
    (first,) = server.children()
    first.kill()
    await until(lambda: not first.is_running())
    kernel.write_text(KERNEL.replace("96", "128"))
    await until(lambda: not editor.shown_for(kernel))
    (second,) = server.children()
    await editor.quit()
    await until(lambda: not second.is_running() or second.status() == psutil.STATUS_ZOMBIE)
