"""Validate on save, through the real protocol, with a real TVM that is kept warm."""

import asyncio
import json
import os
import signal
from pathlib import Path

import psutil
import pytest

from runner.servers import wait_for
from support.compilers import installed
from support.editor import Editor, until

SCRIPT = """import json, os, time, sizes
from tvm.script import tirx as T

host = os.getppid()
agent = int(open(f"/proc/{host}/stat").read().rpartition(")")[2].split()[1])
with open(os.environ["NOTES"], "a") as notes:
    print(json.dumps({"job": os.getpid(), "host": host, "agent": agent}), file=notes)
pass


@T.prim_func(s_tir=True)
def main(A: T.Buffer((8,), "float32")):
    A[0:4] = T.Broadcast(T.float32(1), sizes.LANES)
"""
LANES = "import base64\nLANES = int(base64.b64decode({!r}))\n"
GOOD, BAD = LANES.format("NA=="), LANES.format("Mg==")

# A cluster's workers are shared, so none is kept warm.
pytestmark = pytest.mark.parametrize("remote", ["local", "ssh"], indirect=True)


class Saver:
    def __init__(self, editor, remote, folder):
        self.editor, self.remote, self.folder = editor, remote, folder
        (folder / "sizes.py").write_text(GOOD)
        (folder / "k.py").write_text(SCRIPT)
        self.buffer = editor.open(folder / "k.py")

    @property
    def runs(self):
        return list(map(json.loads, self.remote.notes.read_text().splitlines()))

    @property
    def answers(self):
        return [each.message for each in self.editor.log_messages if each.message[:5] == "k.py:"]

    async def save(self):
        """What came of it."""
        before = len(self.answers)
        self.buffer.save()
        await until(lambda: len(self.answers) > before)
        return self.answers[-1]

    async def start_job(self, statement):
        """Saves a text that lingers at a statement, and gives its processes."""
        before = len(self.runs)
        self.buffer.replace("pass", statement)
        self.buffer.save()
        await until(lambda: len(self.runs) > before)
        return self.runs[-1]


@pytest.fixture
async def saver(remote, tmp_path, request):
    if not (prefix := installed("tvm")):
        pytest.skip("tvm is not installed; see scripts/toolchains.py")
    remote.notes.touch()  # beside the packages, where a new file would count as an upgrade
    remote.configure(toolchains={"tvm": prefix}, device="cpu", timeout=12)
    environment = {**os.environ, **getattr(request, "param", {})}
    editor = await Editor.start(None, {"runner": "far", "validateOnSave": True}, environment)
    saver = Saver(editor, remote, tmp_path)
    yield saver
    if is_alive(editor.pid):
        await editor.quit()
    assert_ended(*saver.runs)
    remote.assert_no_files()


def assert_ended(*runs):
    pids = {pid for run in runs for pid in run.values()}
    wait_for(lambda: not any(map(is_alive, pids)), f"{pids} to end", 30)


def is_alive(pid):
    try:
        return psutil.Process(pid).status() != "zombie"
    except psutil.NoSuchProcess:
        return False


async def test_it_is_off_until_it_is_turned_on(saver):
    saver.editor.configure(runner="far")
    saver.buffer.save()
    assert (await saver.buffer.status()).canValidate
    await asyncio.sleep(1)
    (worker,) = psutil.Process(saver.editor.pid).children()
    assert "irlint.lsp.worker" in worker.cmdline()[-1]
    assert saver.runs == []


async def test_the_toolchain_is_imported_once_and_sees_no_stale_module(saver):
    assert "Accepted" in await saver.save()
    assert any("Accepted" in lens.title for lens in await saver.buffer.lenses())
    (saver.folder / "sizes.py").write_text(BAD)
    assert "Rejected" in await saver.save()
    assert "tvmscript/rejected" in await saver.buffer.rules()
    first, second = saver.runs
    assert first["host"] == second["host"]


async def test_a_newer_save_ends_the_older_job_and_keeps_the_toolchain(saver):
    older = await saver.start_job("time.sleep(600)")
    saver.buffer.replace("time.sleep(600)", "pass")
    assert "Accepted" in await saver.save()
    assert not is_alive(older["job"])
    assert saver.runs[-1]["host"] == older["host"]


@pytest.mark.parametrize(
    ("victim", "number"),
    [
        ("job", signal.SIGSEGV),
        ("job", signal.SIGKILL),  # as for want of memory
        ("host", signal.SIGKILL),
        ("host", signal.SIGSTOP),
        ("agent", signal.SIGKILL),
    ],
)
async def test_a_fault_is_no_pass_and_the_next_save_works(saver, victim, number):
    pids = await saver.start_job("time.sleep(3)")
    os.kill(pids[victim], number)
    await until(lambda: saver.answers)
    assert "Accepted" not in saver.answers[-1]
    assert not any("Accepted" in lens.title for lens in await saver.buffer.lenses())
    saver.buffer.replace("time.sleep(3)", "pass")
    assert "Accepted" in await saver.save()


@pytest.mark.parametrize("victim", ["host", "agent"])
async def test_a_process_that_died_while_idle_is_started_again(saver, victim):
    await saver.save()
    os.kill(saver.runs[0][victim], signal.SIGKILL)
    assert_ended({"pid": saver.runs[0][victim]})
    assert "Accepted" in await saver.save()


async def test_an_upgrade_under_it_is_noticed(saver):
    await saver.save()
    newer = Path(saver.remote.base["environment"]["PYTHONPATH"], "tvm")
    newer.mkdir()
    (newer / "__init__.py").write_text('__version__ = "9.9"\nraise ImportError("half installed")')
    assert "TVM 9.9" in (said := await saver.save())
    assert "half installed" in said
    newer.rename(newer.with_name("old"))
    assert "Accepted" in await saver.save()


@pytest.mark.parametrize("saver", [{"IRLINT_IDLE_SECONDS": "1"}], indirect=True)
async def test_it_ends_when_idle(saver):
    await saver.save()
    await asyncio.to_thread(assert_ended, saver.runs[0])
    assert "Accepted" in await saver.save()


async def test_it_ends_with_the_server(saver):
    pids = await saver.start_job("time.sleep(600)")
    os.kill(saver.editor.pid, signal.SIGKILL)
    await asyncio.to_thread(assert_ended, pids)
