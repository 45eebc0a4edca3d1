"""Parses Python, leaving out the statements that do not parse."""

from __future__ import annotations

import ast
import warnings
from dataclasses import dataclass
from weakref import WeakKeyDictionary

from irlint_grammars.python.decoding import NOT_TEXT, Flaw
from irlint_grammars.python.recovery import Damaged, Repair
from irlint_grammars.source import Source, Span

MAX_BYTES = 8 << 20
MAX_DAMAGED = 40


@dataclass(frozen=True)
class Tree:
    body: list[ast.stmt]
    damaged: tuple[Damaged, ...] = ()
    flaws: tuple[Flaw, ...] = ()
    """What is wrong with each damaged statement."""
    abandoned: str | None = None
    """Why there is no body, if the file is beyond parsing."""


_TOO_DEEP = Tree([], abandoned="it is nested too deeply for Python's parser")
_trees: WeakKeyDictionary[Source, Tree] = WeakKeyDictionary()


def parse(source: Source) -> Tree:
    if source not in _trees:
        _trees[source] = _parse(source)
    return _trees[source]


def is_conflict(source: Source, flaw: Flaw) -> bool:
    return source.lines[flaw.span.line - 1].startswith(("<<<<<<<", "|||||||", "=======", ">>>>>>>"))


def span_of(source: Source, node: ast.AST) -> Span:
    assert isinstance(node, (ast.expr, ast.stmt, ast.arg, ast.keyword, ast.alias))
    line, end_line = node.lineno, node.end_lineno or node.lineno
    start, end = node.col_offset, node.end_col_offset or node.col_offset
    return Span(line, source.column(line, start), end_line, source.column(end_line, end))


def first_line(statement: ast.stmt) -> int:
    """Where a statement starts, decorators included."""
    decorators: list[ast.expr] = getattr(statement, "decorator_list", [])
    return decorators[0].lineno if decorators else statement.lineno


def expression_at(source: Source, span: Span) -> ast.expr | None:
    """The outermost expression that has exactly this span."""
    pending: list[ast.AST] = list(parse(source).body)
    while pending:
        node = pending.pop()
        if isinstance(node, (ast.stmt, ast.expr)):
            top = first_line(node) if isinstance(node, ast.stmt) else node.lineno
            if not top <= span.line <= (node.end_lineno or top):
                continue
            if isinstance(node, ast.expr) and span_of(source, node) == span:
                return node
        pending += ast.iter_child_nodes(node)
    return None


def _parse(source: Source) -> Tree:
    if source.size > MAX_BYTES:
        return Tree([], abandoned=f"it is larger than {MAX_BYTES >> 20} MiB")
    lines = source.lines
    if NOT_TEXT.search(source.text):
        lines = [NOT_TEXT.sub("?", line) for line in lines]
    repair = None
    for _ in range(MAX_DAMAGED):
        try:
            with warnings.catch_warnings(action="ignore"):
                module = ast.parse("\n".join(repair.lines if repair else lines))
        except SyntaxError as error:
            if error.msg.startswith(("too many nested", "too many levels")):
                return _TOO_DEEP
            repair = repair or Repair(lines)
            repair.leave_out(error)
        except (RecursionError, MemoryError):
            return _TOO_DEEP
        else:
            if repair:
                return Tree(module.body, repair.mark(module), repair.flaws)
            return Tree(module.body)
    assert repair is not None
    reason = f"more than {MAX_DAMAGED} of its statements do not parse"
    return Tree([], flaws=repair.flaws[:1], abandoned=reason)
