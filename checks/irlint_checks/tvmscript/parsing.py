"""What the values of both languages may ask of the parser that is running."""

from __future__ import annotations

import ast
from typing import Any

from irlint_checks.evaluator.library import Dialect
from irlint_checks.evaluator.site import Site
from irlint_checks.evaluator.values.functions import Function


class Parsing(Dialect):
    """As it is outside any parser. `Parser` derives from it."""

    function: Function | None = None
    verified = False
    """Whether the decorator runs TVM's verifier."""
    builder: Any = None
    """The `Builder` of a PrimFunc."""
    annotated: ast.AST | None = None
    """In Relax, the value of the annotated assignment that is being evaluated."""

    @property
    def direct(self) -> bool:
        return False

    def note_impure(self, what: str, site: Site) -> None:
        """A call with side effects."""


_NOT_PARSING = Parsing()


def parser_at(site: Site) -> Parsing:
    dialect = site.evaluator.dialect
    return dialect if isinstance(dialect, Parsing) else _NOT_PARSING
