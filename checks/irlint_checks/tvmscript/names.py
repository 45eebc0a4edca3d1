"""Which of TVM's names exist in which release, and what arguments they take.

A name is looked up in its space: a package such as `tvm.target`, or one of the script's own, which
go by their usual letters (`T`, `R.nn`) however they were imported. A release is its number in 0.N.
"""

from __future__ import annotations

from functools import cache, lru_cache
from typing import NamedTuple

from irlint_checks.api.signature import Objection
from irlint_checks.api.table import Table
from irlint_checks.core.releases import Labels
from irlint_checks.core.toolchains import Release, version

TABLE = Table(__package__)
OLDEST = version(TABLE.releases.labels[0]).minor
NEWEST = version(TABLE.releases.newest).minor
RELEASES = frozenset(range(OLDEST, NEWEST + 1))

_LIBRARIES = (
    "tvm.relax.frontend.nn",
    "tvm.relax.op",
    "tvm.relax.BlockBuilder",
    "tvm.s_tir.dlight",
    "tvm.topi",
)
_TILE_SCOPES = ("cluster", "cta", "warpgroup", "wg", "warp", "thread")
_ALIASES = {
    **dict.fromkeys(("tvm.script.tir", "tvm.script.tirx", "tvm.tirx.script"), "T"),
    **dict.fromkeys(("tvm.script.parser.tir", "tvm.script.parser.tirx"), "T"),
    **{f"{space}.{scope}": "T.tile" for space in ("T", "T.tile") for scope in _TILE_SCOPES},
    **dict.fromkeys(("tvm.script.relax", "tvm.script.parser.relax"), "R"),
    **dict.fromkeys(("tvm.script.ir", "tvm.script.parser.ir"), "I"),
    **dict.fromkeys(("tvm.script.ir_module", "tvm.script.parser.ir_module"), "I.ir_module"),
    **dict.fromkeys(("tvm.tir.Schedule", "tvm.tir.schedule.Schedule"), "Schedule"),
    **dict.fromkeys(("tvm.s_tir.Schedule", "tvm.s_tir.schedule.Schedule"), "Schedule"),
    **dict.fromkeys(("tvm.ir.IRModule", "tvm.ir.module.IRModule"), "tvm.IRModule"),
}


class Member(NamedTuple):
    space: str
    name: str

    def __str__(self) -> str:
        return f"{self.space}.{self.name}"

    @property
    def releases(self) -> frozenset[int]:
        """Those that have it."""
        return _numbers(TABLE.members(self.space).get(self.name, frozenset()))

    def parameters(self, release: int) -> list[str]:
        return TABLE.parameters(str(self), f"0.{release}")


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
    is known to have is given the benefit of the doubt. The packages of passes do not, and nor do
    those that were listed from wheels alone.
    """
    having = member.releases
    is_listed = member.space.endswith(".transform") or member.space.startswith(_LIBRARIES)
    is_open = member.space.startswith("tvm") and not is_listed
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
    return TABLE.members_in(space, f"0.{release}")


def objections(member: Member, count: int, keywords: tuple[str, ...]) -> dict[int, list[Objection]]:
    """For each release that refuses so many positional arguments with these keywords, why."""
    found = TABLE.objections(str(member), count, keywords)
    return dict(sorted((version(label).minor, each) for label, each in found.items()))


@cache
def _numbers(labels: Labels) -> frozenset[int]:
    return frozenset(version(label).minor for label in labels)


def _covered(space: str) -> frozenset[int]:
    return _numbers(TABLE.covering(space))
