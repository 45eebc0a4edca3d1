"""The processes that share a check."""

import os
import signal
import subprocess
import sys

import pytest

from irlint.cli import workers

PARENT = """
import time
from irlint.cli.workers import worker_pool
with worker_pool(3, time.time) as pool:
    list(pool.map(abs, range(9)))
    busy = pool.submit(time.sleep, 100)
    print("started", flush=True)
    busy.result()
"""


@pytest.mark.parametrize("ending", [signal.SIGTERM, signal.SIGKILL])
def test_workers_let_go_of_the_output_when_their_parent_is_killed(ending):
    with subprocess.Popen([sys.executable, "-c", PARENT], stdout=subprocess.PIPE) as parent:
        assert parent.stdout.readline() == b"started\n"
        parent.send_signal(ending)
        assert parent.communicate(timeout=60)[0] == b""


@pytest.mark.parametrize(("platform", "most"), [("win32", 61), ("linux", 128)])
def test_windows_gets_no_more_workers_than_it_can_wait_for(monkeypatch, platform, most):
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: range(128), raising=False)
    monkeypatch.setattr(sys, "platform", platform)
    assert workers.max_workers() == most
