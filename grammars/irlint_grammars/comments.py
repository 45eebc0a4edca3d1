"""`#` comments in Python and in ONNX text, found without parsing so that broken code has them."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from irlint_grammars.source import Source, Span

STRING_OR_COMMENT = re.compile(
    r"""
    (?P<comment>\#[^\r\n]*)
    | \"\"\"(?:\\.|[^\\])*?\"\"\" | '''(?:\\.|[^\\])*?'''
    | "(?:\\\r\n|\\.|[^\\"\r\n])*+"? | '(?:\\\r\n|\\.|[^\\'\r\n])*+'?
    """,
    re.VERBOSE | re.DOTALL,
)


class Comment(NamedTuple):
    text: str
    span: Span
    own_line: bool


def comments(source: Source, containing: re.Pattern[str]) -> Iterator[Comment]:
    """The comments that hold a given pattern."""
    if not containing.search(source.text):
        return
    for match in STRING_OR_COMMENT.finditer(source.text):
        if containing.search(match["comment"] or ""):
            span = source.span(*match.span())
            yield Comment(match[0], span, not source.lines[span.line - 1][: span.column].strip())
