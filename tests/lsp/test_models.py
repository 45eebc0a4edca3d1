"""A binary model is shown as text, with its findings on the right nodes."""

import onnx
import pytest
from lsprotocol import types

from support.editor import EVERYTHING, until
from support.samples import MODEL, UNSORTED, binary_model


async def text_of(editor, uri):
    params = types.TextDocumentContentParams(uri)
    method = types.WORKSPACE_TEXT_DOCUMENT_CONTENT
    return (await editor.protocol.send_request_async(method, params)).text


async def opened(editor, path):
    editor.configure(target="cv181x")
    uri = path.as_uri().replace("file:", "irlint-model:")
    return editor.open(uri, await text_of(editor, uri))


async def test_findings_and_hover_stand_on_their_nodes(editor, tmp_path):
    (path := tmp_path / "my model.onnx").write_bytes(binary_model())
    view = await opened(editor, path)
    assert "weights" in view.text
    assert "0.4375" not in view.text
    (found,) = [d for d in await view.diagnostics() if d.severity == 1]
    assert found.range.start.line == view.find("Cos").start.line
    assert "float[2,64]" in (await view.hover("turned")).replace(" ", "")
    assert not [action for action in await view.actions(EVERYTHING) if action.edit]


async def test_findings_wait_for_the_text_of_a_changed_model(editor, tmp_path):
    (path := tmp_path / "m.onnx").write_bytes(binary_model())
    view = await opened(editor, path)
    assert await view.diagnostics()
    path.write_bytes(binary_model(MODEL.replace("Cos", "Exp").replace("Relu", "Sin")))
    await until(lambda: editor.stale_models == [view.uri])
    assert view.shown == []
    view.replace(view.text, await text_of(editor, view.uri))
    (found,) = [d for d in await view.diagnostics() if d.severity == 1]
    assert found.range.start.line == view.find("Sin").start.line


async def test_a_file_that_holds_no_model_says_why(editor, tmp_path):
    (path := tmp_path / "m.onnx").write_text("version https://git-lfs.github.com/spec/v1\n")
    view = await opened(editor, path)
    assert view.text.startswith("# m.onnx cannot be shown")
    assert "LFS" in (await view.diagnostics())[0].message
    assert "No such file" in await text_of(editor, (tmp_path / "gone.onnx").as_uri())


@pytest.mark.parametrize("only", [None, ["source.fixAll"]])
async def test_a_fix_changes_the_model_on_disk_and_keeps_a_backup(editor, tmp_path, only):
    (path := tmp_path / "m.onnx").write_bytes(original := binary_model(UNSORTED))
    view = await opened(editor, path)
    command = (await view.actions(EVERYTHING, only))[0].command
    await editor.execute(command.command, *command.arguments)
    onnx.checker.check_model(str(path))
    (backup,) = set(tmp_path.iterdir()) - {path}
    assert backup.read_bytes() == original
    assert backup.name in editor.said[-1]
    await until(lambda: editor.stale_models == [view.uri])


async def test_a_model_that_has_changed_since_is_left_alone(editor, tmp_path):
    (path := tmp_path / "m.onnx").write_bytes(binary_model(UNSORTED))
    view = await opened(editor, path)
    command = (await view.actions(EVERYTHING))[0].command
    path.write_bytes(newer := binary_model(UNSORTED.replace("Exp", "Sigmoid")))
    await editor.execute(command.command, *command.arguments)
    assert [each.read_bytes() for each in tmp_path.iterdir()] == [newer]
    assert "irlint: fixed" not in editor.said[-1]
