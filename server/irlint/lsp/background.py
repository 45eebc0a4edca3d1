"""Keeps the seeds of the open documents, and the findings of all other files, up to date.

A keystroke is checked at once with the last seeds. The worker checks the callers when typing
pauses, and a document is checked again only if that changes its seeds.
"""

from __future__ import annotations

import asyncio
import pickle
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from typing import NoReturn, Protocol

from irlint.lsp.connection import Connection
from irlint.lsp.watching import Watcher
from irlint.lsp.worker import Findings, Round, Seeds
from irlint_checks.core.finding import Finding
from irlint_checks.core.seed import Seed

MAX_WAIT = 1.0
"""How many seconds a first check or a request waits for the callers, before it does without."""
# With `-P`, no module of the workspace's can stand in for one of irlint's.
_WORKER = (sys.executable, "-P", "-c", "from irlint.lsp.worker import main; main()")


class Owner(Protocol):
    connection: Connection

    def round(self, number: int) -> Round: ...

    def check_again(self, path: str) -> None: ...

    async def show_closed(self, findings: Mapping[str, list[Finding]]) -> None: ...


class Background:
    def __init__(self, owner: Owner, watcher: Watcher) -> None:
        self.seeds: Mapping[str, Sequence[Seed]] = {}
        self._sources: dict[type, set[str]] = {}
        self._owner, self._watcher = owner, watcher
        self._changed: set[str] = set()
        self._waited: set[str] = set()
        self._number, self._due = 0, 0.0
        self._settled = asyncio.Event()
        self._inbox: asyncio.Queue[Seeds | Findings | None] = asyncio.Queue()
        """None says that the round is out of date."""
        self._process: subprocess.Popen[bytes] | None = None
        self._task: asyncio.Task[NoReturn] | None = None

    @property
    def sources(self) -> set[str]:
        """The files that the seeds and the findings come from."""
        return set().union(*self._sources.values())

    def outdate(self, path: str, delay: float = 0.0) -> None:
        self._changed.add(path)
        self._due = time.monotonic() + delay
        self._settled.clear()
        self._inbox.put_nowait(None)
        self._task = self._task or asyncio.create_task(self._keep_up())

    async def catch_up(self, path: str) -> None:
        """Waits a little, and only once, if more than the document's own text has changed."""
        is_behind = path.endswith(".py") and (path not in self.seeds or self._changed - {path})
        if is_behind and path not in self._waited:
            try:
                await asyncio.wait_for(self._settled.wait(), MAX_WAIT)
            except TimeoutError:
                self._waited.add(path)

    async def _keep_up(self) -> NoReturn:
        while True:
            while await self._inbox.get() is not None:
                pass
            while not await self._run_round():
                pass

    async def _run_round(self) -> bool:
        """False if it went out of date."""
        while (delay := self._due - time.monotonic()) > 0:
            await asyncio.sleep(delay)
        while not self._inbox.empty():
            self._inbox.get_nowait()
        self._number += 1
        asked, started = self._owner.round(self._number), time.time_ns()
        await asyncio.to_thread(_send, self._worker(), asked)
        while reply := await self._inbox.get():
            if reply.number == asked.number:
                self._sources[type(reply)] = reply.sources
                self._watcher.watch(reply.sources, started)
                if isinstance(reply, Findings):
                    await self._finish(reply)
                    return True
                self._take_seeds(reply.by_path)
        return False

    def _take_seeds(self, seeds: Mapping[str, Sequence[Seed]]) -> None:
        earlier, self.seeds = self.seeds, seeds
        for path, own in seeds.items():
            if own != earlier.get(path, []):
                self._owner.check_again(path)
        self._changed.clear()
        self._waited.clear()
        self._settled.set()

    async def _finish(self, reply: Findings) -> None:
        if reply.is_spent and self._process:
            spent, self._process = self._process, None
            spent.kill()
            self._worker()
        if reply.crash:
            self._owner.connection.say_once(reply.crash)
            self._settled.set()
        else:
            await self._owner.show_closed(reply.by_path)
            self._owner.connection.trace("checked the workspace")

    def _worker(self) -> subprocess.Popen[bytes]:
        if self._process is None:
            self._process = subprocess.Popen(_WORKER, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
            post = asyncio.get_running_loop().call_soon_threadsafe
            threading.Thread(target=self._listen, args=(self._process, post), daemon=True).start()
        return self._process

    def _listen(self, process: subprocess.Popen[bytes], post: Callable[..., object]) -> None:
        with suppress(EOFError, OSError, pickle.UnpicklingError), process:
            while process.stdout:
                post(self._inbox.put_nowait, pickle.load(process.stdout))
        post(self._lost, process)

    def _lost(self, process: subprocess.Popen[bytes]) -> None:
        """The next change starts another."""
        if process is self._process:
            self._process = None
            crash = f"the check of the other files ended early, with status {process.returncode}"
            self._inbox.put_nowait(Findings(self._number, {}, set(), crash=crash))


def _send(process: subprocess.Popen[bytes], asked: Round) -> None:
    """The listener notices a worker that has died."""
    assert process.stdin is not None
    with suppress(OSError, ValueError):
        pickle.dump(asked, process.stdin)
        process.stdin.flush()
