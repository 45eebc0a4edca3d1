"""The command `irlint.validate`: the real toolchain's verdict on a document's unsaved text."""

from __future__ import annotations

import asyncio
import threading
from pathlib import Path
from typing import TYPE_CHECKING

from lsprotocol import types

from irlint.engine import Engine
from irlint.lsp.session import Session
from irlint_checks.core.finding import Level, Severity
from irlint_grammars.source import Source

if TYPE_CHECKING:
    from irlint.runner.validation import Validation

VALIDATE = "irlint.validate"


_under_way: set[str] = set()


async def validate(session: Session, uri: str, runner: str | None = None) -> None:
    source = (await session.open_result(uri)).checked.source
    connection, name = session.connection, Path(source.path).name
    if uri in _under_way:
        connection.say(f"{name} is being validated already")
        return
    _under_way.add(uri)
    try:
        show = session.expect_verdict(uri)
        done = await _run(session, source, runner or session.settings.runner)
    finally:
        _under_way.discard(uri)
    if done.cancelled:
        return
    summary = done.summary if show(done.findings) else f"before your last edit: {done.summary}"
    if failures := [notice.message for notice in done.notices if notice.level is Level.FAILURE]:
        connection.say(f"no verdict on {name}: {'; '.join(failures)}", types.MessageType.Error)
    elif any(finding.severity is Severity.ERROR for finding in done.findings):
        connection.say(summary, types.MessageType.Warning)
    else:
        connection.say(summary)


async def _run(session: Session, source: Source, runner: str | None) -> Validation:
    from irlint.runner.validation import validate_source

    loop, cancel = asyncio.get_running_loop(), threading.Event()
    engine = Engine(session.settings.overrides, session.snapshot().unsaved)
    title = f"Validating {Path(source.path).name}"
    async with session.connection.working(title, cancel.set) as report:

        def on_progress(message: str) -> None:
            loop.call_soon_threadsafe(report, message)

        try:
            return await asyncio.to_thread(
                validate_source,
                engine,
                source,
                runner=runner,
                on_progress=on_progress,
                cancel=cancel,
            )
        finally:
            cancel.set()  # the job must not outlive a request that was cancelled
