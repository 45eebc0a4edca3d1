"""Gives each instance of a file its own verdict, in a process of its own.

The file's program runs in one child. Then the file is imported once, and each instance is made in
another child, so that one which fails, hangs or crashes costs only itself.
"""

from __future__ import annotations

import faulthandler
import json
import os
import signal
import sys
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from types import ModuleType
from typing import Any, NamedTuple, NoReturn

from . import processes
from .attempt import Attempt, Unable
from .messages import CRASHES, KEPT_OUTPUT, REJECTED, UNABLE
from .rebuilding import Modules, Rebuilder


class _Child(NamedTuple):
    number: int
    folder: Path
    deadline: float


def validate_with_instances(attempt: Attempt, driver: ModuleType) -> None:
    attempt.begin()
    try:
        modules = Modules(attempt)
    except (SyntaxError, ValueError):
        attempt.perform(driver.validate)
        return
    if getattr(driver, "SHARES_IMPORTS", False):
        with driver.quietly(attempt):
            modules.import_others()
    if not (program := os.fork()):
        _run_and_exit(lambda: attempt.perform(driver.validate))
    status = os.waitpid(program, 0)[1]
    with driver.quietly(attempt):
        modules.load_main()
    _judge_all(attempt, driver, modules)
    if os.WIFSIGNALED(status):  # the supervisor tells a crash by how this process ends
        faulthandler.disable()
        with suppress(OSError):
            signal.signal(os.WTERMSIG(status), signal.SIG_DFL)
        os.kill(os.getpid(), os.WTERMSIG(status))


def _judge_all(attempt: Attempt, driver: ModuleType, modules: Modules) -> None:
    options = attempt.task.options
    waiting = list(enumerate(options["instances"]))
    running: dict[int, _Child] = {}
    while waiting or running:
        if waiting and len(running) < options.get("workers", 1):
            number, instance = waiting.pop(0)
            folder = attempt.scratch / str(number)
            folder.mkdir()
            if not (pid := os.fork()):
                _run_and_exit(lambda: _judge(attempt, driver, modules, instance, folder))  # noqa: B023
            running[pid] = _Child(number, folder, time.monotonic() + attempt.task.timeout / 2)
            continue
        time.sleep(0.005)
        for pid, child in list(running.items()):
            if late := time.monotonic() > child.deadline:
                os.kill(pid, signal.SIGKILL)
            ended, status = os.waitpid(pid, 0 if late else os.WNOHANG)
            if ended:
                del running[pid]
                outcome = _outcome(child.folder, status, attempt.task.timeout / 2 * late)
                if outcome.get("signal"):
                    outcome["frames"] = processes.own_frames(outcome["log"], attempt.files)
                text = json.dumps(outcome).replace(f"{attempt.files}/", "")
                attempt.tell(found={"instance": child.number, "outcome": json.loads(text)})
                processes.remove_tree(child.folder)


def _run_and_exit(work: Callable[[], object]) -> NoReturn:
    try:
        work()
    finally:
        sys.stdout.flush()
        os._exit(0)


def _judge(attempt: Attempt, driver: ModuleType, modules: Modules, instance: Any, at: Path) -> None:
    attempt.events = os.open(at / "events", os.O_WRONLY | os.O_CREAT)
    log = os.open(at / "log", os.O_RDWR | os.O_CREAT)
    for stream in (1, 2):
        os.dup2(log, stream)
    faulthandler.disable()
    faulthandler.enable(log)
    rebuilder = Rebuilder(modules, instance["files"], driver.rebuilt)

    def work(_: Attempt) -> str:
        try:
            done: str = driver.validate_call(
                attempt, lambda: rebuilder.call(instance["steps"]), instance["settings"]
            )
        except Exception as error:
            if rebuilder.lacks_values and attempt.stage == "load":
                raise Unable("it needs a value that is not known") from error
            raise
        return done

    attempt.perform(work)


def _outcome(folder: Path, status: int, timeout: float) -> dict[str, Any]:
    outcome: dict[str, Any] = {"found": []}
    with suppress(OSError, ValueError):  # it may have died in mid-line
        outcome["log"] = (folder / "log").read_bytes()[-KEPT_OUTPUT:].decode(errors="replace")
        for event in map(json.loads, (folder / "events").read_bytes().splitlines()):
            outcome["found"] += filter(None, [event.pop("found", None)])
            outcome.update(event)
    if "verdict" in outcome:
        return outcome
    name = signal.Signals(os.WTERMSIG(status)).name if os.WIFSIGNALED(status) else ""
    if name in CRASHES:
        return {**outcome, "verdict": REJECTED, "signal": name, "volatile": True}
    how = f"was ended by {name}, perhaps for lack of memory" if name else "exited early"
    text = f"stopped after {timeout:g} s" if timeout else f"the toolchain {how}"
    return {**outcome, "verdict": UNABLE, "text": text, "volatile": True}
