"""Knows the open documents, and what each edit, file on disk or setting puts out of date."""

from __future__ import annotations

import asyncio
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import partial
from typing import Any, NoReturn, TypeVar

from lsprotocol import types
from pygls.exceptions import JsonRpcContentModified, JsonRpcInvalidParams

from irlint.lsp.background import Background
from irlint.lsp.calm import PAUSE, Shown
from irlint.lsp.checking import Result
from irlint.lsp.closed import Closed
from irlint.lsp.connection import Connection
from irlint.lsp.documents import Document, path_of
from irlint.lsp.positions import Snapshot
from irlint.lsp.publishing import Publisher
from irlint.lsp.settings import ORIGIN, EditorSettings
from irlint.lsp.tracked import Tracked
from irlint.lsp.verdict import Verdict
from irlint.lsp.watching import Watcher
from irlint.lsp.worker import Round
from irlint.project.schedule import is_python
from irlint_checks.core.analysis import Cancelled
from irlint_checks.core.finding import Finding
from irlint_checks.core.seed import Seed
from irlint_checks.core.wording import UsageError

DEBOUNCE = 0.03
POLL_INTERVAL = 1.0
BACKGROUND_DELAY = 0.3
WORKSPACE_PAUSE = 3 * PAUSE
"""A short pause in mid-statement must not put findings into files that are not open."""

_T = TypeVar("_T")


class Session:
    def __init__(self, connection: Connection) -> None:
        self.connection = connection
        self.settings = EditorSettings()
        self._open: dict[str, Tracked] = {}
        self._watcher = Watcher()
        self._background = Background(self, self._watcher)
        self._closed = Closed(connection, self.snapshot)
        self.publisher = Publisher(connection, self.snapshot, self._watcher, self._background)
        self._polling: asyncio.Task[NoReturn] | None = None

    def start(self) -> None:
        """Checks the workspace, and from then on follows the disk."""
        self._polling = self._polling or asyncio.create_task(self._keep_polling())
        self._background.outdate("")

    def open(self, document: Document) -> None:
        if earlier := self._open.get(document.uri):
            earlier.end()
        tracked = self._open[document.uri] = Tracked(document)
        tracked.task = asyncio.create_task(self.publisher.keep_checked(tracked))
        self._polling = self._polling or asyncio.create_task(self._keep_polling())
        self._closed.publish()
        self.poll()
        self._changed(document.path)

    def change(
        self,
        buffer: types.VersionedTextDocumentIdentifier,
        changes: Sequence[types.TextDocumentContentChangeEvent],
    ) -> None:
        tracked = self.tracked(uri := buffer.uri)
        if not (tracked and changes and uri in tracked.document.buffers):
            return
        document = tracked.document
        moves = document.change(uri, buffer.version, changes)
        statement = document.statement_at(uri, moves[-1].cursor)
        last = tracked.current
        tracked.calm.edited(uri, moves, statement, last)
        if document.is_view or (last and last.is_fixed_in(document.source)):
            tracked.calm.release()
        tracked.stop_waiting()
        self._drop_verdicts(document.path)
        if tracked.calm.is_typing:
            tracked.invalidate(DEBOUNCE)
            if is_python(document.path):
                self._background.outdate(document.path, WORKSPACE_PAUSE)
            tracked.pause = asyncio.get_running_loop().call_later(PAUSE, self._paused, tracked)
        else:
            self._changed(document.path, DEBOUNCE)

    def arrange(self, uri: str, change: types.NotebookDocumentCellChanges) -> None:
        if tracked := self._open.get(uri):
            document, before = tracked.document, tracked.document.source.text
            document.arrange(change)
            for closed in (change.structure and change.structure.did_close) or ():
                self.connection.publish(closed.uri, [])
            if change.structure or document.source.text != before:
                tracked.calm.release()
                self._drop_verdicts(document.path)
                self._changed(document.path)

    def saved(self, uri: str) -> None:
        if tracked := self.tracked(uri):
            tracked.calm.release()
            if not tracked.current or tracked.current.holds_back:
                tracked.invalidate()
            self._paused(tracked)
            self._background.outdate(tracked.document.path)
        self.poll([str(path_of(uri))])

    def close(self, uri: str) -> None:
        if tracked := self._open.pop(uri, None):
            tracked.end()
            for each in tracked.document.buffers:
                self.connection.publish(each, [])
            self._closed.publish()
            self.poll([tracked.document.path])

    def tracked(self, uri: str) -> Tracked | None:
        """By the address of a document, or of one of its cells."""
        cells = (each for each in self._open.values() if uri in each.document.buffers)
        return self._open.get(uri) or next(cells, None)

    def configure(self, table: Any) -> None:
        """Bad settings leave the last good ones in force."""
        try:
            settings = EditorSettings.parse(table, self.connection.workspace.root_path)
        except UsageError as error:
            self.connection.say_once(f"in {ORIGIN}: {error}")
            return
        self.use(settings)

    def use(self, settings: EditorSettings) -> None:
        if settings != self.settings:
            self.settings = settings
            self._start_afresh()

    def poll(self, reported: Iterable[str] = ()) -> None:
        """Takes in what has changed on disk, and the paths that the editor says have."""
        results = [tracked.result for tracked in self._open.values() if tracked.result]
        settings = {path for result in results for path in result.settings_paths}
        dependencies = (result.checked.dependencies for result in results)
        self._watcher.keep_only(settings.union(self._background.sources, *dependencies))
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
        if (tracked := self.tracked(uri)) is None:
            return None
        revision = tracked.document.revision
        await self._background.catch_up(tracked.document.path)
        while not tracked.settled.is_set():
            await tracked.settled.wait()
        if tracked.document.revision != revision:
            raise JsonRpcContentModified
        return tracked.result if self.tracked(uri) is tracked else None

    async def show(self, uri: str, work: Callable[[Shown], _T]) -> _T | None:
        """Does some work on the result that the editor is shown, which may be an older one."""
        tracked = self.tracked(uri)
        if not (await self.result(uri) and tracked and (shown := tracked.calm.shown)):
            return None
        value = await shown.result.lane.run(partial(work, shown))
        self.publisher.report_failures(shown.result)
        return value

    async def answer(self, uri: str, work: Callable[[Result], _T]) -> _T | None:
        """Does some work on the current result, and again if that is out of date by then."""
        text = None
        while result := await self.result(uri):
            text = text or result.places.shown.text
            if text != result.places.shown.text:
                raise JsonRpcContentModified
            try:
                value = await result.lane.run(
                    partial(work, result), partial(getattr, result, "is_stale")
                )
            except Cancelled:
                continue
            self.publisher.report_failures(result)
            if not result.is_stale:
                return value
        return None

    async def open_result(self, uri: str) -> Result:
        if (result := await self.result(uri)) is None:
            raise JsonRpcInvalidParams(f"{uri} is not open in irlint")
        return result

    def expect_verdict(self, uri: str) -> Callable[[Verdict], bool]:
        """Gives a way to show what the real toolchain finds, unless the text changes first."""
        tracked = self.tracked(uri)
        assert tracked is not None
        tracked.calm.release()
        awaited = tracked.verdict = Verdict()

        def show(verdict: Verdict) -> bool:
            vars(awaited).update(vars(verdict))
            tracked.invalidate()
            return tracked.verdict is awaited

        return show

    def seeds(self, path: str) -> Sequence[Seed]:
        return self._background.seeds.get(path, ())

    def snapshot(self) -> Snapshot:
        documents = [tracked.document for tracked in self._open.values()]
        return Snapshot(
            self.connection.encoding,
            {d.path: d.source for d in documents if not (d.is_view or d.too_large)},
            {d.path: d.uri for d in documents},
            {d.path: d.cells for d in documents if d.cells},
            {b.uri: b.version for d in documents for b in d.buffers.values()},
        )

    def round(self, number: int) -> Round:
        snapshot, connection = self.snapshot(), self.connection
        unsaved = {path: each.text for path, each in snapshot.unsaved.items() if is_python(path)}
        folders = connection.folders() if self.settings.workspace else []
        return Round(number, self.settings.overrides, unsaved, list(snapshot.uris), folders)

    def check_again(self, path: str) -> None:
        for tracked in self._open.values():
            if tracked.document.path == path:
                tracked.invalidate()

    async def show_closed(self, findings: Mapping[str, list[Finding]]) -> None:
        await self._closed.show(findings)

    def _paused(self, tracked: Tracked) -> None:
        tracked.calm.paused()
        if tracked.pause:
            tracked.stop_waiting()
            self._invalidate(tracked.document.path, besides=tracked)
        earlier = tracked.calm.shown
        if (result := tracked.current) and earlier and earlier.result is not result:
            self.publisher.publish(tracked.document, tracked.calm.checked(result).diagnostics())
            self.connection.refresh_notes()

    def _changed(self, path: str, delay: float = 0.0) -> None:
        if is_python(path) or not delay:
            self._background.outdate(path, delay and BACKGROUND_DELAY)
        self._invalidate(path, delay)

    def _invalidate(self, path: str, delay: float = 0.0, besides: Tracked | None = None) -> None:
        for tracked in (each for each in self._open.values() if each is not besides):
            if tracked.document.path == path or tracked.depends_on({path}):
                tracked.invalidate(delay)
            elif not tracked.settled.is_set():
                tracked.changed_meanwhile.add(path)

    def _drop_verdicts(self, path: str) -> None:
        for tracked in self._open.values():
            if tracked.document.path == path or tracked.depends_on({path}):
                tracked.verdict = None

    def _start_afresh(self) -> None:
        self.publisher.reset(self.settings.overrides)
        if self._polling:
            self._background.outdate("")
        for tracked in self._open.values():
            tracked.calm.release()
            tracked.invalidate()

    async def _keep_polling(self) -> NoReturn:
        while True:
            await asyncio.sleep(POLL_INTERVAL)
            self.poll()
