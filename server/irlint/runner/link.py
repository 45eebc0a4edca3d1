"""A line to one agent, here or behind ssh."""

from __future__ import annotations

import queue
import shlex
import subprocess
import sys
import threading
from collections import deque
from collections.abc import Sequence
from contextlib import suppress
from typing import Protocol

from irlint.runner.agent.messages import MARK
from irlint.runner.config import Runner

_START = "import sys,json;exec(json.loads(sys.stdin.buffer.readline()))"
"""All that a command line holds: code, files and names travel on standard input."""
_MAX_LINE = 4 << 20
_GRACE_SECONDS = 10


class RunnerError(Exception):
    """The runner failed, which says nothing about the user's code."""


class Cancelled(Exception):
    pass


class Link(Protocol):
    def exchange(self, lines: Sequence[bytes], wait: float) -> tuple[list[bytes], int]:
        """Sends some lines. Gives those that the agent has sent, and how many are yet to go out."""

    def close(self) -> None:
        """Has the agent stop its work and clean up."""


def local_command() -> list[str]:
    return [sys.executable, "-I", "-c", _START]


def ssh_command(runner: Runner) -> list[str]:
    """The user's own ssh settings apply, and so does the check of the host's key."""
    assert runner.ssh
    python = runner.python.removeprefix("~/")  # a login starts at home, and quotes would keep `~`
    remote = shlex.join([python, "-I", "-c", _START])
    fixed = ["-T", "-oBatchMode=yes", "-oRemoteCommand=none", "-oClearAllForwardings=yes"]
    return ["ssh", *fixed, *runner.ssh_options, "--", runner.ssh, remote]


class ProcessLink:
    """To an agent on a child's standard streams. Threads keep a stalled one from blocking us."""

    def __init__(self, command: Sequence[str]) -> None:
        try:
            # In a session of its own, Ctrl-C reaches only us, and the agent is stopped in order.
            self._process = subprocess.Popen(
                command,
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.PIPE,
                start_new_session=True,
            )
        except OSError as error:
            raise RunnerError(f"cannot start `{command[0]}`: {error.strerror}") from None
        self._outgoing: queue.Queue[bytes | None] = queue.Queue()
        self._incoming: queue.Queue[bytes | None] = queue.Queue()
        self._complaints: deque[str] = deque(maxlen=20)
        self._answered = self._closing = False
        self._threads = [
            threading.Thread(target=work, daemon=True)
            for work in (self._read_complaints, self._read, self._write)
        ]
        for thread in self._threads:
            thread.start()

    def exchange(self, lines: Sequence[bytes], wait: float) -> tuple[list[bytes], int]:
        for line in lines:
            self._outgoing.put(line)
        received: list[bytes] = []
        with suppress(queue.Empty):
            while answer := self._incoming.get(timeout=0 if received else wait):
                received.append(answer)
            self._incoming.put(None)
            if not received:
                raise RunnerError(self._why_ended())
        return received, self._outgoing.qsize()

    def close(self) -> None:
        self._closing = True
        self._outgoing.put(None)
        try:
            self._process.wait(_GRACE_SECONDS)
        except subprocess.TimeoutExpired:
            self._process.kill()
            self._process.wait()

    def _write(self) -> None:
        assert self._process.stdin
        with suppress(OSError), self._process.stdin as stream:
            while (line := self._outgoing.get()) and not self._closing:
                stream.write(line)
                stream.flush()

    def _read(self) -> None:
        assert self._process.stdout
        with self._process.stdout as stream:
            while line := stream.readline(_MAX_LINE):
                if line.startswith(MARK) and line.endswith(b"\n"):
                    self._answered = True
                    self._incoming.put(line.removeprefix(MARK))
                elif line.startswith(MARK) and len(line) == _MAX_LINE:
                    self._complaints.append(f"an answer is longer than {_MAX_LINE >> 20} MiB")
                    self._incoming.put(None)
        self._incoming.put(None)

    def _read_complaints(self) -> None:
        assert self._process.stderr
        with self._process.stderr as stream:
            while line := stream.readline(300):
                if text := line.decode(errors="replace").strip():
                    self._complaints.append(text)

    def _why_ended(self) -> str:
        self._threads[0].join(1)
        what = "the connection was lost" if self._answered else "it cannot be reached"
        return f"{what}: {self._complaints[-1]}" if self._complaints else what
