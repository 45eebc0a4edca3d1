"""Runs a recording's scripts and tests, so that one which hangs or crashes costs only itself."""

from __future__ import annotations

import json
import os
import select
import signal
import sys
import time
from collections import Counter
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager
from importlib import import_module
from types import ModuleType
from typing import TYPE_CHECKING, Any

from ..attempt import Attempt
from ..lacks import text_of
from ..messages import encode
from .calls import Recorder

if TYPE_CHECKING:
    Setting = Callable[[Recorder], AbstractContextManager[object]]
    """What the code runs under, such as a stand-in for the device."""

_COLLECTION = "collecting the tests"
_ENOUGH_INSTANCES = 5
_IDLE_CASES = 2
"""A test's further sets of parameters are left out after so many that added nothing."""


def record(attempt: Attempt, setting: Setting, plugins: Sequence[object] = ()) -> str:
    options = attempt.task.options
    os.environ["TORCHDYNAMO_DISABLE"] = "1"  # it would trace the recorder too
    sys.dont_write_bytecode = True
    sys.path[:0] = [str(attempt.files / root) for root in options["import_roots"]]
    for script in options["scripts"]:
        _supervised(attempt, setting, lambda run, script=script: run.script(script))  # type: ignore[misc]
    done: set[str] = set()
    while options["tests"] and _COLLECTION not in done:
        started, ended = _supervised(attempt, setting, lambda run: run.tests(done, plugins))
        done.update(started[1:] or started)
        if ended or not started:
            break
    return "recorded"


def _supervised(
    attempt: Attempt, setting: Setting, work: Callable[[_Run], None]
) -> tuple[list[str], bool]:
    """Passes on what a child process finds. Gives what it started, and whether it finished."""
    reader, writer = os.pipe()
    if not (child := os.fork()):
        try:
            run = _Run(attempt, writer)
            with setting(run.recorder):
                work(run)
            run.tell(ended=True)
        except BaseException as error:
            run.failed(error)
        finally:
            os._exit(0)
    os.close(writer)
    started, unread, limit = [], b"", attempt.task.options["time_limit"]
    deadline, problem = time.monotonic() + limit, "it crashed"
    while problem:
        if not select.select([reader], [], [], max(deadline - time.monotonic(), 0))[0]:
            problem = f"it was stopped after {limit:g} s"
            break
        if not (data := os.read(reader, 1 << 16)):
            break
        *lines, unread = (unread + data).split(b"\n")
        for event in map(json.loads, lines):
            if "started" in event:
                started.append(event["started"])
                deadline = time.monotonic() + limit
                attempt.enter(f"recording {event['progress']}")
            problem = "" if "ended" in event else problem
            attempt.tell(found=event)
    os.kill(child, signal.SIGKILL)
    os.waitpid(child, 0)
    os.close(reader)
    if problem and started:
        attempt.tell(found={"failed": started[-1], "because": problem})
    return started, not problem


class _Run:
    """The child's side. It is also the plug-in for pytest."""

    def __init__(self, attempt: Attempt, pipe: int) -> None:
        self._attempt, self._pipe, self._pid = attempt, pipe, os.getpid()
        holders = attempt.task.options["holders"]
        self.recorder = Recorder(attempt.files, holders, lambda found: self.tell(instance=found))
        self.recorder.install()
        self._current = ""
        self._done: set[str] = set()
        self._idle: Counter[str] = Counter()

    def tell(self, **event: object) -> None:
        data = encode(event) if os.getpid() == self._pid else b""  # the user's code may fork
        while data:
            data = data[os.write(self._pipe, data) :]

    def failed(self, error: BaseException) -> None:
        line = text_of(error).strip().partition("\n")[0][:160]
        because = f"{type(error).__name__}: {line}".rstrip(": ")
        places = (f"{file}:{number}" for file, number in reversed(self._attempt.frames(error)))
        self.tell(failed=self._current, because=because, at=next(places, ""))

    def script(self, name: str) -> None:
        path = self._attempt.files / name
        self._start(name, name, name)
        sys.path.insert(0, str(path.parent))
        sys.argv = [str(path)]
        module = sys.modules["__main__"] = ModuleType("__main__")
        module.__file__ = str(path)
        module.__package__ = self._attempt.task.options["packages"].get(name)
        try:
            exec(self.recorder.compile(str(path), "__main__"), vars(module))
        except BaseException as error:
            if not isinstance(error, SystemExit) or error.code:
                self.failed(error)
        self.recorder.finish()

    def tests(self, done: set[str], plugins: Sequence[object]) -> None:
        options, self._done = self._attempt.task.options, done
        self._start(_COLLECTION, "", "starts")
        flags = ["-qs", "--tb=no", "--assert=plain", "--continue-on-collection-errors"]
        flags += ["-p", "no:cacheprovider", "-p", "no:faulthandler", "-o", "addopts="]
        flags += [f"--rootdir={self._attempt.files}", *options["pytest"]]
        paths = [str(self._attempt.files / name) for name in options["tests"]]
        try:
            status = import_module("pytest").main([*flags, *paths], plugins=[self, *plugins])
        except ImportError as error:
            self.failed(error)
        else:
            if status in (3, 4):
                self.tell(
                    failed=_COLLECTION, because=f"pytest ended with status {int(status)}", log=True
                )

    def pytest_runtestloop(self, session: Any) -> bool:
        self.recorder.finish()
        groups: dict[str, list[Any]] = {}
        for item in session.items:
            groups.setdefault(item.nodeid.partition("[")[0], []).append(item)
        for number, (test, items) in enumerate(groups.items(), 1):
            # Neighbours in a list of parameters are alike, so its two ends take turns.
            ends = (items[-(i + 1) // 2 if i % 2 else i // 2] for i in range(len(items)))
            for item in ends:
                is_wanted = self._idle[test] < _IDLE_CASES and not item.get_closest_marker("xfail")
                if is_wanted and item.nodeid not in self._done:
                    self._start(item.nodeid, test, f"test {number:,} of {len(groups):,}")
                    session._setupstate.teardown_exact(item)
                    self._run(item, test)
        return True

    def pytest_exception_interact(self, node: Any, call: Any) -> None:
        error = call.excinfo.value
        self._current = node.nodeid
        if isinstance(error, AssertionError) and self.recorder.has_reached:
            return  # as is bound to happen with results that were never computed
        self.failed(error.__cause__ or error if type(error).__name__ == "CollectError" else error)

    def _run(self, item: Any, test: str) -> None:
        before = self._wanted_so_far()
        # Which test runs next is not settled, so only this one's own fixtures are torn down.
        item.config.hook.pytest_runtest_protocol(item=item, nextitem=item.parent)
        self.recorder.finish()
        self._idle[test] = 0 if self._wanted_so_far() > before else self._idle[test] + 1

    def _wanted_so_far(self) -> int:
        return sum(min(count, _ENOUGH_INSTANCES) for count in self.recorder.instances.values())

    def _start(self, name: str, origin: str, progress: str) -> None:
        self._current = name
        self.recorder.begin(origin)
        self.tell(started=name, origin=origin, progress=progress)
