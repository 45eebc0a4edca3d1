"""Checks an open document whenever it is out of date, and publishes what is to be shown."""

from __future__ import annotations

import asyncio
import time
from collections import defaultdict
from collections.abc import Callable, Iterable
from copy import copy
from pathlib import Path
from typing import NoReturn

from lsprotocol import types

from irlint.lsp.background import Background
from irlint.lsp.calm import Calm
from irlint.lsp.checking import Lane, Result
from irlint.lsp.connection import Connection
from irlint.lsp.diagnostics import Placed, is_in_place
from irlint.lsp.documents import Document
from irlint.lsp.garbage import Collector
from irlint.lsp.positions import Snapshot
from irlint.lsp.tracked import Tracked
from irlint.lsp.verdict import Verdict
from irlint.lsp.watching import Watcher
from irlint.output.text import place
from irlint.project.settings import Overrides
from irlint_checks.core.analysis import Cancelled
from irlint_checks.core.finding import Level, Notice
from irlint_checks.core.wording import internal_error

SLOW_FROM = 1 << 18
"""A document of this many characters is checked apart, so that others do not wait for it."""


class Publisher:
    def __init__(
        self,
        connection: Connection,
        snapshot: Callable[[], Snapshot],
        watcher: Watcher,
        background: Background,
    ) -> None:
        self.configured = asyncio.Event()
        """Clear while the editor is being asked for its first settings."""
        self.configured.set()
        self._connection, self._snapshot = connection, snapshot
        self._watcher, self._background = watcher, background
        self._quick, self._slow = Lane(), Lane()
        self._garbage = Collector()

    def reset(self, overrides: Overrides) -> None:
        for lane in (self._quick, self._slow):
            lane.reset(overrides)

    async def keep_checked(self, tracked: Tracked) -> NoReturn:
        while True:
            await tracked.outdated.wait()
            while (delay := tracked.due - time.monotonic()) > 0:
                await asyncio.sleep(delay)
            if tracked.result is None:
                await self.configured.wait()
                await self._background.catch_up(tracked.document.path)
            tracked.outdated.clear()
            tracked.changed_meanwhile.clear()
            try:
                await self._check(tracked)
            except Cancelled:
                pass
            except Exception as error:
                self._connection.say_once(internal_error(error))
                tracked.result, tracked.calm = None, Calm()
                self.publish(tracked.document, [])
            if not tracked.outdated.is_set():
                tracked.settled.set()
            self._garbage.collect_if_due()

    async def _check(self, tracked: Tracked) -> None:
        document, started = tracked.document, time.time_ns()
        lane = self._slow if document.is_view or document.size >= SLOW_FROM else self._quick
        name = Path(document.path).name
        async with self._connection.working(f"Checking {name}"):
            verdict, seeds = (
                copy(tracked.verdict or Verdict()),
                self._background.seeds.get(document.path, ()),
            )
            is_stale, waits = tracked.outdated.is_set, tracked.calm.waiting(document)
            result = await lane.check(document, self._snapshot(), verdict, seeds, is_stale, waits)
        self._connection.trace(f"checked {name} in {(time.time_ns() - started) // 10**6} ms")
        if tracked.changed_meanwhile & result.checked.dependencies:
            tracked.invalidate()
        if tracked.verdict and tracked.result and tracked.result.requests != result.requests:
            tracked.verdict = None  # it was for other releases or targets
            tracked.invalidate()
        if tracked.outdated.is_set():
            return
        earlier, tracked.result = tracked.result, result
        self._watcher.watch(result.checked.dependencies | result.settings_paths, started)
        self.publish(document, tracked.calm.checked(result).diagnostics())
        self.report_failures(result)
        self._follow_up(document, earlier, result)

    def _follow_up(self, document: Document, earlier: Result | None, result: Result) -> None:
        if earlier and earlier.checked.failure and not result.checked.failure:
            self._connection.forget(_worded(earlier.checked.failure))
        if result.awaited_text and result.awaited_text != (earlier and earlier.awaited_text):
            self._connection.refresh_text(document.uri)
        # An editor asks again by itself only when the text has changed.
        elif earlier and earlier.places.shown is result.places.shown:
            self._connection.refresh_notes()

    def publish(self, document: Document, placed: Iterable[Placed]) -> None:
        found: defaultdict[str, list[types.Diagnostic]] = defaultdict(list)
        for uri, each in placed:
            found[uri].append(each)
        for uri, buffer in document.buffers.items():
            self._connection.publish(uri, found[uri], buffer.version)

    def report_failures(self, result: Result) -> None:
        for notice in result.checked.notices:
            if notice.level is Level.FAILURE and not is_in_place(notice, result.places.shown.path):
                self._connection.say_once(_worded(notice))


def _worded(notice: Notice) -> str:
    return f"{place(notice.location)}: {notice.message}" if notice.location.path else notice.message
