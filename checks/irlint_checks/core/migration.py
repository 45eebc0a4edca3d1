"""The contract between a migrator and the rest of irlint.

A migrator is a module with:

- `RULES`, the names of the rules whose findings it repairs;
- `migrate(source, context, release) -> Sequence[Rewrite]`. It gives nothing for a file that is not
  its own, and several rewrites for files that must change together. It raises `MigrationError` if
  no part of the work can be done.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from itertools import chain
from typing import NamedTuple

from irlint_checks.core.finding import Location
from irlint_grammars.edits import Edit, edited_chunks
from irlint_grammars.source import Source


class Leftover(NamedTuple):
    """Something that needs a person, at its place in the original file."""

    location: Location
    reason: str


class MigrationError(Exception):
    """Nothing may be written."""

    def __init__(self, location: Location, reason: str) -> None:
        super().__init__(reason)
        self.leftover = Leftover(location, reason)


class Rewrite(NamedTuple):
    """One file's new content, which may equal the old."""

    source: Source
    pieces: Callable[[], Iterable[bytes | Leftover]]
    """The content piece by piece, so that a large file is never held in memory."""
    edits: Sequence[Edit] | None = None
    """The same change for an editor to make, if it is small and stands alone."""

    @classmethod
    def from_edits(
        cls, source: Source, edits: Sequence[Edit], leftovers: Sequence[Leftover] = ()
    ) -> Rewrite:
        return cls(source, lambda: chain(edited_chunks(source, edits), leftovers), edits)
