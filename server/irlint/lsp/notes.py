"""Shows what the analysis knows: inlay hints, hover and code lenses."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from functools import partial

from lsprotocol import types

from irlint.lsp.checking import Result
from irlint.lsp.generated import SHOW_SOURCE
from irlint.lsp.positions import START
from irlint.lsp.session import Session
from irlint.lsp.validate import VALIDATE
from irlint.output.text import printable
from irlint_checks.core.facts import NoteKind
from irlint_checks.core.wording import counted

MAX_IN_LINE = 3
"""How many instances a hint or a row of lenses shows."""
MAX_IN_HOVER = 8


async def inlay_hints(session: Session, params: types.InlayHintParams) -> list[types.InlayHint]:
    if not session.settings.inlay_hints:
        return []
    return await session.answer(params.text_document.uri, partial(_hints, params.range)) or []


async def hover(session: Session, params: types.HoverParams) -> types.Hover | None:
    formats = session.connection.supports("text_document.hover.content_format") or ()
    work = partial(_hover, params.position, types.MarkupKind.Markdown in formats)
    return await session.answer(params.text_document.uri, work)


async def code_lenses(session: Session, params: types.CodeLensParams) -> list[types.CodeLens]:
    if not session.settings.code_lens:
        return []
    return await session.answer(params.text_document.uri, lambda r: list(_lenses(r))) or []


def _hints(extent: types.Range, result: Result) -> list[types.InlayHint]:
    start, end = result.places.point(extent.start), result.places.point(extent.end)
    return [
        types.InlayHint(
            result.places.range(span).end,
            printable(_alternatives(texts)),
            padding_left=not texts[0].startswith((":", " ")),
        )
        for span, texts in result.notes[NoteKind.HINT].items()
        if start <= span.end <= end
    ]


def _hover(position: types.Position, markdown: bool, result: Result) -> types.Hover | None:
    point, notes = result.places.point(position), result.notes[NoteKind.HOVER]
    if not (around := [span for span in notes if span.start <= point < span.end]):
        return None
    innermost = max(around, key=lambda span: (span.start, -span.end_line, -span.end_column))
    lines = "\n\n".join(_capped(notes[innermost], MAX_IN_HOVER)).split("\n")
    text = "\n".join(map(printable, lines))
    content = types.MarkupContent(types.MarkupKind.PlainText, text)
    if markdown:
        content = types.MarkupContent(types.MarkupKind.Markdown, _fenced(text))
    return types.Hover(content, result.places.range(innermost))


def _lenses(result: Result) -> Iterator[types.CodeLens]:
    """Validate stands on each kernel, or else on the first line."""
    if result.checked.report is None:
        return
    places = result.places
    uri = places.uri(places.shown.path)
    for span, texts in (result.notes[NoteKind.LENS] or {START: []}).items():
        commands = [types.Command(printable(t), command="") for t in _capped(texts, MAX_IN_LINE)]
        commands.append(types.Command("Validate", command=VALIDATE, arguments=[uri]))
        if span.line in result.verdict.sources:
            arguments = [uri, str(span.line)]
            commands.append(types.Command("Source", command=SHOW_SOURCE, arguments=arguments))
        yield from (types.CodeLens(places.range(span), command) for command in commands)


def _alternatives(texts: Sequence[str]) -> str:
    """`= 64 | 128` from `= 64` and `= 128`."""
    others = [text.lstrip(":= ") for text in texts[1:MAX_IN_LINE]]
    return " | ".join([texts[0], *others, *["…"] * (len(texts) > MAX_IN_LINE)])


def _capped(texts: list[str], limit: int) -> list[str]:
    more = len(texts) - limit
    return [*texts[:limit], f"and {counted(more, 'more instance')}"] if more > 0 else texts


def _fenced(text: str) -> str:
    """As a block of Markdown in which the user's names stay text."""
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", text))])
    return f"{fence}text\n{text}\n{fence}"
