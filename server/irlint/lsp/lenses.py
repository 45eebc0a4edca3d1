"""One short line above each kernel, and the list of its instances that a click opens."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial
from pathlib import Path

from lsprotocol import types
from pygls.exceptions import JsonRpcInvalidParams

from irlint.lsp import model_fixes
from irlint.lsp.calm import Shown
from irlint.lsp.checking import Result
from irlint.lsp.generated import SHOW_SOURCE
from irlint.lsp.positions import START
from irlint.lsp.record import RECORD
from irlint.lsp.session import Session
from irlint.lsp.stating import STATE_VALUES, can_state
from irlint.lsp.validate import VALIDATE
from irlint.output.text import printable
from irlint_checks.core.wording import listing
from irlint_checks.overview import Instance, Overview
from irlint_grammars.source import Span

SHOW_INSTANCES = "irlint.showInstances"
MAX_WIDTH = 80
_MAX_NAMED = 4

_Choices = dict[str, types.Location | types.Command]


async def code_lenses(session: Session, params: types.CodeLensParams) -> list[types.CodeLens]:
    if not session.settings.code_lens:
        return []
    uri = params.text_document.uri

    def work(shown: Shown) -> list[types.CodeLens]:
        moved = ((shown.now(at), command) for at, command in _lenses(session, shown.result))
        return [types.CodeLens(at.range, command) for at, command in moved if at.uri == uri]

    return await session.show(uri, work) or []


async def show_instances(session: Session, uri: str, index: str) -> None:
    if not (menu := await session.show(uri, partial(_menu, session, index))):
        raise JsonRpcInvalidParams(f"{uri} has no kernel {index}")
    connection = session.connection
    match await connection.choose(*menu):
        case types.Location() as at:
            await connection.show_file(at.uri, at.range)
        case types.Command() as command:
            await connection.protocol.fm.commands[command.command](*command.arguments or ())


def for_values(session: Session, result: Result, index: int) -> Iterator[types.Command]:
    """The ways to give a kernel the values that it lacks."""
    overview, path = result.overviews[index], result.checked.source.path
    uri, bounds = result.places.uri(path), result.checked.bounds
    if not overview.lacks_values or (bounds and bounds.refusal(path)):
        return
    if session.settings.trusted and path.endswith(".py"):
        yield types.Command("Record", RECORD, "Runs your tests to get the values", [uri])
    if can_state(overview.outlined):
        yield types.Command("State values", STATE_VALUES, "Inserts a comment", [uri, str(index)])


def _lenses(session: Session, result: Result) -> Iterator[tuple[types.Location, types.Command]]:
    if result.checked.report is None:
        return
    places = result.places
    uri = places.uri(places.shown.path)
    if result.verdict.summary:
        yield (
            places.at(START),
            types.Command(printable(result.verdict.summary[: 3 * MAX_WIDTH]), ""),
        )
    if session.settings.trusted:
        yield places.at(START), types.Command("Validate", VALIDATE, arguments=[uri])
    yield from model_fixes.lenses(result)
    # A function whose kernels stand in macros has the compiler's figures itself.
    lines = {each.line for each in result.overviews}
    for line in result.verdict.figures.keys() - lines:
        at = places.at(Span(line, 0, line, 0))
        arguments = [at.uri, str(at.range.start.line + 1)]
        yield (
            at,
            types.Command(_short(result.verdict.figures[line]), SHOW_SOURCE, arguments=arguments),
        )
    for index, overview in enumerate(result.overviews):
        at = places.location(overview.outlined.location)
        title = _short(_title(overview, result))
        yield at, types.Command(title, SHOW_INSTANCES, arguments=[uri, str(index)])
        yield from ((at, command) for command in for_values(session, result, index))
        yield from ((at, command) for command in _source(overview, result))


def _title(overview: Overview, result: Result) -> str:
    """What the real compiler has said stands in for irlint's own figures."""
    verdict, line = result.verdict, overview.line
    status = overview.status
    if overview.findings and overview.is_checked:
        status = ""
    elif overview.findings and overview.instances:
        status = "partly checked"  # there is no room to say what is lacking
    parts = [overview.findings, status]
    if line in verdict.figures:
        parts = [overview.findings, verdict.figures[line]]
    elif overview.instances and (overview.is_checked or overview.findings):
        count = sum(not (overview.is_checked and each.missing) for each in overview.instances)
        needs = overview.instances[0].figures.needs
        parts += [needs, (f"worst of {count}" if needs else f"{count} instances") * (count > 1)]
    return " · ".join(filter(None, ["no verdict" * verdict.failed, *parts]))


def _source(overview: Overview, result: Result) -> Iterator[types.Command]:
    if overview.line in result.verdict.sources:
        at = result.places.location(overview.outlined.location)
        yield types.Command("Source", SHOW_SOURCE, arguments=[at.uri, str(at.range.start.line + 1)])


def _menu(session: Session, index: str, shown: Shown) -> tuple[str, _Choices] | None:
    result, places = shown.result, shown.result.places
    if not (index.isdecimal() and int(index) < len(result.overviews)):
        return None
    overview = result.overviews[int(index)]
    outlined, choices = overview.outlined, _Choices()
    for number, instance in enumerate(overview.instances, 1):
        at = places.location(instance.origin.location if instance.origin else outlined.location)
        choices[f"{number}. {_described(instance, at)}"] = shown.now(at)
    for unit in outlined.units if not overview.instances else ():
        at = places.at(Span(unit.line, 0, unit.line, 0))
        lacks = f"needs {listing(unit.missing[:_MAX_NAMED])}" if unit.missing else unit.status
        choices[f"{unit.name} on line {at.range.start.line + 1} — {lacks}"] = shown.now(at)
    commands = [*for_values(session, result, int(index)), *_source(overview, result)]
    if session.settings.trusted:
        uri = places.uri(places.shown.path)
        commands.append(types.Command("Validate", VALIDATE, "Runs the real toolchain", [uri]))
    choices |= {" — ".join(filter(None, (c.title, c.tooltip))): c for c in commands}
    what = (
        "instances" if overview.instances else "calls" if outlined.units[0].kind == "ttnn" else ""
    )
    return f"{what or 'no instances'} ({overview.status})", choices


def _described(instance: Instance, at: types.Location) -> str:
    origin, missing = instance.origin, instance.missing[:_MAX_NAMED]
    where = "with no call in sight"
    if origin:
        where = f"{origin.message}, at {Path(origin.location.path).name}:{at.range.start.line + 1}"
    head = (str(instance.severity or ""), instance.figures.values, instance.figures.needs)
    lacks = f"; no certain value for {listing(missing)}" if missing else ""
    return f"{' · '.join(filter(None, head)) or 'an instance'} — {where}{lacks}"


def _short(text: str) -> str:
    text = printable(text)
    return text if len(text) <= MAX_WIDTH else f"{text[: MAX_WIDTH - 1]}…"
