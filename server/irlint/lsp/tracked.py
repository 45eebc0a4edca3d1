"""An open document, and how far its check is behind."""

from __future__ import annotations

import asyncio
import time
from dataclasses import dataclass, field
from typing import NoReturn

from irlint.lsp.calm import Calm
from irlint.lsp.checking import Result
from irlint.lsp.documents import Document
from irlint.lsp.verdict import Verdict


@dataclass
class Tracked:
    document: Document
    task: asyncio.Task[NoReturn] = field(init=False)
    result: Result | None = None
    """The newest."""
    calm: Calm = field(default_factory=Calm)
    pause: asyncio.TimerHandle | None = None
    """Goes off when typing has paused. Until then, other files have not heard of the edits."""
    settled: asyncio.Event = field(default_factory=asyncio.Event)
    outdated: asyncio.Event = field(default_factory=asyncio.Event)
    due: float = 0.0
    changed_meanwhile: set[str] = field(default_factory=set)
    """The paths that changed during the check, before its dependencies were known."""
    verdict: Verdict | None = None
    """What the real toolchain found, until the text changes."""

    @property
    def current(self) -> Result | None:
        return None if self.result and self.result.is_stale else self.result

    def invalidate(self, delay: float = 0.0) -> None:
        self.due = time.monotonic() + delay
        self.settled.clear()
        self.outdated.set()
        if self.result:
            self.result.is_stale = True

    def stop_waiting(self) -> None:
        if self.pause:
            self.pause.cancel()
            self.pause = None

    def end(self) -> None:
        self.invalidate()
        self.stop_waiting()
        self.task.cancel()
        self.settled.set()

    def depends_on(self, paths: set[str]) -> bool:
        return self.result is not None and not paths.isdisjoint(self.result.checked.dependencies)
