"""Runs tasks in a host, and stops those that hang or flood."""

from __future__ import annotations

import json
import math
import os
import select
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import asdict
from pathlib import Path
from typing import Any

from . import processes
from .devices import SELECTORS
from .lacks import lack_in
from .messages import CRASHES, KEPT_OUTPUT, REJECTED, UNABLE, Outcome, Task, encode
from .survey import COMMANDS

MAX_OUTPUT = 64 << 20
_START = "import sys; sys.path[0] = sys.argv[1]; from irlint_agent.host import serve; serve()"


class Supervisor:
    def __init__(self, root: Path) -> None:
        self.root = root
        self.superseded = threading.Event()
        """Ends the present task, and keeps its host."""
        self._host: _Host | None = None

    def perform(self, task: Task, on_stage: Callable[[str], None]) -> Outcome:
        """The task's files are in `files`, and are removed afterwards."""
        if self._host and (self._host.setup != _setup(task) or self._host.has_ended):
            self.close()
        outcome = Outcome(target=task.target)
        try:
            self._host = self._host or _Host(self.root, task)
            status = self._host.perform(task, outcome, on_stage, self.superseded)
        except _Stopped as reason:
            outcome.verdict, outcome.error, outcome.text = UNABLE, "", str(reason)
            self.close()
            outcome.frames = self._dumped_frames()
        except OSError as error:
            outcome.verdict, outcome.text = UNABLE, f"could not start {task.program}: {error}"
            self.close()
        else:
            if outcome.verdict is None:
                self._explain_end(outcome, status)
            if outcome.stage == "start":
                self.close()
        processes.remove_tree(self.root / "files")
        processes.remove_tree(self.root / "scratch")
        (self.root / "stack").unlink(missing_ok=True)
        prefix = f"{self.root / 'files'}/"
        outcome.text = outcome.text.replace(prefix, "")
        outcome.log = outcome.log.replace(prefix, "")
        return outcome

    def close(self) -> None:
        if self._host:
            self._host.end()
            self._host = None
        processes.end_children()

    def _explain_end(self, outcome: Outcome, status: int) -> None:
        """For a task whose process ended without a verdict."""
        outcome.volatile = True
        names = {int(number): number.name for number in signal.Signals}
        name = names.get(-status, f"signal {-status}")
        outcome.frames = self._dumped_frames() or outcome.frames
        lack = lack_in(outcome.log.partition("terminate called")[2])
        if name == "SIGILL" and outcome.stage == "run" and outcome.devices[-1:] == ["cpu"]:
            lack = "its processor lacks an instruction that the code was built to use (SIGILL)"
        if lack:
            outcome.verdict, outcome.text = UNABLE, lack
            return
        if name in CRASHES and outcome.stage != "start":
            outcome.verdict, outcome.signal = REJECTED, name
            return
        outcome.verdict = UNABLE
        how = f"was ended by {name}" if status < 0 else f"exited with status {status}"
        when = "while starting" if outcome.stage == "start" else "before it gave a verdict"
        outcome.text = f"the toolchain {how} {when}"
        if name == "SIGKILL":
            outcome.text += ", perhaps for lack of memory"

    def _dumped_frames(self) -> list[tuple[str, int]]:
        """The user's frames in the stack that Python wrote as the task crashed or was stopped."""
        try:
            dump = (self.root / "stack").read_text(errors="replace")
        except OSError:
            return []
        return processes.own_frames(dump, self.root / "files")


class _Stopped(Exception):
    """Why a task was stopped."""


def _setup(task: Task) -> tuple[object, ...]:
    """Tasks that agree in this can share a host."""
    cluster = task.options.get("cluster")
    return task.driver, task.program, task.build, task.run, task.environment, cluster


class _Host:
    def __init__(self, root: Path, task: Task) -> None:
        self.setup = _setup(task)
        self._child: int | None = None
        self._unread = b""
        python = sys.executable if task.driver in COMMANDS else task.program
        (root / "tmp").mkdir(exist_ok=True)
        environment = {**os.environ, **task.environment, "TMPDIR": str(root / "tmp")}
        environment["PATH"] = f"{Path(python).parent}:{environment.get('PATH', os.defpath)}"
        environment["PYTHONUNBUFFERED"] = "1"
        environment.setdefault("ORT_DISABLE_TELEMETRY", "1")
        if not task.run and task.driver not in COMMANDS:
            environment.update(dict.fromkeys(SELECTORS[:3], "-1"))
        self._events, writer = os.pipe()
        try:
            self._process = subprocess.Popen(
                [python, "-c", _START, str(root), task.driver, str(writer)],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.STDOUT,
                cwd=root / "tmp",
                env=environment,
                pass_fds=[writer],
                start_new_session=True,
            )
        finally:
            os.close(writer)

    @property
    def has_ended(self) -> bool:
        return self._process.poll() is not None

    def perform(
        self,
        task: Task,
        outcome: Outcome,
        on_stage: Callable[[str], None],
        superseded: threading.Event,
    ) -> int:
        """Gives the exit status of the task's process, which is negative for a signal."""
        assert self._process.stdin and self._process.stdout
        self._process.stdin.write(encode(asdict(task)))
        self._process.stdin.flush()
        on_stage(outcome.stage)
        # Each test of a recording has a limit of its own.
        is_recording = "holders" in task.options
        deadline = time.monotonic() + (math.inf if is_recording else task.timeout)
        output, log, printed = self._process.stdout.fileno(), b"", 0
        status, found = None, 0
        try:
            while True:
                if superseded.is_set() and self._child:
                    processes.end_group(self._child)
                if len(outcome.found) > found and not is_recording:  # so has each instance
                    deadline, found = time.monotonic() + task.timeout, len(outcome.found)
                wait = 0.05 if status is None else 0
                ready = select.select([output, self._events], [], [], wait)[0]
                data = os.read(output, 1 << 16) if output in ready else b""
                log, printed = (log + data)[-KEPT_OUTPUT:], printed + len(data)
                if self._events in ready and status is None:
                    status = self._read_events(outcome, on_stage)
                elif status is not None and not data:
                    return status
                elif not ready and self._process.poll() is not None:
                    raise self._lost()
                if printed > MAX_OUTPUT and not is_recording:
                    raise self._stop(f"stopped after {MAX_OUTPUT >> 20} MiB of output")
                if time.monotonic() > deadline:
                    raise self._stop(f"stopped after the timeout of {task.timeout:g} s")
        finally:
            outcome.log = log.decode(errors="replace")

    def end(self) -> None:
        for leader in (self._child, self._process.pid):
            if leader:
                processes.end_group(leader)
        self._process.wait()
        for stream in (self._process.stdin, self._process.stdout):
            with suppress(OSError):
                assert stream
                stream.close()
        os.close(self._events)

    def _read_events(self, outcome: Outcome, on_stage: Callable[[str], None]) -> int | None:
        data = os.read(self._events, 1 << 16)
        if not data:
            raise self._lost()
        *lines, self._unread = (self._unread + data).split(b"\n")
        for line in filter(None, lines):
            try:
                event: dict[str, Any] = json.loads(line)
            except ValueError:
                continue  # the child died in mid-line
            self._child = event.pop("child", self._child)
            if "status" in event:
                return int(event["status"])
            if "found" in event:
                outcome.found.append(event.pop("found"))
            if event.get("stage", outcome.stage) != outcome.stage:
                on_stage(event["stage"])
            vars(outcome).update(event)
        return None

    def _lost(self) -> _Stopped:
        status = self._process.wait()
        how = f"by signal {-status}" if status < 0 else f"with status {status}"
        return _Stopped(f"the toolchain's interpreter ended {how}")

    def _stop(self, reason: str) -> _Stopped:
        if self._child:
            with suppress(ProcessLookupError):
                os.kill(self._child, signal.SIGUSR1)  # it writes where it is
                time.sleep(0.3)
        return _Stopped(reason)
