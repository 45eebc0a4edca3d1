"""Which of TVM's names exist in which release, and what arguments they take.

A name is looked up in its space: a package such as `tvm.target`, or one of the script's own, which
go by their usual letters (`T`, `R.nn`) however they were imported. A release is its number in 0.N.
"""

from __future__ import annotations

import json
from collections.abc import Collection, Iterator
from functools import cache, lru_cache
from typing import NamedTuple

from irlint_checks.core.data import read_data
from irlint_checks.core.toolchains import TOOLCHAINS, Release

OLDEST = 12
NEWEST = TOOLCHAINS["tvm"].releases[-1].version.minor
RELEASES = frozenset(range(OLDEST, NEWEST + 1))

_ALIASES = {
    **dict.fromkeys(("tvm.script.tir", "tvm.script.tirx", "tvm.tirx.script"), "T"),
    **dict.fromkeys(("tvm.script.parser.tir", "tvm.script.parser.tirx"), "T"),
    **dict.fromkeys(("tvm.script.relax", "tvm.script.parser.relax"), "R"),
    **dict.fromkeys(("tvm.script.ir", "tvm.script.parser.ir"), "I"),
    **dict.fromkeys(("tvm.script.ir_module", "tvm.script.parser.ir_module"), "I.ir_module"),
    **dict.fromkeys(("tvm.tir.Schedule", "tvm.tir.schedule.Schedule"), "Schedule"),
    **dict.fromkeys(("tvm.s_tir.Schedule", "tvm.s_tir.schedule.Schedule"), "Schedule"),
    **dict.fromkeys(("tvm.ir.IRModule", "tvm.ir.module.IRModule"), "tvm.IRModule"),
}

_Rows = dict[str, list[tuple[range, str]]]


class Member(NamedTuple):
    space: str
    name: str

    def __str__(self) -> str:
        return f"{self.space}.{self.name}"

    @property
    def releases(self) -> frozenset[int]:
        """Those that have it."""
        return frozenset(n for span, _ in _rows(self.space).get(self.name, ()) for n in span)

    def signature(self, release: int) -> str | None:
        return next(
            (s for span, s in _rows(self.space).get(self.name, ()) if release in span), None
        )


class Objection(NamedTuple):
    """What Python has against the arguments of a call."""

    reason: str
    keyword: str | None = None


def number(release: Release) -> int:
    return release.version.minor


@lru_cache(maxsize=4096)
def members(name: str) -> tuple[Member, ...]:
    """Each step of a dotted name after its first."""
    space, *steps = name.split(".")
    found = []
    for step in steps:
        found.append(Member(space, step))
        space = _ALIASES.get(f"{space}.{step}", f"{space}.{step}")
    return tuple(found)


@lru_cache(maxsize=4096)
def canonical(name: str) -> str:
    """`T.serial` for `tvm.script.tirx.serial`."""
    last = str(members(name)[-1]) if "." in name else name
    return _ALIASES.get(last, last)


@lru_cache(maxsize=4096)
def lacking(member: Member) -> frozenset[int]:
    """The releases that have a name's space, but not the name.

    Packages gain names in ways that their source does not show, so there a name that no release
    is known to have is given the benefit of the doubt. The packages of passes do not.
    """
    having = member.releases
    is_open = member.space.startswith("tvm") and not member.space.endswith(".transform")
    if member.name.startswith("_") or (not having and is_open):
        return frozenset()
    return _covered(member.space) - having


def exists(name: str, release: int) -> bool:
    """Whether every step of a dotted name that the table covers is there."""
    return all(
        release in member.releases
        for member in members(name)
        if release in _covered(member.space) and not member.name.startswith("_")
    )


def names_in(space: str, release: int) -> list[str]:
    return [name for name, rows in _rows(space).items() if any(release in r for r, _ in rows)]


@lru_cache(maxsize=4096)
def objections(member: Member, count: int, keywords: tuple[str, ...]) -> dict[int, list[Objection]]:
    """For each release that refuses so many positional arguments with these keywords, why."""
    return {
        release: found
        for span, signature in _rows(member.space).get(member.name, ())
        if (found := list(_bind(signature, count, keywords)))
        for release in span
    }


def parameters(signature: str) -> list[str]:
    return [word.rstrip("=") for word in signature.split(",") if word.strip("*;")]


def _bind(signature: str, count: int, keywords: Collection[str]) -> Iterator[Objection]:
    words, named = signature.split(","), parameters(signature)
    positional = parameters(signature.partition("*")[0].partition(";")[0])
    unknown = [keyword for keyword in keywords if keyword not in named and "**" not in words]
    for keyword in unknown:
        yield Objection(f"has no parameter `{keyword}`", keyword)
    for keyword in keywords:
        if keyword in positional[:count]:
            yield Objection(f"gets `{keyword}` twice", keyword)
    if count > len(positional) and "*" not in words:
        yield Objection(f"is given {count} positional arguments, but takes {len(positional)}")
    given = {*positional[:count], *keywords}
    if not unknown and (missing := [name for name in named if name in words and name not in given]):
        yield Objection(f"needs an argument for `{missing[0]}`")


@cache
def _table() -> dict[str, list[tuple[int, int, str, str]]]:
    table = json.loads(read_data(__package__, "names.json"))
    return dict(table["spaces"])


@lru_cache(maxsize=256)
def _rows(space: str) -> _Rows:
    rows: _Rows = {}
    for first, last, signature, names in _table().get(space, ()):
        for name in names.split():
            rows.setdefault(name, []).append((range(first, last + 1), signature))
    return rows


@lru_cache(maxsize=256)
def _covered(space: str) -> frozenset[int]:
    spans = {(first, last) for first, last, _, _ in _table().get(space, ())}
    return frozenset(release for first, last in spans for release in range(first, last + 1))
