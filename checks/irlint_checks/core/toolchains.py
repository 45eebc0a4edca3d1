"""The toolchains that irlint knows, and their releases."""

from __future__ import annotations

import json
from dataclasses import dataclass, replace
from fnmatch import fnmatchcase
from functools import cache, cached_property
from typing import NamedTuple

from packaging.version import InvalidVersion, Version

from irlint_checks.core.data import read_data
from irlint_checks.core.hardware import TARGETS, Target, is_common
from irlint_checks.core.wording import UsageError, unknown_name


@cache
def version(text: str) -> Version:
    """A version in which a pre-release counts as its release: `0.59.0rc58` is 0.59.0."""
    parsed = Version(text)
    return Version(parsed.base_version + (f".post{parsed.post}" if parsed.post else ""))


class Release(NamedTuple):
    """One build of a toolchain."""

    label: str
    """As the user wrote it."""
    version: Version
    """What rules compare. Beyond the known releases, the nearest known one stands in."""
    known: str
    """The newest known release that is not after this one: the key into tables."""
    stands_in: bool
    debug: bool
    """Built with assertions on, as in `2.15.0+debug`."""

    @property
    def is_dev(self) -> bool:
        """A development build, which lies somewhere between the release before and this one."""
        return "dev" in self.label


class BackEnd(NamedTuple):
    """One of several tools that may read a model, so that a user need not have it at all."""

    fixed_shapes: bool
    """It compiles a model for one size of each input."""
    needs_target: bool
    """It compiles for one chip, and naming such a chip names the tool."""
    was_run: bool
    """Its rules come from running it. Otherwise they come from reading its source."""


@dataclass(frozen=True)
class Toolchain:
    name: str
    title: str
    distributions: tuple[str, ...]
    """Patterns for the names of the packages that provide it."""
    families: tuple[str, ...]
    back_end: BackEnd | None
    known: tuple[str, ...]
    usual_targets: tuple[Target, ...] = ()
    """If given, those that stand for "any target" when the user names none."""
    forks: tuple[tuple[str, str], ...] = ()
    """A pattern for something that only a fork has, and that fork's name."""

    def fork_with(self, *marks: str) -> str | None:
        """A mark is a dotted name, `KEYWORD=`, `target=KIND` or `package=NAME-VERSION`."""
        found = (fork for mark in marks for glob, fork in self.forks if fnmatchcase(mark, glob))
        return next(found, None)

    @cached_property
    def releases(self) -> tuple[Release, ...]:
        """Every known release, oldest first."""
        return tuple(Release(text, version(text), text, False, False) for text in self.known)

    @cached_property
    def targets(self) -> tuple[Target, ...]:
        """Those of its targets that are common."""
        return tuple(filter(is_common, filter(self.supports, TARGETS.values())))

    @property
    def needs_target(self) -> bool:
        return bool(self.back_end and self.back_end.needs_target)

    def supports(self, target: Target) -> bool:
        return target.family in self.families

    def release(self, text: str) -> Release:
        try:
            asked, debug = version(text), Version(text).local == "debug"
        except InvalidVersion:
            example = f"{self.name}={self.known[-1]}"
            raise UsageError(f"`{text}` is not a version; write it as in `{example}`") from None
        oldest, newest = self.releases[0], self.releases[-1]
        if asked < oldest.version:
            return Release(text, oldest.version, oldest.known, True, debug)
        if asked.release[: len(newest.version.release)] > newest.version.release:
            return Release(text, newest.version, newest.known, True, debug)
        known = next(r.known for r in reversed(self.releases) if r.version <= asked)
        return Release(text, asked, known, False, debug)


TOOLCHAINS = {
    name: Toolchain(
        name,
        row["title"],
        tuple(row["distributions"]),
        tuple(row["families"]),
        BackEnd(**row["back_end"]) if "back_end" in row else None,
        tuple(row["releases"].split()),
        tuple(TARGETS[target] for target in row.get("usual_targets", "").split()),
        tuple((glob, fork) for fork, globs in row.get("forks", {}).items() for glob in globs),
    )
    for name, row in json.loads(read_data(__package__, "toolchains.json"))["toolchains"].items()
}

BACK_ENDS = {name: toolchain for name, toolchain in TOOLCHAINS.items() if toolchain.back_end}
# TVM is a back end only where it meets a model. Its importer knows no target.
BACK_ENDS["tvm"] = replace(
    TOOLCHAINS["tvm"],
    families=(),
    back_end=BackEnd(fixed_shapes=False, needs_target=False, was_run=True),
    known=TOOLCHAINS["tvm"].known[TOOLCHAINS["tvm"].known.index("0.25") :],
)


def parse_toolchain(name: str) -> Toolchain:
    if name not in TOOLCHAINS:
        raise UsageError(unknown_name("toolchain", name, TOOLCHAINS))
    return TOOLCHAINS[name]
