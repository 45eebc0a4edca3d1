"""The places that a seed names, as sites."""

from __future__ import annotations

import ast
from typing import TYPE_CHECKING, Any

from irlint_checks.core.finding import Location
from irlint_checks.evaluator.site import Site
from irlint_checks.evaluator.values.modules import Module
from irlint_grammars.python.tree import expression_at
from irlint_grammars.source import Source, Span

if TYPE_CHECKING:
    from irlint_checks.evaluator.interpreter import Evaluator


class Places:
    """Reads another file only when more than a position in it is asked for, as by a fix."""

    def __init__(self, evaluator: Evaluator, main: Module) -> None:
        self.evaluator = evaluator
        self._main = main
        self._modules = {main.source.path: main}
        self._nodes: dict[Location, ast.AST] = {}

    def site(self, location: Location) -> Site:
        if location.path == self._main.source.path:
            return Site(self._main, self.node(location))
        return tuple.__new__(_Elsewhere, (self, location))

    def module(self, path: str) -> Module:
        if path not in self._modules:
            source = self.evaluator.workspace.read(path) if path.endswith(".py") else None
            source = source or Source.from_text(path, "")
            self._modules[path] = Module(self.evaluator, source, "")
        return self._modules[path]

    def node(self, location: Location) -> ast.AST:
        if location not in self._nodes:
            assert location.span is not None
            module = self.module(location.path)
            node = expression_at(module.source, location.span)
            if node is None:
                # It stands in a comment or a notebook, or has moved since. No fix may edit it.
                node = ast.Constant(..., lineno=1, col_offset=0, end_lineno=1, end_col_offset=0)
                module.comment_nodes.add(node)
            self._nodes[location] = node
        return self._nodes[location]


class _Elsewhere(Site):
    """As a tuple it holds its `Places` and its location, and is compared by those."""

    __slots__ = ()

    @property
    def _places(self) -> Places:
        places: Any = self[0]
        return places  # type: ignore[no-any-return]

    @property
    def location(self) -> Location:
        location: Any = self[1]
        return location  # type: ignore[no-any-return]

    @property
    def module(self) -> Module:
        return self._places.module(self.location.path)

    @property
    def node(self) -> ast.AST:
        return self._places.node(self.location)

    @property
    def evaluator(self) -> Evaluator:
        return self._places.evaluator

    @property
    def span(self) -> Span:
        assert self.location.span is not None
        return self.location.span
