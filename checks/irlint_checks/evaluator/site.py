"""Places in the user's code, and calls made there."""

from __future__ import annotations

import ast
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, NamedTuple

from irlint_checks.core.finding import Location, Related
from irlint_checks.evaluator.values import UNKNOWN, Value
from irlint_grammars.edits import TextEdit
from irlint_grammars.python.tree import span_of
from irlint_grammars.source import Span

if TYPE_CHECKING:
    from irlint_checks.evaluator.interpreter import Evaluator
    from irlint_checks.evaluator.library import Library
    from irlint_checks.evaluator.values.modules import Module


class Site(NamedTuple):
    module: Module
    node: ast.AST

    @property
    def evaluator(self) -> Evaluator:
        return self.module.evaluator

    @property
    def span(self) -> Span:
        """For a definition, its name."""
        source, node = self.module.source, self.node
        span = span_of(source, node)
        if isinstance(node, (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)):
            header = source.lines[span.line - 1]
            keyword = header.find("class" if isinstance(node, ast.ClassDef) else "def")
            if (start := header.find(node.name, header.find(" ", keyword))) >= 0:
                return Span(span.line, start, span.line, start + len(node.name))
        return span

    @property
    def location(self) -> Location:
        return Location(self.module.source.path, self.span)

    @property
    def text(self) -> str:
        return self.module.source.excerpt(self.span)

    def library(self, root: str) -> Library:
        """The model of a library, for one of that library's own values."""
        library = self.evaluator.library_for(root)
        assert library is not None
        return library

    def related(self, message: str) -> Related:
        return Related(self.location, message)

    def at(self, node: ast.AST) -> Site:
        """Another node of the same module."""
        return Site(self.module, node)

    def replaced_by(self, text: str) -> TextEdit:
        return TextEdit(self.module.source.path, self.span, text)


class Relayed(Site):
    """A place in another file's helper, which a kernel has called at `via`."""

    via: Site


@dataclass(slots=True)
class Call:
    site: Site
    args: Sequence[Value] = ()
    keywords: dict[str, Value] = field(default_factory=dict)
    more_args: bool = False
    """An unknown `*args` follows the positional arguments."""
    more_keywords: bool = False
    """There is an unknown `**kwargs`."""

    @property
    def complete(self) -> bool:
        return not (self.more_args or self.more_keywords)

    def get(self, position: int | None, *names: str) -> Value | None:
        """An argument by position or name. None means that it was certainly not passed."""
        if position is not None and position < len(self.args):
            return self.args[position]
        for name in names:
            if name in self.keywords:
                return self.keywords[name]
        hidden = (position is not None and self.more_args) or (names and self.more_keywords)
        return UNKNOWN if hidden else None

    def require(self, position: int | None, *names: str) -> Value:
        """The same, but a missing argument is unknown."""
        return self.get(position, *names) or UNKNOWN

    def site_of(self, position: int | None, *names: str) -> Site:
        """Where an argument is written; the whole call if it is not written out."""
        node = self.site.node
        if isinstance(node, ast.Call):
            for keyword in node.keywords:
                if keyword.arg in names:
                    return self.site.at(keyword.value)
            plain = not any(isinstance(argument, ast.Starred) for argument in node.args)
            # A method's receiver comes first in `args`, but is not among the written arguments.
            skipped = len(self.args) - len(node.args)
            if plain and position is not None and 0 <= position - skipped < len(node.args):
                return self.site.at(node.args[position - skipped])
        return self.site

    def with_first(self, *values: Value) -> Call:
        args = (*values, *self.args)
        return Call(self.site, args, self.keywords, self.more_args, self.more_keywords)

    def without_first(self) -> Call:
        return Call(self.site, self.args[1:], self.keywords, self.more_args, self.more_keywords)

    def escape(self) -> Value:
        """Treats this as a call to code out of sight, which may change what it is given."""
        for value in (*self.args, *self.keywords.values()):
            value.escape(self.site)
        return UNKNOWN
