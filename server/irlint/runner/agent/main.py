"""Serves one client. When the client goes, however it goes, everything here is stopped."""

from __future__ import annotations

import base64
import json
import os
import queue
import signal
import sys
import threading
import time
from contextlib import ExitStack
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

from . import processes
from .devices import reserved
from .messages import MARK, Outcome, Task, encode
from .supervisor import Supervisor
from .survey import survey

_STOP_SIGNALS = (signal.SIGTERM, signal.SIGHUP, signal.SIGINT)


def serve(root: Path) -> None:
    for number in _STOP_SIGNALS:
        signal.signal(number, _stop)
    processes.adopt_orphans()
    supervisor = Supervisor(root)
    client = _Client(supervisor.superseded)
    try:
        for message in iter(client.requests.get, None):
            if "file" in message:
                _store(root / "files", message["file"], base64.b64decode(message["data"]))
            elif "survey" in message:
                client.send({"result": survey(root, **message["survey"])})
            elif "task" in message:
                outcome = _perform(Task(**message["task"]), supervisor, client)
                for event in outcome.found:  # together they would be too long for one line
                    client.send({"found": event})
                client.send({"result": asdict(replace(outcome, found=[]))})
    finally:
        _ignore_stop_signals()
        supervisor.close()
        processes.remove_tree(root)


def _perform(task: Task, supervisor: Supervisor, client: _Client) -> Outcome:
    with ExitStack() as stack:
        if task.run:
            stack.enter_context(
                reserved(task, supervisor.root, lambda: client.send({"stage": "wait"}))
            )
            stack.callback(supervisor.close)  # before the next task has the device
        return supervisor.perform(task, lambda stage: client.send({"stage": stage}))


def _store(folder: Path, name: str, data: bytes) -> None:
    if Path(name).is_absolute() or ".." in Path(name).parts:
        raise ValueError(f"{name} is outside the task's folder")
    path = folder / name
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("ab") as stream:
        stream.write(data)


def _stop(*_: object) -> None:
    _ignore_stop_signals()
    sys.exit(1)


def _ignore_stop_signals() -> None:
    for number in _STOP_SIGNALS:
        signal.signal(number, signal.SIG_IGN)


class _Client:
    """The other end of the standard streams.

    A connection that drops does not always close them, so a long silence counts as an end too.
    """

    def __init__(self, superseded: threading.Event) -> None:
        self._superseded = superseded
        self.requests: queue.Queue[dict[str, Any] | None] = queue.Queue()
        """None marks the end."""
        self._lock = threading.Lock()
        self._patience = 60.0
        self._heard = time.monotonic()
        for work in (self._listen, self._watch):
            threading.Thread(target=work, daemon=True).start()

    def send(self, message: dict[str, Any]) -> None:
        data = b"\n" + MARK + encode(message)
        with self._lock:
            while data:
                data = data[os.write(1, data) :]

    def _listen(self) -> None:
        try:
            for line in sys.stdin.buffer:
                self._heard = time.monotonic()
                message = json.loads(line)
                self._patience = message.get("patience", self._patience)
                if "superseded" in message:
                    self._superseded.set()
                elif "task" in message:
                    self._superseded.clear()
                self.requests.put(message)
                self.send({})
        except (OSError, ValueError):
            pass  # cut off in mid-line
        self._leave()

    def _watch(self) -> None:
        while time.monotonic() - self._heard < self._patience:
            time.sleep(0.2)
        self._leave()

    def _leave(self) -> None:
        """The signal stops a task. It does not wake a thread that is just about to wait."""
        signal.pthread_kill(threading.main_thread().ident or 0, signal.SIGTERM)
        self.requests.put(None)
