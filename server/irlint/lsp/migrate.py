"""The command `irlint.migrate`: moves a script or a tuning database to another TVM release."""

from __future__ import annotations

import asyncio
from collections.abc import Sequence
from pathlib import Path

from lsprotocol import types
from pygls.exceptions import JsonRpcContentModified

from irlint import migration
from irlint.engine import Engine
from irlint.lsp.checking import Result
from irlint.lsp.edits import apply
from irlint.lsp.session import Session
from irlint.output.text import place
from irlint.project.files import file_source
from irlint_checks.core.finding import Finding
from irlint_checks.core.migration import Leftover, MigrationError, Rewrite
from irlint_checks.core.toolchains import Release
from irlint_checks.core.wording import UsageError, counted
from irlint_grammars.edits import TextEdit

MIGRATE = "irlint.migrate"


def offer(finding: Finding, result: Result) -> types.Command | None:
    if found := migration.offer(result.checked, finding):
        uri = result.places.uri(result.checked.source.path)
        arguments = [uri, f"tvm={found.release.label}"]
        return types.Command(found.title, MIGRATE, arguments=arguments)
    return None


async def migrate(session: Session, uri: str, to: str) -> None:
    connection = session.connection
    result = await session.open_result(uri)
    source = result.checked.source
    try:
        release = migration.destination(to)
        async with connection.working(f"Migrating {Path(source.path).name}"):
            plan = await result.lane.run(lambda: migration.plan(result.engine, source, release))
            migration.require_own(result.engine, plan)
            if all(rewrite.edits is not None for rewrite in plan):
                done, leftovers = await _edit(session, result, plan)
            else:
                done, leftovers = await asyncio.to_thread(_write, result, plan, release)
    except MigrationError as error:
        reason = f"{place(error.leftover.location)}: {error}"
        connection.say(f"nothing was migrated: {reason}", types.MessageType.Error)
    except (OSError, UsageError) as error:
        connection.say(f"nothing was migrated: {error}", types.MessageType.Error)
    else:
        _report(session, done, leftovers)
        session.poll()


async def _edit(
    session: Session, result: Result, plan: Sequence[Rewrite]
) -> tuple[str, list[Leftover]]:
    """A script changes in the editor, where it can be undone."""
    name = Path(result.checked.source.path).name
    edits = [edit for one in plan for edit in one.edits or () if isinstance(edit, TextEdit)]
    leftovers = [piece for one in plan for piece in one.pieces() if isinstance(piece, Leftover)]
    if not edits:
        return f"nothing in {name} can be migrated mechanically", leftovers
    if result.is_stale:
        raise JsonRpcContentModified
    await apply(edits, "Migrate", result.places, session.connection)
    return f"migrated {name}", leftovers


def _write(result: Result, plan: Sequence[Rewrite], release: Release) -> tuple[str, list[Leftover]]:
    """A database changes on disk, since its files must change together."""
    for path in (Path(rewrite.source.path) for rewrite in plan):
        unsaved = result.places.snapshot.unsaved.get(str(path))
        if unsaved and not (path.is_file() and unsaved.lines == file_source(path).lines):
            raise UsageError(f"save {path.name} first")
    engine = Engine(result.engine.settings.overrides)
    on_disk = file_source(Path(result.checked.source.path))
    done = migration.write(migration.plan(engine, on_disk, release))
    if not done.changed:
        return "nothing in the database can be migrated mechanically", done.leftovers
    files = (f"migrated {file.path.name}{file.remarks}" for file in done.changed)
    return "; ".join(files), done.leftovers


def _report(session: Session, done: str, leftovers: Sequence[Leftover]) -> None:
    connection = session.connection
    if not leftovers:
        connection.say(done)
        return
    lines = [f"{place(location)}: {reason}" for location, reason in leftovers]
    for line in lines:
        connection.log(f"left to do, at its place before the migration: {line}")
    left = f"{counted(len(lines), 'place')} left for you, listed in the log, first {lines[0]}"
    connection.say(f"{done}; {left}", types.MessageType.Warning)
