"""Keeps the seeds of the open documents up to date, in the background.

A keystroke is checked at once with the last seeds. The callers are checked when typing pauses, and
a document is checked again only if that changes its seeds.
"""

from __future__ import annotations

import asyncio
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from typing import NoReturn

from irlint.lsp.checking import Lane, Snapshot
from irlint.lsp.watching import Watcher
from irlint_checks.core.analysis import Cancelled
from irlint_checks.core.seed import Seed

PAUSE = 0.3
MAX_WAIT = 1.0
"""How many seconds a first check or a request waits for the callers, before it does without."""


class Callers:
    def __init__(
        self,
        snapshot: Callable[[], Snapshot],
        watcher: Watcher,
        on_change: Callable[[str], None],
        on_error: Callable[[Exception], None],
    ) -> None:
        self.lane = Lane()
        self.seeds: Mapping[str, Sequence[Seed]] = {}
        self.sources: set[str] = set()
        """The files that the seeds come from."""
        self._snapshot, self._on_change, self._on_error = snapshot, on_change, on_error
        self._watcher = watcher
        self._changed: set[str] = set()
        self._pause = 0.0
        self._outdated, self._settled = asyncio.Event(), asyncio.Event()
        self._task: asyncio.Task[NoReturn] | None = None

    def outdate(self, path: str, *, typing: bool = False) -> None:
        self._changed.add(path)
        self._pause = PAUSE if typing else 0.0
        self._settled.clear()
        self._outdated.set()
        self._task = self._task or asyncio.create_task(self._keep_up())

    async def catch_up(self, path: str) -> None:
        """Waits a little if more than the document's own text has changed."""
        if path.endswith(".py") and (path not in self.seeds or self._changed - {path}):
            with suppress(TimeoutError):
                await asyncio.wait_for(self._settled.wait(), MAX_WAIT)

    async def _keep_up(self) -> NoReturn:
        while True:
            await self._outdated.wait()
            self._outdated.clear()
            await asyncio.sleep(self._pause)
            earlier, started = self.seeds, time.time_ns()
            try:
                self.seeds, self.sources = await self.lane.seeds(
                    self._snapshot(), self._outdated.is_set
                )
            except Cancelled:
                continue
            except Exception as error:
                self._on_error(error)
            self._watcher.watch(self.sources, started)
            for path, seeds in self.seeds.items():
                if seeds != earlier.get(path, []):
                    self._on_change(path)
            if not self._outdated.is_set():
                self._changed.clear()
                self._settled.set()
