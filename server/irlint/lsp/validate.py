"""The real toolchain's verdict on a document: by the command `irlint.validate`, or on each save."""

from __future__ import annotations

import asyncio
import threading
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from functools import cached_property, partial
from pathlib import Path
from typing import TYPE_CHECKING

from lsprotocol import types
from pygls.exceptions import JsonRpcContentModified

from irlint.engine import Engine
from irlint.lsp.session import Session
from irlint.lsp.verdict import Verdict
from irlint.lsp.wording import for_editor
from irlint.project.schedule import is_python
from irlint_checks.core.finding import Level, Location, Related, Severity
from irlint_grammars.python.notebook import Notebook, is_notebook
from irlint_grammars.source import Source

if TYPE_CHECKING:
    from irlint.runner.validation import Validation
    from irlint.runner.warm import Warm

VALIDATE = "irlint.validate"


class Validator:
    """Validations take turns on one warm toolchain."""

    def __init__(self, session: Session) -> None:
        self._session = session
        self._turn = asyncio.Lock()
        self._asked: set[str] = set()
        self._saves: dict[str, object] = {}
        """A token for each document's newest save."""
        self._gives_way_to: Callable[[str], bool] = lambda _: False
        """Whether what is running ends when that document is saved."""
        self._tasks: set[asyncio.Task[None]] = set()

    @cached_property
    def _warm(self) -> Warm:
        from irlint.runner.warm import Warm

        return Warm()

    async def validate(self, uri: str, runner: str | None = None) -> None:
        self._session.settings.require_trust()
        source = (await self._session.open_result(uri)).checked.source
        connection, name = self._session.connection, Path(source.path).name
        if uri in self._asked:
            connection.say(f"{name} is being validated already")
            return
        self._asked.add(uri)
        try:
            show = self._session.expect_verdict(uri)
            self._make_way(uri)
            async with self._turn:
                done = await self._run(source, runner, nvcc=True, asked=True)
        finally:
            self._asked.discard(uri)
        if done.cancelled:
            return
        is_current = show(_verdict(done, source))
        summary = done.summary if is_current else f"before your last edit: {done.summary}"
        if failures := _failures(done, f" on {name}"):
            connection.say(failures, types.MessageType.Error)
        elif any(finding.severity is Severity.ERROR for finding in done.findings):
            connection.say(summary, types.MessageType.Warning)
        else:
            connection.say(summary)

    def saved(self, uri: str) -> None:
        if self._session.settings.validate_on_save:
            self._saves[uri] = object()
            self._make_way(uri)
            task = asyncio.create_task(self._after_save(uri, self._saves[uri]))
            self._tasks.add(task)
            task.add_done_callback(self._tasks.discard)

    async def _after_save(self, uri: str, token: object) -> None:
        """The verdict comes first. The CUDA compiler takes longer, and adds to it afterwards."""
        session, result = self._session, None
        with suppress(JsonRpcContentModified):
            result = await session.result(uri)
        # A file that only calls kernels is a program, which nobody has asked to run.
        if result is None or not (report := result.checked.report):
            return
        if is_python(report.source.path) and not report.units():
            return
        source, show = result.checked.source, session.expect_verdict(uri)
        for nvcc in (False, True):
            async with self._turn:
                if self._saves[uri] is not token or not session.settings.validate_on_save:
                    return
                self._gives_way_to = (lambda _: True) if nvcc else uri.__eq__
                done = await self._run(source, None, nvcc=nvcc, asked=False)
            if done.cancelled or not show(_verdict(done, source)):
                return
            session.connection.log(f"{Path(source.path).name}: {_failures(done) or done.summary}")
            if not done.put_off:
                return

    def _make_way(self, uri: str) -> None:
        if self._gives_way_to(uri):
            self._warm.superseded.set()

    async def _run(
        self, source: Source, runner: str | None, *, nvcc: bool, asked: bool
    ) -> Validation:
        from irlint.runner.validation import validate_source

        session, loop, cancel = self._session, asyncio.get_running_loop(), threading.Event()
        script, _ = _as_script(source)
        unsaved = {
            **session.snapshot().unsaved,
            **({} if script is source else {script.path: script}),
        }
        engine = Engine(session.settings.overrides, unsaved)
        self._warm.superseded.clear()
        title = f"Validating {Path(source.path).name}"
        async with session.connection.working(title, cancel.set) as report:

            def on_progress(message: str) -> None:
                loop.call_soon_threadsafe(report, message)

            work = partial(
                validate_source,
                engine,
                script,
                runner=runner or session.settings.runner,
                on_progress=on_progress,
                cancel=cancel,
                seeds=session.seeds(source.path),
                warm=self._warm,
                nvcc=nvcc,
                asked=asked,
            )
            try:
                return await asyncio.to_thread(work)
            finally:
                cancel.set()  # the job must not outlive a request that was cancelled
                self._gives_way_to = lambda _: False


def _failures(done: Validation, subject: str = "") -> str:
    text = "; ".join(notice.message for notice in done.notices if notice.level is Level.FAILURE)
    if text.startswith("no verdict from"):
        return text.replace(" from", f"{subject} from", 1)
    return text and f"no verdict{subject}: {text}"


def _as_script(source: Source) -> tuple[Source, Callable[[Location], Location]]:
    """A notebook's cells are validated as one script. The function leads back from that."""
    if not is_notebook(source.path):
        return source, lambda location: location
    notebook = Notebook(source)
    script = Source.from_text(f"{source.path.rpartition('.')[0]}_cells.py", notebook.code.text)

    def back(location: Location) -> Location:
        if location.path != script.path:
            return location
        return Location(source.path, location.span and notebook.outer_span(location.span))

    return script, back


def _verdict(done: Validation, source: Source) -> Verdict:
    """A lens says what came of it, so that silence after a save is never taken for a pass."""
    _, back = _as_script(source)
    findings = [
        replace(
            each,
            location=back(each.location),
            related=tuple(Related(back(at), text) for at, text in each.related),
        )
        for each in done.findings
    ]
    notes = [n._replace(location=back(n.location)) for each in done.kernels for n in each.notes()]
    sources: dict[int, list[str]] = {}
    figures: dict[int, str] = {}
    for kernel in sorted(done.kernels, key=lambda each: each.load, reverse=True):
        if span := back(kernel.location).span:
            sources.setdefault(span.line, []).append(kernel.source)
            figures.setdefault(span.line, kernel.summary())
    failures = _failures(done)
    summary = failures or ("" if figures else done.summary)
    return Verdict(findings, notes, sources, figures, for_editor(summary), bool(failures))
