"""Migrates files to another TVM release, for the command line and the language server."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from irlint.engine import Checked, Engine
from irlint.migration.together import write_together
from irlint_checks.core.finding import Finding
from irlint_checks.core.migration import Leftover, Rewrite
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

    changed: list[Path] = field(default_factory=list)
    backups: list[Path] = field(default_factory=list)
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


def write(rewrites: Sequence[Rewrite], place: Callable[[str], Path] = Path) -> Migrated:
    """Changes all the files of one plan or none, and keeps what it replaces as a backup.

    `place` gives the path to write for each original. May raise `MigrationError` or `OSError`.
    """
    result = Migrated()
    contents = {place(rewrite.source.path): result.content(rewrite) for rewrite in rewrites}
    result.changed, result.backups = write_together(contents)
    return result
