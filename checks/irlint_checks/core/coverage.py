"""How far each kernel, function or tensor operation of a file was checked."""

from __future__ import annotations

import ast
from collections.abc import Callable, Sequence
from typing import NamedTuple

from irlint_checks.core.facts import Fact
from irlint_checks.core.finding import Location
from irlint_grammars.edits import TextEdit
from irlint_grammars.source import Span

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


class Figures(NamedTuple):
    """An instance in a few words."""

    values: str = ""
    """What tells it from the others."""
    needs: str = ""
    """What it takes of the device."""
    load: float = 0
    """The instance for which this is highest is nearest to a limit."""


class Outlined(NamedTuple):
    """A kernel, a TVMScript function, or a function with ttnn calls."""

    location: Location
    extent: Span
    """The code whose findings are its own."""
    units: Sequence[Unit]
    grades: Sequence[Grade]
    is_whole: bool
    """Every statement of the definitions around it parses."""
    stating: Callable[[Sequence[str], int], TextEdit] | None
    """Writes a comment that gives these names likely values, in one of several variants."""
    parameters: Sequence[str]
    """The other names that such a comment may need."""
