"""Each fault, on each way to reach an agent: a clear message, no pass, and nothing left behind."""

import os
import signal
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import pytest

from irlint.engine import Engine
from irlint.project.files import file_source
from irlint.project.settings import Overrides
from irlint.runner.config import choose_runner
from irlint.runner.validation import validate, validate_source
from irlint_checks.core.finding import Level
from irlint_grammars.source import Source
from runner.servers import Wire, free_port
from support.compilers import installed, needs

START = "import ctypes, os, signal, time, ttnn\nttnn.linger()\n"
HANG = START + "time.sleep(600)\n"
VALIDATE = ("validate", "job.py", "--run", "--runner=far", "--output-format=json")
over_a_network = pytest.mark.parametrize("remote", ["ssh", "dask"], indirect=True)


@pytest.fixture
def job(tmp_path):
    return (tmp_path / "job.py").write_text


@pytest.fixture
def hanging(remote, job, tmp_path):
    """Starts the real program on a job that never ends."""
    job(HANG)
    started = []

    def start():
        command = [sys.executable, "-m", "irlint", *VALIDATE]
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        started.append(subprocess.Popen(command, cwd=tmp_path, text=True, **pipes))
        remote.started()
        return started[0]

    yield start
    for process in started:
        process.kill()
        process.communicate()


def assert_no_verdict(process, message):
    out, err = process.communicate(timeout=90)
    assert (process.returncode, out) == (2, "[]\n"), err
    assert message in err and "Traceback" not in err and "accepted" not in err


def test_a_job_that_passes_leaves_nothing_either(remote, irlint, job):
    job(START + "os.makedirs('kept/inside')\nos.chmod('kept', 0o500)\n")
    run = irlint(*VALIDATE, "--target=wormhole_b0")  # or Dask may pick its other device
    assert (run.status, [finding["rule"] for finding in run.json]) == (0, ["ttnn/ran"])
    assert "[1/1] job.py: accepted by ttnn 0.81.1 for wormhole_b0 on `far`" in run.err
    remote.assert_clean()


@pytest.mark.parametrize(
    ("crash", "name"), [("ctypes.string_at(0)", "SIGSEGV"), ("os.abort()", "SIGABRT")]
)
def test_crash_is_a_finding_on_its_line(remote, irlint, job, crash, name):
    job(f"{START}{crash}\n")
    run = irlint(*VALIDATE)
    [finding] = run.json
    assert (run.status, finding["line"], finding["severity"]) == (1, 3, "error")
    assert f"crashed with {name}" in finding["message"]
    remote.assert_clean()


@needs("tvm")
@over_a_network
def test_segfault_of_a_real_compiler(remote, irlint, tmp_path):
    remote.configure(toolchains={"tvm": installed("tvm")})
    (tmp_path / "database_workload.json").write_text("")
    (tmp_path / "database_tuning_record.json").write_text('{"i": [[], []], "r": [], "v": "v0.6"}\n')
    run = irlint("validate", "database_tuning_record.json", "--runner=far")
    assert run.status == 1
    assert "it crashed with SIGSEGV" in run.out and "TVM 0.2" in run.out
    remote.assert_no_files()


def test_hang(remote, irlint, job):
    remote.configure(timeout=4)
    job(START + "signal.signal(signal.SIGTERM, signal.SIG_IGN)\ntime.sleep(600)\n")
    run = irlint(*VALIDATE)
    assert (run.status, run.json) == (2, [])
    assert "stopped after the timeout of 4 s (it was at line 4 of job.py)" in run.err
    remote.assert_clean()


def test_output_flood(remote, irlint, job):
    job(START + "while True:\n    os.write(1, b'x' * 65536)\n")
    run = irlint(*VALIDATE)
    assert (run.status, run.json) == (2, [])
    assert "stopped after 64 MiB of output" in run.err and len(run.err) < 1000
    remote.assert_clean()


@pytest.mark.parametrize("remote", ["local"], indirect=True)
@pytest.mark.parametrize(
    ("ending", "message"),
    [
        ("os._exit(0)", "exited with status 0 before it gave a verdict"),
        ("os.kill(os.getpid(), signal.SIGKILL)", "perhaps for lack of memory"),
        ("os.kill(os.getppid(), signal.SIGKILL); time.sleep(600)", "interpreter ended by signal 9"),
        ("import absent_package", "has no module `absent_package`"),
        ("open(chr(97) + '.npy')", "`a.npy` is not there"),
    ],
)
def test_other_endings_are_not_blamed_on_the_code(remote, irlint, job, ending, message):
    job(f"{START}{ending}\n")
    run = irlint(*VALIDATE)
    assert (run.status, run.json) == (2, [])
    assert message in run.err
    remote.assert_clean()


def test_cancel_from_an_editor(remote, tmp_path):
    cancel, progress = threading.Event(), []
    unsaved = Source.from_text(str(tmp_path / "never_saved.py"), HANG)
    settings = {"runner": "far", "run": True, "on_progress": progress.append, "cancel": cancel}
    with ThreadPoolExecutor() as pool:
        validation = pool.submit(validate_source, Engine(Overrides()), unsaved, **settings)
        try:
            remote.started()
        finally:
            cancel.set()
        assert validation.result(60).cancelled
    assert validation.result().summary == "Validation was cancelled."
    assert "asking `far` what it has" in progress
    remote.assert_clean()


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGKILL], ids=["ctrl-c", "killed"])
def test_client_is_ended(remote, hanging, number):
    process = hanging()
    process.send_signal(number)
    out, err = process.communicate(timeout=60)
    if number == signal.SIGINT:
        assert (process.returncode, out, err) == (130, "", "irlint: cancelled, with no verdict\n")
    remote.assert_clean()


@over_a_network
def test_dropped_connection(remote, hanging):
    wire = Wire(remote.server.port)
    remote.configure(remote.server.settings(wire.port))
    process = hanging()
    wire.cut()
    assert_no_verdict(process, "the connection was lost")
    remote.assert_clean()


@over_a_network
def test_connection_that_goes_quiet(remote, job, tmp_path):
    job(HANG)
    wire = Wire(remote.server.port)
    remote.configure(remote.server.settings(wire.port))
    runner = replace(choose_runner("far"), patience=5)
    sources = [file_source(tmp_path / "job.py")]
    with ThreadPoolExecutor() as pool:
        future = pool.submit(validate, Engine(Overrides()), sources, runner, named=(), run=True)
        try:
            remote.started()
            wire.go_quiet()
            remote.assert_clean()
            validation = future.result(60)
        finally:
            wire.cut()
    notice, _ = validation.notices
    assert (notice.level, validation.findings) == (Level.FAILURE, [])
    assert "the connection was lost: no answer for 5 s" in notice.message


@over_a_network
def test_dead_worker(remote, hanging):
    """Kills what started the agent: a Dask worker, or this connection's own sshd."""
    process = hanging()
    worker = remote.started()["worker"]
    os.kill(worker, signal.SIGKILL)
    assert_no_verdict(process, "died" if remote.kind == "dask" else "the connection was lost")
    remote.assert_clean()
    assert len(remote.notes.read_text().splitlines()) == 1, "the job ran again"


def test_dead_agent(remote, hanging):
    process = hanging()
    os.kill(remote.started()["own"]["agent"], signal.SIGKILL)
    assert_no_verdict(process, "the connection was lost")
    remote.assert_clean()


@pytest.mark.parametrize("remote", ["local"], indirect=True)
def test_idle_agent_leaves_though_its_stop_signal_is_lost(remote, irlint):
    """On a busy machine that happens by chance. A blocked signal, which is inherited, always is."""
    before = signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGTERM])
    try:
        run = irlint("runners")
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, before)
    assert run.status == 0 and "0.81.1" in run.out
    assert not list(remote.scratch.iterdir())


@pytest.mark.parametrize(
    ("remote", "change", "message"),
    [
        ("ssh", {"key": "stranger"}, "Permission denied (publickey)"),
        ("ssh", {"known_hosts": "no_hosts"}, "Host key verification failed"),
        ("dask", {"certificate": "stranger"}, "refused the other's certificate"),
        ("dask", {"authority": "stranger"}, "certificate verify failed"),
    ],
    indirect=["remote"],
)
def test_refused_key_or_certificate(remote, irlint, job, change, message):
    remote.configure(remote.server.settings(**change))
    job(START)
    run = irlint(*VALIDATE)
    assert (run.status, run.json, remote.notes.exists()) == (2, [], False)
    [line] = run.err.splitlines()
    assert line.startswith("irlint: runner `far`: it cannot be reached") and message in line
    remote.assert_no_files()


@pytest.mark.parametrize("remote", ["ssh"], indirect=True)
def test_host_that_is_down(remote, irlint):
    remote.configure(remote.server.settings(free_port()))
    run = irlint("runners")
    assert run.status == 2
    assert "far: ssh box\n  it cannot be reached: " in run.out and "refused" in run.out


def test_missing_toolchain(remote, irlint, job, tmp_path):
    remote.configure(toolchains={"tvm": "/no/such/python"})
    job(START)
    (tmp_path / "a.py").write_text("import tilelang\n")
    (tmp_path / "b.py").write_text("import tvm\n")
    run = irlint(*VALIDATE, "a.py", "b.py", "--toolchain=ttnn=0.60.1")
    assert (run.status, run.json) == (2, [])
    assert "a.py: no verdict from TileLang on `far`: it has no TileLang; install it" in run.err
    assert "it has no TVM: /no/such/python does not exist" in run.err
    assert "it has no ttnn 0.60.1, only 0.81.1" in run.err
    remote.assert_no_files()


@pytest.mark.parametrize("remote", ["local"], indirect=True)
@pytest.mark.parametrize(
    ("fault", "message"),
    [
        ("raise ImportError('libtt.so is missing')", "does not load: ImportError: libtt.so"),
        ("import os; os.abort()", "was ended by SIGABRT while starting"),
    ],
)
def test_toolchain_that_does_not_load(remote, irlint, job, fault, message):
    (remote.notes.parent / "ttnn/__init__.py").write_text(fault)
    job(START)
    run = irlint(*VALIDATE)
    assert (run.status, run.json) == (2, [])
    assert message in run.err
    remote.assert_no_files()
