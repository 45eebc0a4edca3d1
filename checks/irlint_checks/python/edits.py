"""Small changes to Python source that the fixes of every DSL share."""

from __future__ import annotations

import ast
import re

from irlint_checks.evaluator.site import Site
from irlint_grammars.edits import TextEdit
from irlint_grammars.python.tree import first_line, span_of
from irlint_grammars.source import Source, Span

Position = tuple[int, int]


def between(source: Source, start: Position, end: Position, text: str) -> TextEdit:
    return TextEdit(source.path, Span(*start, *end), text)


def before(source: Source, node: ast.AST, text: str) -> TextEdit:
    start = span_of(source, node).start
    return between(source, start, start, text)


def after(source: Source, node: ast.AST, text: str) -> TextEdit:
    end = span_of(source, node).end
    return between(source, end, end, text)


def wrapped(site: Site, opening: str, closing: str = ")") -> list[TextEdit]:
    source = site.module.source
    return [before(source, site.node, opening), after(source, site.node, closing)]


def line_before(statement: Site, text: str) -> TextEdit:
    assert isinstance(statement.node, ast.stmt)
    source, line = statement.module.source, first_line(statement.node)
    written = source.lines[line - 1]
    indent = written[: len(written) - len(written.lstrip())]
    return between(source, (line, 0), (line, 0), f"{indent}{text}\n")


def renamed(source: Source, node: ast.Attribute | ast.keyword, name: str) -> TextEdit:
    """Changes the last step of a dotted name, or a keyword."""
    line, column, end_line, end_column = span_of(source, node)
    if isinstance(node, ast.keyword):
        return between(source, (line, column), (line, column + len(node.arg or "")), name)
    return between(source, (end_line, end_column - len(node.attr)), (end_line, end_column), name)


def with_argument(source: Source, call: ast.expr, text: str) -> TextEdit:
    """Appends an argument to a call, or to a decorator that has no brackets yet."""
    if not isinstance(call, ast.Call):
        return after(source, call, f"({text})")
    line, column = span_of(source, call).end
    closing = line, column - 1
    if not (written := _arguments(call)):
        return between(source, closing, closing, text)
    # The last argument may have brackets of its own, and then a comma and comments.
    last = span_of(source, written[-1]).end
    rest = source.excerpt(Span(*last, *closing))
    code = re.sub(r"#.*", lambda comment: " " * len(comment[0]), rest)
    lines = rest[: code.rfind(")") + 1].split("\n")
    end = last[0] + len(lines) - 1, len(lines[-1]) + (last[1] if len(lines) == 1 else 0)
    return between(source, end, end, f", {text}")


def has_keyword(call: ast.AST, name: str) -> bool:
    return isinstance(call, ast.Call) and any(each.arg == name for each in call.keywords)


def set_argument(call: Site, position: int | None, name: str, text: str) -> TextEdit | None:
    """None if the call cannot be edited, or may get the argument from a `*` or a `**`."""
    node = call.node
    if not isinstance(node, ast.Call) or call.module.in_comment(node):
        return None
    for keyword in node.keywords:
        if keyword.arg == name:
            return call.at(keyword.value).replaced_by(text)
    if position is not None and any(isinstance(each, ast.Starred) for each in node.args):
        return None
    if position is not None and position < len(node.args):
        return call.at(node.args[position]).replaced_by(text)
    if any(keyword.arg is None for keyword in node.keywords):
        return None
    return with_argument(call.module.source, node, f"{name}={text}")


def without_keyword(source: Source, call: ast.Call, keyword: ast.keyword) -> TextEdit:
    """Deletes a keyword argument, with the comma on one side of it."""
    written = _arguments(call)
    position, span = written.index(keyword), span_of(source, keyword)
    if position:
        previous = span_of(source, written[position - 1]).end
        if source.excerpt(Span(*previous, *span.start)).strip() == ",":
            return between(source, previous, span.end, "")
    if following := written[position + 1 :]:
        return between(source, span.start, span_of(source, following[0]).start, "")
    line, column = span_of(source, call).end
    return between(source, span.start, (line, column - 1), "")


def floor_division(site: Site) -> TextEdit | None:
    """Turns the `/` of a division into `//`, unless a comment stands beside it."""
    node, source = site.node, site.module.source
    if not (isinstance(node, ast.BinOp) and isinstance(node.op, ast.Div)):
        return None
    gap = Span(*span_of(source, node.left).end, *span_of(source, node.right).start)
    text = source.excerpt(gap)
    return None if "#" in text else TextEdit(source.path, gap, text.replace("/", "//"))


def _arguments(call: ast.Call) -> list[ast.expr | ast.keyword]:
    written: list[ast.expr | ast.keyword] = [*call.args, *call.keywords]
    return sorted(written, key=lambda each: (each.lineno, each.col_offset))
