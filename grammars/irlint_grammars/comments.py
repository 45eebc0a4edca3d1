"""`#` comments in Python and in ONNX text, found without parsing so that broken code has them."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from irlint_grammars.source import Source, Span

STRING = "|".join(
    (
        r'"""(?:[^"\\]++|\\[\s\S]|"(?!""))*+"""',
        r"'''(?:[^'\\]++|\\[\s\S]|'(?!''))*+'''",
        r'"(?:[^"\\\r\n]++|\\\r\n|\\[\s\S])*+"?',
        r"'(?:[^'\\\r\n]++|\\\r\n|\\[\s\S])*+'?",
    )
)
"""A pattern for a string literal. One that is not closed ends with its line."""
STRING_OR_COMMENT = re.compile(rf"(?P<comment>#[^\r\n]*)|{STRING}")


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
