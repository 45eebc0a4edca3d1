"""Code actions: quick fixes, fix-all, and the comment that silences a finding."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import islice

from lsprotocol import types

from irlint.fixing import fix
from irlint.lsp import migrate
from irlint.lsp.checking import Result
from irlint.lsp.connection import Connection
from irlint.lsp.diagnostics import diagnostic
from irlint.lsp.edits import difference, workspace_edit
from irlint.lsp.positions import START
from irlint.lsp.session import Session
from irlint.lsp.suppress import suppression
from irlint_checks.core.finding import Finding
from irlint_grammars.edits import TextEdit

QUICK_FIX = "quickfix"
FIX_ALL = "source.fixAll.irlint"
MAX_FINDINGS = 20
"""How many findings of a selection get actions: verifying a fix may cost a check of the file."""


async def code_actions(session: Session, params: types.CodeActionParams) -> list[types.CodeAction]:
    def work(result: Result) -> list[types.CodeAction]:
        return list(_actions(result, params, session.connection))

    # An edit of a file that is not open carries no version, so it must be of today's text.
    session.poll()
    return await session.answer(params.text_document.uri, work) or []


async def resolve(session: Session, action: types.CodeAction) -> types.CodeAction:
    """Fix-all is worked out only once it is chosen."""
    connection = session.connection
    if action.kind == FIX_ALL and isinstance(action.data, str):
        async with connection.working("Fixing"):
            action.edit = await session.answer(action.data, lambda r: _fix_all(r, connection))
    return action


def _actions(
    result: Result, params: types.CodeActionParams, connection: Connection
) -> Iterator[types.CodeAction]:
    only = params.context.only
    actions: list[types.CodeAction] = []
    if not only or _includes(only, QUICK_FIX):
        findings = list(islice(_findings_in(params.range, result), MAX_FINDINGS))
        actions += (a for finding in findings for a in _fixes(finding, result, connection))
        actions += (a for finding in findings for a in _migration(finding, result))
        actions += (a for finding in findings for a in _silence(finding, result, connection))
        yield from _without_repeats(actions)
    fixable = sum(finding.proposals is not None for finding in result.checked.findings)
    beside_a_fix = not only and fixable > 1 and any(action.is_preferred for action in actions)
    if (beside_a_fix or (fixable and _includes(only, FIX_ALL))) and not result.places.locate:
        action = types.CodeAction("irlint: apply all safe fixes", FIX_ALL)
        resolved = connection.supports("text_document.code_action.resolve_support.properties")
        if "edit" in (resolved or ()):
            action.data = params.text_document.uri
        else:
            action.edit = _fix_all(result, connection)
        yield action


def _includes(kinds: Sequence[str] | None, kind: str) -> bool:
    names = (getattr(asked, "value", asked) for asked in kinds or ())
    return any(f"{kind}.".startswith(f"{name}.") for name in names)


def _findings_in(extent: types.Range, result: Result) -> Iterator[Finding]:
    """Those in a selection. For a cursor on none, those on its line."""
    places = result.places
    start, end = places.point(extent.start), places.point(extent.end)
    spans = [(places.span(f.location) or START, f) for f in result.checked.findings]
    on_lines = [(s, f) for s, f in spans if s.line <= end[0] and start[0] <= s.end_line]
    touched = [(s, f) for s, f in on_lines if s.start <= end and start <= s.end]
    return (finding for _, finding in touched or on_lines)


def _fixes(finding: Finding, result: Result, connection: Connection) -> Iterator[types.CodeAction]:
    # The text of a binary model cannot be edited, and the next check must not wait for nothing.
    if result.places.locate or result.is_stale:
        return
    fixes = result.with_fixes(finding).fixes
    preferred = next((found for found in fixes if found.safe), None)
    for found in fixes:
        edits = [edit for edit in found.edits if isinstance(edit, TextEdit)]
        if len(edits) == len(found.edits):
            yield types.CodeAction(
                found.title if found.safe else f"{found.title} (may change results)",
                QUICK_FIX,
                [diagnostic(finding, result.places)],
                is_preferred=found is preferred,
                edit=workspace_edit(edits, result, connection),
            )


def _migration(finding: Finding, result: Result) -> Iterator[types.CodeAction]:
    if command := migrate.offer(finding, result):
        found = [diagnostic(finding, result.places)]
        yield types.CodeAction(command.title, QUICK_FIX, found, command=command)


def _silence(
    finding: Finding, result: Result, connection: Connection
) -> Iterator[types.CodeAction]:
    source, bounds = result.checked.source, result.checked.bounds
    if result.places.locate or (bounds and bounds.refusal(source.path)):
        return
    if edit := suppression(finding, source):
        yield types.CodeAction(
            f"Ignore {finding.rule} on this line",
            QUICK_FIX,
            [diagnostic(finding, result.places)],
            edit=workspace_edit([edit], result, connection),
        )


def _without_repeats(actions: Sequence[types.CodeAction]) -> Iterator[types.CodeAction]:
    """One value is often the cause of several findings, which then share its fix."""
    for index, action in enumerate(actions):
        if not any((a.title, a.edit) == (action.title, action.edit) for a in actions[:index]):
            yield action


def _fix_all(result: Result, connection: Connection) -> types.WorkspaceEdit:
    """Leaves other files alone, since this may run on every save."""
    source = result.checked.source
    seeds = result.checked.report.context.seeds if result.checked.report else ()
    fixed = fix(result.engine, source, seeds, unsafe=False, this_file_only=True)
    after = source if fixed.binary else fixed.checked.source
    return workspace_edit(difference(source, after), result, connection)
