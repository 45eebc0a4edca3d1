"""The names and signatures of each release."""

from __future__ import annotations

import json
from functools import cache
from typing import NamedTuple

from irlint_checks.core.data import read_data
from irlint_checks.ttnn.measured import Measured


class Parameter(NamedTuple):
    name: str
    kinds: tuple[str, ...]
    """What it takes: `Tensor`, `int`, `[int]`, `None`, the name of a class, or `any`."""
    optional: bool


class Overload(NamedTuple):
    positional: tuple[Parameter, ...]
    by_name: dict[str, Parameter]
    gives_tensor: bool
    marks: str
    """A 1 for each measured release that has it."""


_TABLE = json.loads(read_data(__package__, "api.json"))
_NAMES: dict[str, dict[str, str]] = _TABLE["names"]
RELEASES = Measured(_TABLE["releases"])
OWNERS = frozenset(name.rpartition(".")[0] for name in _NAMES)
"""The modules and classes whose names are listed. `ttnn` itself is the empty one."""


def presence(name: str) -> str | None:
    """A 1 for each measured release that has a name. None if its owner's names are not listed."""
    owner, _, member = name.rpartition(".")
    if name in _NAMES:
        return _NAMES[name][""]
    return "0" * len(RELEASES.labels) if owner in OWNERS and member[:1] != "_" else None


def siblings(name: str, index: int) -> list[str]:
    """The names with the same owner in one release."""
    owner = name.rpartition(".")[0]
    return [
        n for n, row in _NAMES.items() if n.rpartition(".")[0] == owner and row[""][index] == "1"
    ]


@cache
def overloads(name: str) -> tuple[Overload, ...]:
    """Those of every release, the newest first."""
    return tuple(_parse(text[1:-1], marks) for text, marks in _NAMES.get(name, {}).items() if text)


def _parse(text: str, marks: str) -> Overload:
    parameters, arrow, _ = text.partition("-> ")
    before, _, after = parameters.partition("*")
    positional = tuple(map(_parameter, before.split()))
    by_name = {each.name: each for each in (*positional, *map(_parameter, after.split()))}
    return Overload(positional, by_name, bool(arrow), marks)


def _parameter(word: str) -> Parameter:
    name, _, kinds = word.partition(":")
    return Parameter(name, tuple(kinds.removesuffix("=").split("|")), word.endswith("="))
