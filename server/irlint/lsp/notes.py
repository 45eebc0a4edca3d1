"""Shows what the analysis knows: inlay hints, hover and code lenses."""

from __future__ import annotations

import re
from collections.abc import Sequence

from lsprotocol import types

from irlint.lsp.checking import Result
from irlint.lsp.session import Session
from irlint.output.text import printable
from irlint_checks.core.facts import NoteKind
from irlint_checks.core.wording import counted
from irlint_grammars.source import Span

MAX_IN_LINE = 3
"""How many instances a hint or a row of lenses shows."""
MAX_IN_HOVER = 8


async def inlay_hints(session: Session, params: types.InlayHintParams) -> list[types.InlayHint]:
    result = await session.result(params.text_document.uri)
    if result is None or not session.settings.inlay_hints:
        return []
    start, end = result.places.point(params.range.start), result.places.point(params.range.end)
    return [
        types.InlayHint(
            result.places.range(span).end,
            printable(_alternatives(texts)),
            padding_left=not texts[0].startswith((":", " ")),
            tooltip="\n".join(map(printable, texts[:MAX_IN_HOVER])) if len(texts) > 1 else None,
        )
        for span, texts in (await _notes(session, result, NoteKind.HINT)).items()
        if start <= span.end <= end
    ]


async def hover(session: Session, params: types.HoverParams) -> types.Hover | None:
    if (result := await session.result(params.text_document.uri)) is None:
        return None
    point = result.places.point(params.position)
    notes = await _notes(session, result, NoteKind.HOVER)
    if not (around := [span for span in notes if span.start <= point < span.end]):
        return None
    innermost = max(around, key=lambda span: (span.start, -span.end_line, -span.end_column))
    blocks = _capped(notes[innermost], MAX_IN_HOVER)
    text = "\n\n".join("\n".join(map(printable, block.split("\n"))) for block in blocks)
    formats = session.connection.supports("text_document.hover.content_format") or ()
    kind = types.MarkupKind.PlainText
    if types.MarkupKind.Markdown in formats:
        kind, text = types.MarkupKind.Markdown, _fenced(text)
    return types.Hover(types.MarkupContent(kind, text), result.places.range(innermost))


async def code_lenses(session: Session, params: types.CodeLensParams) -> list[types.CodeLens]:
    result = await session.result(params.text_document.uri)
    if result is None or not session.settings.code_lens:
        return []
    return [
        types.CodeLens(result.places.range(span), types.Command(printable(text), command=""))
        for span, texts in (await _notes(session, result, NoteKind.LENS)).items()
        for text in _capped(texts, MAX_IN_LINE)
    ]


async def _notes(session: Session, result: Result, kind: NoteKind) -> dict[Span, list[str]]:
    notes = await result.lane.run(lambda: result.notes)
    session.report_failures(result)
    return notes[kind]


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
