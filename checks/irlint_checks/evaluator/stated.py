"""Values that a comment states for a function: `# irlint: values M=1024, block=128`.

`# <typecheck> M=1024`, which tilelang-lsp reads, means the same.
"""

from __future__ import annotations

import ast
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from irlint_checks.core.finding import Level, Location, Notice, Related
from irlint_checks.core.wording import listing, unknown_name
from irlint_checks.evaluator.values import Role, Unknown, Value
from irlint_checks.evaluator.values.classes import Instance
from irlint_checks.evaluator.values.provenance import is_guessed
from irlint_grammars.comments import comments
from irlint_grammars.python.tree import first_line
from irlint_grammars.source import Span

if TYPE_CHECKING:
    from irlint_checks.evaluator.values.functions import Function
    from irlint_checks.evaluator.values.modules import Module

_COMMENT = re.compile(r"\s*#\s*(?:(?P<own>irlint:\s*values\b)|<typecheck>)")
_OWN = re.compile(r"#\s*irlint:\s*values\b")
_Definition = ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef


@dataclass
class Stated:
    """Values for the names that evaluation leaves unknown or guessed."""

    values: Mapping[str, Value]
    line: int | None = None
    """Of irlint's own comment."""
    within: tuple[ast.AST | None, ...] = ()
    """The one function that they are for, if not for any in the file. None is the top level."""
    used: set[str] = field(default_factory=set)
    origin: Related | None = None

    def take(self, name: str) -> Value | None:
        if name in self.values:
            self.used.add(name)
        return self.values.get(name)

    def in_place_of(self, name: str, value: Value, function: Function | None) -> Value:
        elsewhere = self.within and (function and function.node) not in self.within
        if elsewhere or name not in self.values:
            return value
        is_open = value.is_vague() or (not self.within and is_guessed(value))
        return (self.take(name) or value) if is_open else value


def value_comments(function: Function) -> list[tuple[int, re.Match[str]]]:
    """The line and the match of each such comment at a function, or else at its class."""
    source = function.site.module.source
    if not (source.mentions("irlint:") or source.mentions("<typecheck>")):
        return []
    if isinstance(function.node, ast.Lambda):
        return []
    found = _comments(source.lines, function.node)
    if function.owner and (function.name == "__init__" or not found):
        return sorted(found + _comments(source.lines, function.owner.node), key=lambda c: c[0])
    return found


def idle_comments(module: Module, seen: Sequence[Stated]) -> Iterator[Notice]:
    """For the names and comments that changed nothing."""
    source = module.source
    if not source.mentions("irlint:"):
        return
    for comment in comments(source, _OWN):
        own = [each for each in seen if each.line == comment.span.line]
        used = {name for each in own for name in each.used}
        idle = [f"`{name}`" for name in (own[0].values if own else ()) if name not in used]
        if idle:
            message = f"no parameter or unknown variable here is named {listing(idle, 'or')}"
        elif not own:
            message = "it stands above no function or class that was evaluated"
        else:
            continue
        what = "part of this comment" if used else "this comment"
        yield Notice(
            Level.NOTICE, f"{what} has no effect: {message}", Location(source.path, comment.span)
        )


def _comments(lines: list[str], node: _Definition) -> list[tuple[int, re.Match[str]]]:
    matches = ((line, _COMMENT.match(lines[line - 1])) for line in _around(lines, node))
    return [(line, match) for line, match in matches if match]


def stated_values(function: Function) -> list[Stated]:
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
        if isinstance(call, ast.Call) and not call.args and all(map(_is_value, call.keywords)):
            module.comment_nodes.update(ast.walk(call))
            values = {str(k.arg): function.evaluate(k.value) for k in call.keywords}
            for keyword in call.keywords if match["own"] else ():
                if doubt := _doubt(keyword, values[str(keyword.arg)]):
                    where = Location(module.source.path, Span(line, 0, line, len(match.string)))
                    module.evaluator.emit(Notice(Level.NOTICE, doubt, where))
            named = {name: value.named(name, Role.ARGUMENT) for name, value in values.items()}
            origin = Related(Location(module.source.path, Span(line, 0, line, 0)), "stated")
            sets.append(Stated(named, line if match["own"] else None, origin=origin))
        elif match["own"]:
            span = Span(line, match.start("own"), line, len(match.string))
            message = "write the values as keyword arguments, as in `values M=1024, block=128`"
            module.evaluator.emit(
                Notice(Level.FAILURE, message, Location(module.source.path, span))
            )
            module.stated.append(Stated({}, line))
    module.stated += sets
    return sets


def _doubt(keyword: ast.keyword, value: Value) -> str | None:
    """A slip in a comment stops no program, so nothing else would tell of it."""
    if type(value) is Unknown:
        return f"the value of `{keyword.arg}` in this comment cannot be worked out"
    if isinstance(value, Instance) and value.kind.is_record and isinstance(keyword.value, ast.Call):
        given = (each.arg for each in keyword.value.keywords if each.arg)
        if odd := next((name for name in given if name not in value.attributes), None):
            return f"in this comment: {unknown_name('field', odd, value.attributes)}"
    return None


def _is_value(keyword: ast.keyword) -> bool:
    return bool(keyword.arg) and getattr(keyword.value, "value", None) is not ...


def _around(lines: list[str], node: _Definition) -> Iterator[int]:
    """The comment lines just above a definition, and the lines among its decorators."""
    top = first_line(node)
    while top > 1 and lines[top - 2].lstrip().startswith("#"):
        top -= 1
    yield from range(top, node.lineno)
    below = first_line(node.body[0])
    # A comment that opens the body is its own, unless it stands above an inner definition.
    if not isinstance(node.body[0], (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)):
        yield from range(node.lineno + 1, below)
