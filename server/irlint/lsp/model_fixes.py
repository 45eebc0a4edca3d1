"""Fixes a binary model on disk, as its text cannot be edited."""

from __future__ import annotations

import hashlib
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

from lsprotocol import types

from irlint.fixing import fix
from irlint.lsp.checking import Result
from irlint.lsp.session import Session
from irlint.project.files import on_disk
from irlint.writing import Change, write
from irlint_checks.core.finding import Fix
from irlint_grammars.edits import apply_edits, chunks
from irlint_grammars.source import Source

FIX_MODEL = "irlint.fixModel"
CHOOSE_FIX = "irlint.chooseFix"
MAX_LENSES = 200


def key_of(found: Fix) -> str:
    return hashlib.sha256(ascii(found).encode()).hexdigest()[:16]


def title_of(found: Fix) -> str:
    return found.title if found.safe else f"{found.title} (may change results)"


def lenses(result: Result) -> Iterator[tuple[types.Location, types.Command]]:
    """VS Code offers no quick fix in a text that is read-only."""
    places, findings = result.places, enumerate(result.checked.findings)
    fixable = ((index, each) for index, each in findings if each.proposals and places.locate)
    for index, finding in islice(fixable, MAX_LENSES):
        arguments = [places.uri(places.shown.path), str(index)]
        command = types.Command(f"Fix {finding.rule}", CHOOSE_FIX, arguments=arguments)
        yield places.location(finding.location), command


async def choose_fix(session: Session, uri: str, index: str) -> None:
    def work(result: Result) -> dict[str, list[str]]:
        findings = (each for n, each in enumerate(result.checked.findings) if str(n) == index)
        fixes = (found for each in findings for found in result.with_fixes(each).fixes)
        return {title_of(found): [uri, key_of(found)] for found in fixes}

    if not (choices := await session.answer(uri, work)):
        session.connection.say("no fix clears this finding")
        return
    choices["Apply all safe fixes"] = [uri]
    if chosen := await session.connection.choose("change the model, with a backup", choices):
        await fix_model(session, *chosen)


async def fix_model(session: Session, uri: str, key: str | None = None) -> None:
    """With no key, it makes every safe fix."""
    connection, result = session.connection, await session.open_result(uri)
    source = result.checked.source
    path = Path(source.path)

    def work() -> str:
        if not (result.places.locate and (after := _fixed(result, key))):
            return f"{path.name} has no such fix now" if key else f"{path.name} has no safe fix"
        written = write([Change(path, chunks(after), on_disk(source))], keep_backups=True)
        return f"fixed {path.name}{''.join(each.remarks for each in written)}"

    try:
        async with connection.working(f"Fixing {path.name}"):
            connection.say(await result.lane.run(work))
    except OSError as error:
        connection.say(
            f"{path.name} was not fixed: {error.strerror or error}", types.MessageType.Error
        )
    session.poll([source.path])


def _fixed(result: Result, key: str | None) -> Source | None:
    source = result.checked.source
    if key is None:
        fixed = fix(result.engine, source, (), unsafe=False, is_cancelled=result.lane.is_cancelled)
        return fixed.changed.get(source.path)
    offered = (found for each in result.verified.values() for found in each.fixes)
    return next((apply_edits(source, f.edits) for f in offered if key_of(f) == key), None)
