"""Completion and signature help. They read the tables, and never wait for a check under way."""

from __future__ import annotations

from contextlib import suppress

from lsprotocol import types
from pygls.exceptions import JsonRpcContentModified

from irlint.lsp.checking import Result
from irlint.lsp.connection import Plain
from irlint.lsp.session import Session
from irlint_checks.api.signature import Signature
from irlint_checks.catalog import DOMAINS
from irlint_checks.core.selection import Choice, Selection
from irlint_checks.python.assistance import Assistant, Kind, parameter_at
from irlint_grammars.python.cursor import Cursor, OpenCall, cursor_at
from irlint_grammars.python.notebook import Notebook

COMPLETION = types.CompletionOptions(trigger_characters=[".", '"', "'"], resolve_provider=True)
SIGNATURE_HELP = types.SignatureHelpOptions(["(", ","], ["="])
_KINDS = {
    Kind.FUNCTION: types.CompletionItemKind.Function.value,
    Kind.NAME: types.CompletionItemKind.Constant.value,
    Kind.KEYWORD: types.CompletionItemKind.Property.value,
    Kind.VALUE: types.CompletionItemKind.Value.value,
}


class Completer:
    def __init__(self, session: Session) -> None:
        self._session = session
        self._last: tuple[Assistant, str] | None = None
        """With the owner of the names that were offered. Each item would otherwise carry both."""

    async def complete(self, params: types.CompletionParams) -> Plain:
        uri = params.text_document.uri
        if not (assistant := await _assistant(self._session, uri)):
            return Plain()
        cursor = _cursor(self._session, uri, params.position)
        self._last = assistant, cursor.word.rpartition(".")[0]
        items = Plain(
            {"label": text, "kind": _KINDS[kind]} for text, kind in assistant.offers(cursor)
        )
        # An editor would not take the dot of `shared.dyn` as part of a word.
        line, column = params.position.line, params.position.character
        start, end = ({"line": line, "character": n} for n in (column - len(cursor.word), column))
        for item in items if cursor.in_string else ():
            item["textEdit"] = {"range": {"start": start, "end": end}, "newText": item["label"]}
        return items

    def resolve(self, item: types.CompletionItem) -> types.CompletionItem:
        if self._last and (name := self._last[0].name(written := f"{self._last[1]}.{item.label}")):
            item.detail = next((label(written, each) for each in name.signatures), None)
            item.documentation = name.availability or None
        return item


async def signature_help(
    session: Session, params: types.SignatureHelpParams
) -> types.SignatureHelp | None:
    uri = params.text_document.uri
    assistant, cursor = await _assistant(session, uri), _cursor(session, uri, params.position)
    call = next((each for each in reversed(cursor.calls) if each.callee), None)
    if not (assistant and call and (name := assistant.name(call.callee)) and name.signatures):
        return None
    shown = [_information(call, each, name.availability) for each in name.signatures]
    fitting = (index for index, each in enumerate(name.signatures) if parameter_at(call, each))
    active = next(fitting, 0)
    return types.SignatureHelp(shown, active, shown[active].active_parameter)


def assistant_for(result: Result) -> Assistant | None:
    if not (report := result.checked.report):
        return None
    if result.assistant is None:
        source = report.source
        if result.places.cells:
            source = Notebook(source).code
        elif not source.path.endswith(".py"):
            return None

        def choice(domain: str) -> Choice:
            toolchain = DOMAINS[domain]
            own = report.selections.get(toolchain.name)
            return (own or Selection.resolve(toolchain, report.requests)).choice

        result.assistant = Assistant(source, choice)
    return result.assistant


def label(written: str, signature: Signature) -> str:
    return f"{written}({', '.join(signature.words())})"


async def _assistant(session: Session, uri: str) -> Assistant | None:
    """The last result knows the imports and the releases well enough."""
    tracked = session.tracked(uri)
    result = tracked and tracked.result
    if not (result and result.checked.report):
        with suppress(JsonRpcContentModified):
            result = await session.result(uri)
    return assistant_for(result) if result else None


def _cursor(session: Session, uri: str, position: types.Position) -> Cursor:
    tracked = session.tracked(uri)
    if not (tracked and (buffer := tracked.document.buffers.get(uri))):
        return Cursor()
    index, column = buffer.point(position)
    return cursor_at(buffer.lines, index, column)


def _information(
    call: OpenCall, signature: Signature, documentation: str
) -> types.SignatureInformation:
    words, parameter = signature.words(), parameter_at(call, signature)
    parameters, start = [], len(call.callee.encode("utf-16-le")) // 2 + 1
    for word in words:
        parameters.append(types.ParameterInformation((start, start + len(word))))
        start += len(word) + len(", ")
    names = [word.partition("=")[0] for word in words]
    wanted = parameter.name if parameter else "**kwargs" if call.keyword else "*args"
    active = names.index(wanted) if wanted in names else len(names)
    return types.SignatureInformation(
        label(call.callee, signature), documentation or None, parameters, active
    )
