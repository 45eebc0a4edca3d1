"""The server stays up, and says once what is wrong."""

import io
import json
import subprocess
import sys

import pytest
from pygls.exceptions import JsonRpcInvalidParams

from support.editor import until
from support.kernels import THREADS_RULE
from support.samples import KERNEL, OLD_TILELANG, record


def framed(body):
    data = body if isinstance(body, bytes) else json.dumps({"jsonrpc": "2.0", **body}).encode()
    return b"Content-Length: %d\r\n\r\n%s" % (len(data), data)


def messages(stream):
    while header := stream.readline():
        assert header.startswith(b"Content-Length: ")
        while stream.readline().strip():
            pass
        yield json.loads(stream.read(int(header.split()[1])))


def test_malformed_messages_are_answered_and_survived():
    nowhere = {"uri": "file:///nowhere.py"}
    start = {"line": 0, "character": 0}
    change = {"textDocument": {**nowhere, "version": 2}, "contentChanges": [{"text": ""}]}
    sent = [
        {"id": 1, "method": "initialize", "params": {"capabilities": {}}},
        *[b"{ half", b"[1]", b"\xff\xfe", b'{"id": 9}'] * 2,
        {"id": 2, "method": "textDocument/hover", "params": {"position": "here"}},
        {"id": 3, "method": "no/such", "params": {}},
        {"id": 4, "method": "irlint/status", "params": [1]},
        *[{"method": "textDocument/didOpen", "params": {"textDocument": 5}}] * 2,
        {"method": "textDocument/didChange", "params": change},
        {
            "id": 5,
            "method": "textDocument/hover",
            "params": {"textDocument": nowhere, "position": start},
        },
    ]
    command = [sys.executable, "-m", "irlint", "server"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as server:
        server.stdin.write(b"".join(map(framed, sent)))
        server.stdin.flush()
        received = []
        for message in messages(server.stdout):
            received.append(message)
            if message.get("id") == 5:
                server.stdin.close()
    errors = {m["id"]: m.get("error", {}).get("code") for m in received if "id" in m}
    assert errors == {1: None, 2: -32602, 3: -32601, 4: -32602, 5: None}
    said = [m["params"]["message"] for m in received if m.get("method") == "window/showMessage"]
    assert said == [
        f"irlint: ignored a message from the editor: {reason}"
        for reason in (
            "not JSON-RPC",
            "malformed `textDocument/hover`",
            "malformed `textDocument/didOpen`",
        )
    ]
    assert server.returncode == 0


def talk(*sent):
    """The exit status, and the error code of each answer."""
    data = b"".join(map(framed, sent))
    command = [sys.executable, "-m", "irlint", "server"]
    done = subprocess.run(command, input=data, capture_output=True)
    answers = (each for each in messages(io.BytesIO(done.stdout)) if "id" in each)
    return done.returncode, {each["id"]: each.get("error", {}).get("code") for each in answers}


def test_the_lifecycle_is_as_specified():
    start = {"id": 1, "method": "initialize", "params": {"capabilities": {}}}
    stop, leave = {"id": 2, "method": "shutdown"}, {"method": "exit"}
    early, late = ({"id": n, "method": "irlint/status", "params": {}} for n in (0, 3))
    assert talk(start, leave) == (1, {1: None})
    assert talk(early, start, stop, late, leave) == (0, {0: -32002, 1: None, 2: None, 3: -32600})


async def test_settings_may_be_nested_and_are_asked_for_at_the_start(start, tmp_path):
    editor = await start(settings={"irlint": {"target": ["sm_90"]}})
    assert (await editor.open(tmp_path / "k.py", KERNEL).status()).toolchains[0].targets == [
        "sm_90"
    ]
    assert editor.said == []
    editor = await start(held={"target": ["sm_86"], "trace": {"server": "off"}})
    assert (await editor.open(tmp_path / "k.py", KERNEL).status()).toolchains[0].targets == [
        "sm_86"
    ]


@pytest.mark.parametrize(
    "call",
    [["irlint.migrat"], ["irlint.migrate"], ["irlint.migrate", 1, 2], ["irlint.migrate", "a", "b"]],
)
async def test_a_bad_command_is_refused(editor, call):
    with pytest.raises(JsonRpcInvalidParams):
        await editor.execute(*call)


async def test_broken_configuration_is_reported_once_and_recovered_from(editor, tmp_path):
    (config := tmp_path / "irlint.toml").write_text("target = [")
    buffers = [editor.open(tmp_path / name, KERNEL) for name in ("a.py", "b.py")]
    for buffer in buffers * 2:
        buffer.replace("import", "import ")
        assert "irlint.toml" in (await buffer.status()).problem
    editor.configure(target="sm_80")
    await buffers[0].status()
    (message,) = editor.said
    assert f"{config}: cannot read it as TOML" in message
    config.write_text(OLD_TILELANG)
    await until(lambda: buffers[0].shown)
    assert THREADS_RULE in await buffers[0].rules()


async def test_bad_editor_settings_leave_the_good_ones_in_force(editor, tmp_path):
    editor.configure(target=["sm_90"])
    for settings in [{"target": ["sm90"]}, {"targets": []}, {"codeLens": "no"}] * 2:
        editor.configure(**settings)
    status = await editor.open(tmp_path / "k.py", KERNEL).status()
    assert status.toolchains[0].targets == ["sm_90"]
    assert [
        message.removeprefix("irlint: in the editor's settings: ") for message in editor.said
    ] == [
        "unknown target `sm90`; did you mean `sm_90`?",
        "unknown setting `targets`; did you mean `target`?",
        "`codeLens` must be true or false",
    ]


async def test_a_bad_comment_is_marked_in_place(editor, tmp_path):
    comment = "# irlint: target sm90"
    buffer = editor.open(tmp_path / "k.py", f"{comment}\n{KERNEL}")
    (found,) = [d for d in await buffer.diagnostics() if "did you mean" in d.message]
    assert buffer.at(found.range) == comment
    assert editor.said == []


async def test_half_a_surrogate_pair_is_only_text(editor, tmp_path):
    (tmp_path / "irlint.toml").write_text(OLD_TILELANG)
    buffer = editor.open(tmp_path / "k.py", KERNEL.replace("kernel =", "'\ud83d'; kernel ="))
    buffer.replace("96", "128")
    assert await buffer.diagnostics() == []
    buffer.replace("threads=128", "threads=96")
    assert THREADS_RULE in await buffer.rules()


async def test_a_huge_database_is_left_alone(start, tmp_path):
    editor = await start()
    text = record() * (100_000_000 // len(record()))
    database = editor.open(tmp_path / "database_tuning_record.json", text)
    assert await database.diagnostics() == []
    database.replace("[0,", "[1,")
    assert await database.diagnostics() == []
    assert await editor.open(tmp_path / "other.json", f'"{"x" * 40_000_000}"').diagnostics() == []
    assert await editor.open(tmp_path / "k.py", KERNEL).diagnostics()
    (message,) = editor.said
    assert "database_tuning_record.json: over 32 MiB" in message
    assert "irlint check" in message


async def test_a_flood_of_findings_is_cut_short(editor, tmp_path):
    text = "import tilelang.language as T\n" + "".join(f"T.none_{n}\n" for n in range(2100))
    found = await editor.open(tmp_path / "k.py", text).diagnostics()
    assert len(found) == 2001
    assert "more findings not shown" in found[0].message
