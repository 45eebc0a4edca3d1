"""Shows what the analysis knows: inlay hints and hover."""

from __future__ import annotations

import re
from collections.abc import Sequence
from functools import partial

from lsprotocol import types

from irlint.lsp.assistance import assistant_for, label
from irlint.lsp.calm import Shown
from irlint.lsp.checking import Result
from irlint.lsp.session import Session
from irlint.output.text import printable
from irlint_checks.core.facts import NoteKind
from irlint_checks.core.wording import counted
from irlint_grammars.python.cursor import name_at
from irlint_grammars.source import Span

MAX_IN_LINE = 3
"""How many instances a hint shows."""
MAX_IN_HOVER = 8


async def inlay_hints(session: Session, params: types.InlayHintParams) -> list[types.InlayHint]:
    if not session.settings.inlay_hints:
        return []
    return await session.show(params.text_document.uri, partial(_hints, params)) or []


async def hover(session: Session, params: types.HoverParams) -> types.Hover | None:
    formats = session.connection.supports("text_document.hover.content_format") or ()
    work = partial(_hover, params, types.MarkupKind.Markdown in formats)
    return await session.answer(params.text_document.uri, work)


def _hints(params: types.InlayHintParams, shown: Shown) -> list[types.InlayHint]:
    hints = []
    for span, texts in shown.result.notes[NoteKind.HINT].items():
        at = shown.now(shown.result.places.at(span))
        is_asked = params.range.start <= at.range.end <= params.range.end
        if is_asked and at.uri == params.text_document.uri:
            padded = not texts[0].startswith((":", " "))
            text = printable(_alternatives(texts))
            hints.append(types.InlayHint(at.range.end, text, padding_left=padded))
    return hints


def _hover(params: types.HoverParams, markdown: bool, result: Result) -> types.Hover | None:
    uri, notes = params.text_document.uri, result.notes[NoteKind.HOVER]
    point = result.places.point(uri, params.position)
    around = (span for span in notes if span.start <= point < span.end)
    span = max(
        around, key=lambda span: (span.start, -span.end_line, -span.end_column), default=None
    )
    parts = _capped(notes[span], MAX_IN_HOVER) if span else []
    if documented := _documented(result, *point):
        span, parts = documented[0], [documented[1], *parts]
    if not span:
        return None
    text = "\n".join(map(printable, "\n\n".join(parts).split("\n")))
    content = types.MarkupContent(types.MarkupKind.PlainText, text)
    if markdown:
        content = types.MarkupContent(types.MarkupKind.Markdown, _fenced(text))
    return types.Hover(content, result.places.at(span).range)


def _documented(result: Result, line: int, column: int) -> tuple[Span, str] | None:
    """The signatures and the releases of a library's name."""
    if not (assistant := assistant_for(result)):
        return None
    # In a notebook, the line is a JSON string.
    margin = int(result.places.cells is not None)
    text = " " * margin + result.places.shown.lines[line - 1][margin:]
    if not ((found := name_at(text, column)) and (name := assistant.name(found[0]))):
        return None
    written, start, end = found
    signatures = [label(written, each) for each in name.signatures[:MAX_IN_LINE]]
    lines = "\n".join(filter(None, (*signatures, name.availability)))
    return (Span(line, start, line, end), lines) if lines else None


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
