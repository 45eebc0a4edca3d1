"""How far each kernel, function or tensor operation of a file was checked."""

from __future__ import annotations

import ast
from collections.abc import Sequence
from typing import NamedTuple

from irlint_checks.core.facts import Fact

CHECKED, PARTIAL, UNCHECKED = "checked", "partial", "unchecked"


class Unit(NamedTuple):
    line: int
    name: str
    kind: str
    """Its domain."""
    status: str
    missing: tuple[str, ...] = ()
    """The names whose values are unknown, guessed or stale."""
    function: str = ""
    """The definition above which a comment can state them."""
    has_sizes: bool = False
    """Some instance has its threads and shapes, if only as guesses."""
    to_state: tuple[str, ...] = ()
    """The names for such a comment, which makes an instance of its own."""


class Grade(NamedTuple):
    """What one instance of a unit lacks."""

    node: ast.AST
    missing: Sequence[str]
    has_sizes: bool
    fact: Fact
