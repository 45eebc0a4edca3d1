"""What irlint reports."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from enum import IntEnum
from typing import NamedTuple

from irlint_grammars.edits import Edit
from irlint_grammars.source import Span


class Severity(IntEnum):
    INFO = 0
    WARNING = 1
    ERROR = 2

    def __str__(self) -> str:
        return self.name.lower()


class Location(NamedTuple):
    """A place in a file. A binary model has no spans; `node_path` also reaches unnamed nodes."""

    path: str
    span: Span | None = None
    node: str | None = None
    node_path: str | None = None


EXPORTED_HERE = "it was exported from here"
FAILS_HERE = "it fails here"
CALLED_HERE = "it is called here"


class Related(NamedTuple):
    """Another place that explains a finding, such as where a value was written."""

    location: Location
    message: str


class Fix(NamedTuple):
    """A remedy. It is safe if the program's results stay the same."""

    title: str
    safe: bool
    edits: tuple[Edit, ...]


Proposals = Callable[[], Iterable[Fix]]
"""Makes candidate fixes, best first. Only those that pass verification are offered."""


@dataclass(frozen=True, slots=True)
class Finding:
    rule: str
    severity: Severity
    message: str
    location: Location
    related: tuple[Related, ...] = ()
    example: tuple[str, str | None] | None = field(default=None, compare=False)
    """A release, and a target if that matters, on which the fault shows."""
    proposals: Proposals | None = field(default=None, compare=False, repr=False)
    fixes: tuple[Fix, ...] = field(default=(), compare=False)
    """Empty until `Verifier.with_fixes` has verified the proposals."""
    cause: str = field(default="", compare=False)
    """The rule's own words: the message without the releases and targets."""


def exported_from(finding: Finding) -> Location | None:
    """For a node of a model, the line of Python that made it."""
    return next((each.location for each in finding.related if each.message == EXPORTED_HERE), None)


class Level(IntEnum):
    DETAIL = 0
    """Shown on request, such as values that stayed unknown."""
    NOTICE = 1
    """Part of the file was not checked, such as past a limit."""
    FAILURE = 2
    """Bad usage, an unreadable path or a crash: the exit status is 2."""


class Notice(NamedTuple):
    """A message about the check itself, not about the user's program."""

    level: Level
    message: str
    location: Location
