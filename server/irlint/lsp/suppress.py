"""Writes the comment that silences a finding."""

from __future__ import annotations

import re

from irlint.lsp.positions import Places
from irlint_checks.core.finding import Finding
from irlint_grammars.comments import STRING_OR_COMMENT
from irlint_grammars.edits import TextEdit
from irlint_grammars.source import Source, Span

_IGNORE = re.compile(r"#\s*irlint:\s*ignore\s*\[[^\]#]*(?=\])")


def suppression(finding: Finding, places: Places) -> TextEdit | None:
    """None if the format has no comments, or none can stand on the finding's lines."""
    span = finding.location.span
    if span and places.cells:
        cell, span = places.cells.inner(span)
        edit = _comment(finding.rule, span, cell.source)
        return edit and places.cells.outer_edit(cell, edit)
    if span is None or finding.rule.startswith("tuning/") or places.shown.text.lstrip()[:1] == "{":
        return None
    return _comment(finding.rule, span, places.shown)


def _comment(rule: str, span: Span, source: Source) -> TextEdit | None:
    comments, in_string = _scan(source, span.end_line)
    for number in range(span.line, span.end_line + 1):
        line = source.lines[number - 1]
        if number in comments and (listed := _IGNORE.search(line, comments[number])):
            end = Span(number, listed.end(), number, listed.end())
            return TextEdit(source.path, end, f", {rule}")
        if number in comments or not (number in in_string or line.endswith("\\")):
            end = Span(number, len(line.rstrip()), number, len(line))
            return TextEdit(source.path, end, f"  # irlint: ignore[{rule}]")
    # A comment on a line of its own speaks for the line below.
    above = span.line - 1
    if above and (above in in_string or source.lines[above - 1].endswith("\\")):
        return None
    line = source.lines[span.line - 1]
    comment = f"{line.removesuffix(line.lstrip())}# irlint: ignore[{rule}]\n"
    return TextEdit(source.path, Span(span.line, 0, span.line, 0), comment)


def _scan(source: Source, last_line: int) -> tuple[dict[int, int], set[int]]:
    """The column of each line's comment, and the lines that end inside a string."""
    comments: dict[int, int] = {}
    in_string: set[int] = set()
    for match in STRING_OR_COMMENT.finditer(source.text):
        span = source.span(*match.span())
        if span.line > last_line:
            break
        if match["comment"]:
            comments[span.line] = span.column
        in_string.update(range(span.line, span.end_line))
    return comments, in_string
