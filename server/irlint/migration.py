"""Migrates files to another TVM release, for the command line and the language server."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from irlint import writing
from irlint.engine import Engine
from irlint.project.bounds import Bounds
from irlint.project.checking import Checked
from irlint.project.files import on_disk
from irlint_checks.core.finding import Finding, Location
from irlint_checks.core.migration import Leftover, MigrationError, Rewrite
from irlint_checks.core.toolchains import TOOLCHAINS, Release
from irlint_checks.core.wording import UsageError, listing
from irlint_checks.migrators import DESTINATIONS, migrate, repairs
from irlint_grammars.source import Source


class Offer(NamedTuple):
    title: str
    release: Release


@dataclass
class Migrated:
    """What came of migrating some files that belong together."""

    changed: list[writing.Written] = field(default_factory=list)
    leftovers: list[Leftover] = field(default_factory=list)

    def content(self, rewrite: Rewrite) -> Iterator[bytes]:
        """A file's new content. What needs a person is noted on the way."""
        for piece in rewrite.pieces():
            if isinstance(piece, Leftover):
                self.leftovers.append(piece)
            else:
                yield piece


def offer(checked: Checked, finding: Finding) -> Offer | None:
    """The migration that an editor can offer for a finding: to the newest release in force."""
    if not (checked.report and repairs(checked.source, finding.rule)):
        return None
    if checked.bounds and checked.bounds.refusal(checked.source.path):
        return None
    newest = checked.report.selections["tvm"].choice.newest
    release = next((r for r in DESTINATIONS if r.known == newest.known), None)
    return release and Offer(f"Migrate to TVM {release.label}", release)


def destination(text: str) -> Release:
    """The release that `tvm=VERSION` names."""
    name, _, number = text.partition("=")
    if name.strip() == "tvm" and number:
        asked = TOOLCHAINS["tvm"].release(number.lstrip("= "))
        for release in DESTINATIONS:
            if release.known == asked.known and not asked.stands_in:
                return release
    choices = listing((f"`tvm={release.label}`" for release in DESTINATIONS), "or")
    raise UsageError(f"cannot migrate to `{text}`; choose {choices}")


def plan(engine: Engine, source: Source, release: Release) -> Sequence[Rewrite]:
    """Writes nothing. May raise `MigrationError`."""
    return migrate(source, engine.context(Path(source.path)), release)


def require_own(engine: Engine, rewrites: Sequence[Rewrite]) -> None:
    """Raises `MigrationError` unless the files are the project's to change in place."""
    for path in (rewrite.source.path for rewrite in rewrites):
        if reason := Bounds(Path(path), engine.settings).refusal(path):
            remedy = "`irlint migrate --output DIR` writes a copy"
            raise MigrationError(Location(path), f"it {reason}; {remedy}")


def write(rewrites: Sequence[Rewrite], place: Callable[[str], Path] = Path) -> Migrated:
    """Changes all the files of one plan or none, and keeps what it replaces as a backup.

    `place` gives the path to write for each original. May raise `MigrationError` or `OSError`.
    """
    result = Migrated()
    changes = [
        writing.Change(place(rewrite.source.path), result.content(rewrite), on_disk(rewrite.source))
        for rewrite in rewrites
    ]
    for change in changes:
        change.path.parent.mkdir(parents=True, exist_ok=True)
    result.changed = writing.write(changes, keep_backups=True)
    return result
