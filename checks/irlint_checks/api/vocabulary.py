"""What an editor can offer of a library: its names, signatures and usual values."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

from irlint_checks.api.signature import Parameter, Signature
from irlint_checks.api.table import Table
from irlint_checks.core.releases import Labels
from irlint_checks.core.selection import Choice
from irlint_checks.core.wording import listing


@dataclass(frozen=True)
class Vocabulary:
    table: Table
    key: Callable[[str], str]
    """The table's name for a dotted name."""
    values: Callable[[Parameter, Labels], Sequence[str]]
    """Those that a parameter usually has: strings in quotes, or dotted names."""
    block_makers: tuple[str, ...] = ()
    """The functions whose `name` is that of a block."""
    block_readers: tuple[str, ...] = ()

    def in_force(self, choice: Choice) -> Labels:
        """The releases that must have a name. Of a range, the user most likely has the newest."""
        measured = self.table.releases
        releases = choice.releases if choice.named else (choice.newest,)
        return frozenset((measured.around(each) or measured.labels)[0] for each in releases)

    def members(self, owner: str, releases: Labels) -> list[str]:
        members = self.table.members(owner).items()
        return [name for name, having in members if releases <= having and name.isidentifier()]

    def signatures(self, name: str, releases: Labels) -> list[Signature]:
        newest = self.table.releases.in_order(releases)[-1]
        return [each.signature for each in self.table.overloads(name) if newest in each.releases]

    def releases_with(self, name: str) -> str:
        """`0.1.4 to 0.1.7 and 0.1.9`, or nothing if no release is known to have it."""
        runs = (
            run.split("-")
            for run in self.table.releases.write(self.table.having(name) or ()).split()
        )
        return listing(" to ".join(dict.fromkeys(run)) for run in runs)


def quoted(words: Iterable[str]) -> list[str]:
    return [f'"{word}"' for word in words]
