"""The plain form of values: a graph of terms, which is written out as numbered rows."""

from __future__ import annotations

import json
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple, TypeVar

from irlint_checks.core.finding import Location
from irlint_checks.core.seed import Seed
from irlint_checks.evaluator.site import Site

_T = TypeVar("_T")


class Term:
    """Its fields are JSON values, sites, further terms, and sequences of those."""

    __slots__ = ("fields", "identity", "kind")

    def __init__(self, kind: str, *fields: object, identity: object = None) -> None:
        self.kind = kind
        self.fields = fields
        self.identity = identity
        """Equal terms become one row, unless this tells two objects apart."""


class Portable(NamedTuple):
    name: str
    take_apart: Callable[[Any], Sequence[object]]


PORTABLE: dict[type, Portable] = {}
BUILDERS: dict[str, Callable[..., Any]] = {}


def portable(
    name: str,
    kind: type[_T],
    take_apart: Callable[[_T], Sequence[object]],
    build: Callable[..., object] | None = None,
) -> None:
    """Lets the objects of a class travel in seeds. A library's names start with its import root.

    `build`, by default the class, gets the parts back as arguments, with sequences as tuples.
    """
    PORTABLE[kind] = Portable(name, take_apart)
    BUILDERS[name] = build or kind


def written_out(module: str, last: Term) -> Seed:
    """A row is `[kind, field...]`, in which `{"row": n}` and `{"place": n}` are references."""
    rows: dict[tuple[str, int], int] = {}
    numbers: dict[Term, int] = {}
    places: dict[Location, int] = {}

    def field(part: object) -> object:
        if isinstance(part, Term):
            if part not in numbers:
                row = json.dumps([part.kind, *map(field, part.fields)], separators=(",", ":"))
                numbers[part] = rows.setdefault((row, id(part.identity)), len(rows))
            return {"row": numbers[part]}
        if isinstance(part, Site):
            return {"place": places.setdefault(part.location, len(places))}
        return list(map(field, part)) if isinstance(part, (list, tuple)) else part

    field(last)
    return Seed(module, f"[{','.join(row for row, _ in rows)}]", tuple(places))
