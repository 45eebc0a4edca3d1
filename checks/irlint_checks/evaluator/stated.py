"""Values that a comment states for a function: `# irlint: values M=1024, block=128`.

`# <typecheck> M=1024`, which tilelang-lsp reads, means the same.
"""

from __future__ import annotations

import ast
import re
from collections.abc import Iterator

from irlint_checks.core.finding import Level, Location, Notice
from irlint_checks.evaluator.values import Role, Value
from irlint_checks.evaluator.values.functions import Function
from irlint_grammars.python.tree import first_line
from irlint_grammars.source import Span

_COMMENT = re.compile(r"\s*#\s*(?:(?P<own>irlint:\s*values\b)|<typecheck>)")


def value_comments(function: Function) -> list[tuple[int, re.Match[str]]]:
    """The line and the match of each such comment around a function's header."""
    source = function.site.module.source
    if not (source.mentions("irlint:") or source.mentions("<typecheck>")):
        return []
    if isinstance(function.node, ast.Lambda):
        return []
    lines = list(_around(source.lines, function.node))
    if function.owner and function.name == "__init__":
        lines += _around(source.lines, function.owner.node)
    matches = ((line, _COMMENT.match(source.lines[line - 1])) for line in sorted(set(lines)))
    return [(line, match) for line, match in matches if match]


def stated_values(function: Function) -> list[dict[str, Value]]:
    """One set of values for each comment. Any expression will do, and is evaluated as usual."""
    module = function.site.module
    sets = []
    for line, match in value_comments(function):
        # Parsed in place, so that the nodes have the comment's own positions.
        text = "\n" * (line - 1) + "_(".ljust(match.end()) + match.string[match.end() :] + "\n)"
        try:
            call = ast.parse(text, mode="eval").body
        except (SyntaxError, ValueError, RecursionError, MemoryError):
            call = None
        if isinstance(call, ast.Call) and not call.args and all(k.arg for k in call.keywords):
            module.comment_nodes.update(ast.walk(call))
            values = {str(k.arg): function.evaluate(k.value) for k in call.keywords}
            sets.append({name: value.named(name, Role.ARGUMENT) for name, value in values.items()})
        elif match["own"]:
            span = Span(line, match.start("own"), line, len(match.string))
            message = "write the values as keyword arguments, as in `values M=1024, block=128`"
            module.evaluator.emit(
                Notice(Level.FAILURE, message, Location(module.source.path, span))
            )
    return sets


def _around(
    lines: list[str], node: ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef
) -> Iterator[int]:
    """The comment lines just above a definition, and the lines among its decorators."""
    top = first_line(node)
    while top > 1 and lines[top - 2].lstrip().startswith("#"):
        top -= 1
    yield from range(top, node.lineno)
    below = first_line(node.body[0])
    # A comment that opens the body is its own, unless it stands above an inner definition.
    if not isinstance(node.body[0], (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)):
        yield from range(node.lineno + 1, below)
