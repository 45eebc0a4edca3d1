"""Keeps the diagnostics of every open document true to its text, its imports and the settings."""

from __future__ import annotations

import asyncio
import time
from collections.abc import Callable, Iterable, Sequence
from copy import copy
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any, NoReturn, TypeVar

from lsprotocol import types
from pygls.exceptions import JsonRpcContentModified, JsonRpcInvalidParams

from irlint.lsp.callers import Callers
from irlint.lsp.checking import Lane, Result, Snapshot
from irlint.lsp.connection import Connection
from irlint.lsp.diagnostics import is_in_place
from irlint.lsp.documents import Document
from irlint.lsp.garbage import Collector
from irlint.lsp.settings import ORIGIN, EditorSettings
from irlint.lsp.verdict import Verdict
from irlint.lsp.watching import Watcher
from irlint.output.text import place
from irlint.project.schedule import is_python
from irlint_checks.core.analysis import Cancelled
from irlint_checks.core.finding import Level, Notice
from irlint_checks.core.seed import Seed
from irlint_checks.core.wording import UsageError, internal_error

DEBOUNCE = 0.03
POLL_INTERVAL = 1.0
TYPING_PAUSE = 1.5
"""After this many seconds, a name that was being typed is taken to be finished."""
SLOW_FROM = 1 << 18
"""A document of this many characters is checked apart, so that others do not wait for it."""

_T = TypeVar("_T")


@dataclass
class _Tracked:
    """An open document, and how far its check is behind."""

    document: Document
    task: asyncio.Task[NoReturn] = field(init=False)
    result: Result | None = None
    """The last one published."""
    settled: asyncio.Event = field(default_factory=asyncio.Event)
    outdated: asyncio.Event = field(default_factory=asyncio.Event)
    due: float = 0.0
    changed_meanwhile: set[str] = field(default_factory=set)
    """The paths that changed during the check, before its dependencies were known."""
    verdict: Verdict | None = None
    """What the real toolchain found, until the text changes."""

    def invalidate(self, delay: float = 0.0) -> None:
        self.due = time.monotonic() + delay
        self.settled.clear()
        self.outdated.set()
        if self.result:
            self.result.is_stale = True

    def stop_typing(self, result: Result) -> None:
        if not result.is_stale:
            self.document.typing_at = None
            self.invalidate()

    def end(self) -> None:
        self.invalidate()
        self.task.cancel()
        self.settled.set()

    def depends_on(self, paths: set[str]) -> bool:
        return self.result is not None and not paths.isdisjoint(self.result.checked.dependencies)


class Session:
    def __init__(self, connection: Connection) -> None:
        self.connection = connection
        self.settings = EditorSettings()
        self._open: dict[str, _Tracked] = {}
        self._quick, self._slow = Lane(), Lane()
        self._watcher = Watcher()
        self._callers = Callers(self.snapshot, self._watcher, self._check_again, self._report_crash)
        self._garbage = Collector()
        self._polling: asyncio.Task[NoReturn] | None = None

    def open(self, params: types.DidOpenTextDocumentParams) -> None:
        item, connection = params.text_document, self.connection
        if earlier := self._open.get(item.uri):
            earlier.end()
        document = Document(item, connection.encoding, connection.workspace.root_path)
        tracked = self._open[item.uri] = _Tracked(document)
        tracked.task = asyncio.create_task(self._keep_checked(tracked))
        self._polling = self._polling or asyncio.create_task(self._keep_polling())
        self.poll()
        self._changed(document.path)

    def change(self, params: types.DidChangeTextDocumentParams) -> None:
        if tracked := self._open.get(params.text_document.uri):
            tracked.document.change(params)
            self._drop_verdicts(tracked.document.path)
            self._changed(tracked.document.path, DEBOUNCE)

    def close(self, params: types.DidCloseTextDocumentParams) -> None:
        if tracked := self._open.pop(uri := params.text_document.uri, None):
            tracked.end()
            self.connection.text_document_publish_diagnostics(
                types.PublishDiagnosticsParams(uri, [])
            )
            self.poll([tracked.document.path])

    def configure(self, table: Any) -> None:
        """Bad settings leave the last good ones in force."""
        try:
            settings = EditorSettings.parse(table, self.connection.workspace.root_path)
        except UsageError as error:
            self.connection.say_once(f"in {ORIGIN}: {error}")
            return
        if settings != self.settings:
            self.settings = settings
            self._start_afresh()

    def poll(self, reported: Iterable[str] = ()) -> None:
        """Takes in what has changed on disk, and the paths that the editor says have."""
        results = [tracked.result for tracked in self._open.values() if tracked.result]
        settings = {path for result in results for path in result.settings_paths}
        dependencies = (result.checked.dependencies for result in results)
        self._watcher.keep_only(settings.union(self._callers.sources, *dependencies))
        seen = self._watcher.changed()
        changed = seen.union(reported)
        if changed & settings:
            self._start_afresh()
        unsaved = {t.document.path for t in self._open.values() if not t.document.is_view}
        for path in seen - unsaved:
            self._drop_verdicts(path)
        for path in changed:
            if path not in unsaved:
                self._changed(path)

    async def result(self, uri: str) -> Result | None:
        """The result for the text as it is now, once there is one. None if it is not open."""
        if (tracked := self._open.get(uri)) is None:
            return None
        version = tracked.document.version
        await self._callers.catch_up(tracked.document.path)
        while not tracked.settled.is_set():
            await tracked.settled.wait()
        if tracked.document.version != version:
            raise JsonRpcContentModified
        return tracked.result if self._open.get(uri) is tracked else None

    async def answer(self, uri: str, work: Callable[[Result], _T]) -> _T | None:
        """Does some work on the current result, and again if that is out of date by then."""
        shown = None
        while result := await self.result(uri):
            shown = shown or result.places.shown
            if shown is not result.places.shown:
                raise JsonRpcContentModified
            try:
                value = await result.lane.run(partial(work, result))
            except Cancelled:
                continue
            self._report_failures(result)
            if not result.is_stale:
                return value
        return None

    async def open_result(self, uri: str) -> Result:
        if (result := await self.result(uri)) is None:
            raise JsonRpcInvalidParams(f"{uri} is not open in irlint")
        return result

    def expect_verdict(self, uri: str) -> Callable[[Verdict], bool]:
        """Gives a way to show what the real toolchain finds, unless the text changes first."""
        tracked = self._open[uri]
        awaited = tracked.verdict = Verdict()

        def show(verdict: Verdict) -> bool:
            vars(awaited).update(vars(verdict))
            tracked.invalidate()
            return tracked.verdict is awaited

        return show

    def seeds(self, path: str) -> Sequence[Seed]:
        return self._callers.seeds.get(path, ())

    def snapshot(self) -> Snapshot:
        documents = [tracked.document for tracked in self._open.values()]
        return Snapshot(
            self.connection.encoding,
            {d.path: d.source for d in documents if not (d.is_view or d.too_large)},
            {d.path: d.uri for d in documents},
            {d.path: d.version for d in documents},
        )

    def _report_failures(self, result: Result) -> None:
        for notice in result.checked.notices:
            if notice.level is Level.FAILURE and not is_in_place(notice, result.places.shown.path):
                self.connection.say_once(_worded(notice))

    def _report_crash(self, error: Exception) -> None:
        self.connection.say_once(internal_error(error))

    def _changed(self, path: str, delay: float = 0.0) -> None:
        if is_python(path):
            self._callers.outdate(path, typing=bool(delay))
        for tracked in self._open.values():
            if tracked.document.path == path or tracked.depends_on({path}):
                tracked.invalidate(delay)
            elif not tracked.settled.is_set():
                tracked.changed_meanwhile.add(path)

    def _check_again(self, path: str) -> None:
        for tracked in self._open.values():
            if tracked.document.path == path:
                tracked.invalidate()

    def _drop_verdicts(self, path: str) -> None:
        for tracked in self._open.values():
            if tracked.document.path == path or tracked.depends_on({path}):
                tracked.verdict = None

    def _start_afresh(self) -> None:
        for lane in (self._quick, self._slow, self._callers.lane):
            lane.reset(self.settings.overrides)
        if self._open:
            self._callers.outdate("")
        for tracked in self._open.values():
            tracked.invalidate()

    async def _keep_polling(self) -> NoReturn:
        while True:
            await asyncio.sleep(POLL_INTERVAL)
            self.poll()

    async def _keep_checked(self, tracked: _Tracked) -> NoReturn:
        while True:
            await tracked.outdated.wait()
            while (delay := tracked.due - time.monotonic()) > 0:
                await asyncio.sleep(delay)
            if tracked.result is None:
                await self._callers.catch_up(tracked.document.path)
            tracked.outdated.clear()
            tracked.changed_meanwhile.clear()
            try:
                await self._check(tracked)
            except Cancelled:
                pass
            except Exception as error:
                self._report_crash(error)
                tracked.result = None
                self._publish(tracked.document, [])
            if not tracked.outdated.is_set():
                tracked.settled.set()
            self._garbage.collect_if_due()

    async def _check(self, tracked: _Tracked) -> None:
        document, started = tracked.document, time.time_ns()
        lane = self._slow if document.is_view or document.size >= SLOW_FROM else self._quick
        name = Path(document.path).name
        async with self.connection.working(f"Checking {name}"):
            verdict, seeds = copy(tracked.verdict or Verdict()), self.seeds(document.path)
            result = await lane.check(
                document, self.snapshot(), verdict, seeds, tracked.outdated.is_set
            )
        self.connection.trace(f"checked {name} in {(time.time_ns() - started) // 10**6} ms")
        if tracked.changed_meanwhile & result.checked.dependencies:
            tracked.invalidate()
        if tracked.outdated.is_set():
            return
        earlier, tracked.result = tracked.result, result
        self._watcher.watch(result.checked.dependencies | result.settings_paths, started)
        self._publish(document, result.diagnostics)
        self._report_failures(result)
        self._follow_up(document, earlier, result)
        if result.holds_back:
            asyncio.get_running_loop().call_later(TYPING_PAUSE, tracked.stop_typing, result)

    def _follow_up(self, document: Document, earlier: Result | None, result: Result) -> None:
        if earlier and earlier.checked.failure and not result.checked.failure:
            self.connection.forget(_worded(earlier.checked.failure))
        if result.awaited_text and result.awaited_text != (earlier and earlier.awaited_text):
            self.connection.refresh_text(document.uri)
        # An editor asks again by itself only when the text has changed.
        elif earlier and earlier.places.shown is result.places.shown:
            self.connection.refresh_notes()

    def _publish(self, document: Document, found: list[types.Diagnostic]) -> None:
        self.connection.text_document_publish_diagnostics(
            types.PublishDiagnosticsParams(document.uri, found, document.version)
        )


def _worded(notice: Notice) -> str:
    return f"{place(notice.location)}: {notice.message}" if notice.location.path else notice.message
