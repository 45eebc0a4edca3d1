"""Validate, with the real onnxruntime on this machine as the runner."""

import asyncio
import json
import os
import shlex
from importlib.metadata import version
from pathlib import Path

import pytest
from lsprotocol import types
from pygls.exceptions import JsonRpcRequestCancelled

from support.editor import until
from support.samples import MODEL

FAULTY = MODEL.replace("Relu", "Nope")


@pytest.fixture
def hanging(server_environment, tmp_path):
    """Defines the runner `slow`, whose interpreter never answers. Gives a way to get its id."""
    python, record = tmp_path / "python", tmp_path / "pid"
    python.write_text(f"#!/bin/sh\necho $$ > {shlex.quote(str(record))}\nexec sleep 600\n")
    python.chmod(0o755)
    config = Path(server_environment["XDG_CONFIG_HOME"], "irlint/runners.toml")
    config.parent.mkdir(exist_ok=True)
    config.write_text(f"[slow.toolchains]\nonnxruntime = {json.dumps(str(python))}\n")
    yield lambda: record.exists() and int(record.read_text() or 0)
    config.unlink()


def has_ended(pid):
    try:
        os.kill(pid, 0)
    except ProcessLookupError:
        return True
    return False


async def test_the_lens_validates_unsaved_text_until_it_changes(editor, tmp_path):
    editor.configure(toolchain=f"onnxruntime={version('onnxruntime')}")
    buffer = editor.open(tmp_path / "m.onnxtxt", FAULTY)
    (predicted,) = [d for d in await buffer.diagnostics() if d.severity == 1]
    (lens,) = await buffer.lenses()
    assert lens.title == "Validate"
    await editor.execute(lens.command, *lens.arguments)
    (confirmed,) = [d for d in await buffer.diagnostics() if d.severity == 1]
    assert (confirmed.code, confirmed.range) == (predicted.code, predicted.range)
    assert "confirmed" in confirmed.message
    assert "onnxruntime" in editor.said[-1].lower()
    buffer.replace("wave", "ripple")
    assert not [d for d in await buffer.diagnostics() if "confirmed" in d.message]


async def test_a_verdict_goes_with_the_release_that_it_was_for(editor, tmp_path):
    editor.configure(toolchain=f"onnxruntime={version('onnxruntime')}")
    buffer = editor.open(tmp_path / "m.onnxtxt", MODEL)
    await buffer.click("Validate")
    assert "Accepted" in (await buffer.lenses())[0].title
    editor.configure(toolchain="onnxruntime=1.20")
    assert [lens.title for lens in await buffer.lenses()] == ["Validate"]


async def test_a_runner_failure_is_never_a_pass(editor, tmp_path):
    buffer = editor.open(tmp_path / "m.onnxtxt", MODEL)
    await editor.execute("irlint.validate", buffer.uri, "nowhere")
    (message,) = editor.messages
    assert message.type == types.MessageType.Error
    assert "no verdict on m.onnxtxt: unknown runner `nowhere`" in message.message


async def test_the_runner_setting_names_the_runner(editor, tmp_path):
    editor.configure(runner="elsewhere")
    buffer = editor.open(tmp_path / "m.onnxtxt", MODEL)
    await editor.execute("irlint.validate", buffer.uri)
    (message,) = editor.messages
    assert "unknown runner `elsewhere`" in message.message


@pytest.mark.parametrize("what", ["progress", "request"])
async def test_cancelling_ends_the_job(editor, hanging, tmp_path, what):
    buffer = editor.open(tmp_path / "m.onnxtxt", MODEL)
    await buffer.diagnostics()
    editor.progress_reports.clear()
    params = types.ExecuteCommandParams("irlint.validate", arguments=[buffer.uri, "slow"])
    request = editor.protocol.send_request(types.WORKSPACE_EXECUTE_COMMAND, params, msg_id=what)
    pid = await until(hanging)
    ((token, reports),) = editor.progress_reports.items()
    assert (reports[0].title, reports[0].cancellable) == ("Validating m.onnxtxt", True)
    await editor.execute("irlint.validate", buffer.uri)
    if what == "progress":
        editor.window_work_done_progress_cancel(types.WorkDoneProgressCancelParams(token))
        await asyncio.wrap_future(request)
    else:
        editor.cancel_request(types.CancelParams(what))
        with pytest.raises(JsonRpcRequestCancelled):
            await asyncio.wrap_future(request)
    await until(lambda: has_ended(pid))
    assert reports[-1].kind == "end"
    assert editor.said == ["irlint: m.onnxtxt is being validated already"]
