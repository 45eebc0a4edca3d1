"""Code actions: quick fixes, fix-all, and the comment that silences a finding."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import islice

from lsprotocol import types
from pygls.exceptions import JsonRpcInvalidParams

from irlint.fixing import fix
from irlint.lsp import lenses, migrate
from irlint.lsp.checking import Result
from irlint.lsp.connection import Connection
from irlint.lsp.diagnostics import diagnostic
from irlint.lsp.edits import changes, workspace_edit
from irlint.lsp.model_fixes import FIX_MODEL, key_of, title_of
from irlint.lsp.pages import page_uri
from irlint.lsp.positions import START
from irlint.lsp.selecting import SELECT
from irlint.lsp.session import Session
from irlint.lsp.suppress import suppression
from irlint.lsp.wording import to_select
from irlint_checks.core.finding import Finding
from irlint_grammars.edits import TextEdit
from irlint_grammars.source import Span

QUICK_FIX = "quickfix"
FIX_ALL = "source.fixAll.irlint"
EXPLAIN = "irlint.explain"
MAX_FINDINGS = 20
"""How many findings of a selection get actions: verifying a fix may cost a check of the file."""


async def code_actions(session: Session, params: types.CodeActionParams) -> list[types.CodeAction]:
    uri = params.text_document.uri
    is_unasked = params.context.trigger_kind == types.CodeActionTriggerKind.Automatic
    tracked = session.tracked(uri)
    if is_unasked and not params.context.only and tracked and tracked.calm.is_typing:
        return []
    # An edit of a file that is not open carries no version, so it must be of today's text.
    session.poll()
    return await session.answer(uri, lambda result: list(_actions(result, params, session))) or []


async def resolve(session: Session, action: types.CodeAction) -> types.CodeAction:
    """Fix-all is worked out only once it is chosen."""
    connection = session.connection
    if action.kind == FIX_ALL and isinstance(action.data, str):
        async with connection.working("Fixing"):
            action.edit = await session.answer(action.data, lambda r: _fix_all(r, connection))
    return action


async def explain(session: Session, rule: str) -> None:
    if not (uri := page_uri(rule)):
        raise JsonRpcInvalidParams(f"there is no page for `{rule}`")
    await session.connection.show_file(uri)


def _actions(
    result: Result, params: types.CodeActionParams, session: Session
) -> Iterator[types.CodeAction]:
    only, uri, connection = params.context.only, params.text_document.uri, session.connection
    start, end = (result.places.point(uri, each) for each in (params.range.start, params.range.end))
    actions: list[types.CodeAction] = []
    if not only or _includes(only, QUICK_FIX):
        findings = list(islice(_findings_in(Span(*start, *end), result), MAX_FINDINGS))
        actions += (a for finding in findings for a in _fixes(finding, result, connection))
        actions += (_running(c, result, f) for f in findings for c in _remedies(f, result))
        actions += (a for finding in findings for a in _silence(finding, result, connection))
        actions += (_running(_explaining(each), result, each) for each in findings)
        for index, overview in enumerate(result.overviews):
            if start[0] <= overview.line <= end[0]:
                actions += (_running(c, result) for c in lenses.for_values(session, result, index))
        yield from _without_repeats(actions)
    fixable = sum(finding.proposals is not None for finding in result.checked.findings)
    beside_a_fix = not only and fixable > 1 and any(action.is_preferred for action in actions)
    if beside_a_fix or (fixable and _includes(only, FIX_ALL)):
        action = types.CodeAction("irlint: apply all safe fixes", FIX_ALL)
        resolved = connection.supports("text_document.code_action.resolve_support.properties")
        if result.places.locate:
            action.command = types.Command(action.title, FIX_MODEL, arguments=[uri])
        elif "edit" in (resolved or ()):
            action.data = uri
        else:
            action.edit = _fix_all(result, connection)
        yield action


def _includes(kinds: Sequence[str] | None, kind: str) -> bool:
    names = (getattr(asked, "value", asked) for asked in kinds or ())
    return any(f"{kind}.".startswith(f"{name}.") for name in names)


def _findings_in(extent: Span, result: Result) -> Iterator[Finding]:
    """Those in a selection. For a cursor on none, those on its line."""
    spans = [(result.places.span(f.location) or START, f) for f in result.checked.findings]
    on_lines = [(s, f) for s, f in spans if s.line <= extent.end_line and extent.line <= s.end_line]
    touched = [(s, f) for s, f in on_lines if s.start <= extent.end and extent.start <= s.end]
    return (finding for _, finding in touched or on_lines)


def _fixes(finding: Finding, result: Result, connection: Connection) -> Iterator[types.CodeAction]:
    fixes = result.with_fixes(finding).fixes
    preferred = next((found for found in fixes if found.safe), None)
    for found in fixes:
        title = title_of(found)
        action = _action(title, result, finding)
        action.is_preferred = found is preferred
        edits = [edit for edit in found.edits if isinstance(edit, TextEdit)]
        if result.places.locate:
            uri = result.places.uri(result.checked.source.path)
            action.command = types.Command(title, FIX_MODEL, arguments=[uri, key_of(found)])
        else:
            action.edit = workspace_edit(edits, result.places, connection)
        if action.command or len(edits) == len(found.edits):
            yield action


def _remedies(finding: Finding, result: Result) -> Iterator[types.Command]:
    if command := migrate.offer(finding, result):
        yield command
    for what in to_select(finding.message):
        arguments = [result.places.uri(result.checked.source.path), what]
        yield types.Command(f"Select the {what}", SELECT, arguments=arguments)


def _explaining(finding: Finding) -> types.Command:
    return types.Command(f"Explain {finding.rule}", EXPLAIN, arguments=[finding.rule])


def _silence(
    finding: Finding, result: Result, connection: Connection
) -> Iterator[types.CodeAction]:
    source, bounds = result.checked.source, result.checked.bounds
    if result.places.locate or (bounds and bounds.refusal(source.path)):
        return
    if edit := suppression(finding, result.places):
        action = _action(f"Ignore {finding.rule} on this line", result, finding)
        action.edit = workspace_edit([edit], result.places, connection)
        yield action


def _running(
    command: types.Command, result: Result, finding: Finding | None = None
) -> types.CodeAction:
    action = _action(command.title, result, finding)
    action.command = command
    return action


def _action(title: str, result: Result, finding: Finding | None) -> types.CodeAction:
    found = [diagnostic(finding, result.places)[1]] if finding else None
    return types.CodeAction(title, QUICK_FIX, found)


def _without_repeats(actions: Sequence[types.CodeAction]) -> Iterator[types.CodeAction]:
    """One value is often the cause of several findings, which then share its fix."""
    for index, action in enumerate(actions):
        if not any(
            (a.title, a.edit, a.command) == (action.title, action.edit, action.command)
            for a in actions[:index]
        ):
            yield action


def _fix_all(result: Result, connection: Connection) -> types.WorkspaceEdit:
    """Leaves other files alone, since this may run on every save."""
    source = result.checked.source
    seeds = result.checked.report.context.seeds if result.checked.report else ()
    is_cancelled = result.lane.is_cancelled
    fixed = fix(
        result.engine, source, seeds, unsafe=False, this_file_only=True, is_cancelled=is_cancelled
    )
    after = source if fixed.binary else fixed.checked.source
    return workspace_edit(changes(result.places, after), result.places, connection)
