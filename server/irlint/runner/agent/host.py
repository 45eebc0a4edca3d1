"""Runs in the toolchain's interpreter: imports it once, then forks a child for each task."""

from __future__ import annotations

import faulthandler
import json
import os
import resource
import select
import signal
import sys
import traceback
from contextlib import suppress
from importlib import import_module
from itertools import count
from pathlib import Path
from types import ModuleType
from typing import NoReturn

from . import devices, processes
from .attempt import Attempt
from .instances import validate_with_instances
from .messages import Task, encode
from .reads import watch_reads


def serve() -> None:
    root, events = Path(sys.argv[1]), int(sys.argv[3])
    driver = import_module(f"{__package__}.drivers.{sys.argv[2]}")
    if hasattr(driver, "restart"):
        driver.restart()
    os.set_inheritable(events, False)
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    processes.adopt_orphans()
    attempt = None
    try:
        for index in count():
            if not (line := sys.stdin.buffer.readline()):
                break
            attempt = Attempt(Task(**json.loads(line)), root, events)
            # A device's runtime does not survive a fork, and nor do the frameworks of macOS.
            early = not attempt.task.run and sys.platform == "linux"
            if early and index == 0 and not attempt.prepare(driver):
                os.write(events, encode({"status": 1}))
                sys.stdin.buffer.read()
                break
            if early and index == 1 and hasattr(driver, "warm_up"):
                with suppress(Exception):
                    driver.warm_up()
            status = _perform(driver, attempt, prepared=early)
            os.write(events, b"\n" + encode({"child": None, "status": status}))
    except BrokenPipeError:
        pass
    # The agent would have ended this process, so the agent itself was killed.
    processes.remove_tree(root)
    if attempt and attempt.task.run:
        devices.forget(attempt.task, root)
    os._exit(0)


def _perform(driver: ModuleType, attempt: Attempt, *, prepared: bool) -> int:
    pid = os.fork()
    if pid == 0:
        _child(driver, attempt, prepared)
    try:
        while not (ended := os.waitpid(pid, os.WNOHANG))[0]:
            if select.select([0], [], [], 0.01)[0]:
                raise BrokenPipeError
    finally:
        processes.end_group(pid)
        processes.end_children()
    status = ended[1]
    return -os.WTERMSIG(status) if os.WIFSIGNALED(status) else os.WEXITSTATUS(status)


def _child(driver: ModuleType, attempt: Attempt, prepared: bool) -> NoReturn:
    try:
        os.setpgid(0, 0)
        os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
        attempt.tell(child=os.getpid())
        stack = os.open(attempt.root / "stack", os.O_WRONLY | os.O_CREAT)
        faulthandler.register(signal.SIGUSR1, stack)
        if prepared or attempt.prepare(driver):
            # Only now, and afresh: toolchains install their own handlers as they are imported.
            faulthandler.disable()
            signal.signal(signal.SIGSEGV, signal.SIG_DFL)
            faulthandler.enable(stack)
            _work(driver, attempt)
    except BaseException:
        traceback.print_exc()
    finally:
        os._exit(0)


def _work(driver: ModuleType, attempt: Attempt) -> None:
    if "holders" in attempt.task.options:
        attempt.perform(driver.record)
        return
    watch_reads(attempt)
    if attempt.task.options.get("instances"):
        validate_with_instances(attempt, driver)
    else:
        attempt.perform(driver.validate)
