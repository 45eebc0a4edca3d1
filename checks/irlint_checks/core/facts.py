"""The base of the records that front ends produce and that rules and editors read."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from enum import Enum, IntEnum
from typing import NamedTuple, Protocol

from irlint_checks.core.finding import Location, Related
from irlint_checks.core.hardware import Target


class Place(Protocol):
    """Something that can work out its location, which few facts ever need."""

    @property
    def location(self) -> Location: ...


class Reach(IntEnum):
    """How certain it is that a piece of code runs and is meant to work."""

    SURE = 0
    MAYBE = 1
    """Behind a condition that is unknown or guessed: an error becomes a warning."""
    GUARDED = 2
    """Meant to fail or to adapt, as under `pytest.raises`: nothing is reported."""


class Premises(NamedTuple):
    """What the code that led here says of how it is to be judged. It travels in seeds."""

    target: Target | None = None
    """The one that a caller is written for, or that a run was recorded on."""
    device: tuple[tuple[str, object], ...] = ()
    """The properties of the product that it was recorded on."""
    ignored: tuple[str, ...] = ()
    """The rules and domains that a comment silences on a call from another file; `*` for all."""
    environment: tuple[str, ...] | None = None
    """For a recorded run, the environment variables that were set, of those that the code names."""
    patched: bool = False
    """A test has replaced part of the project, so what is evaluated is not what runs."""


class Trail(NamedTuple):
    """How evaluation came to a fact."""

    reach: Reach = Reach.SURE
    calls: tuple[Place, ...] = ()
    """Outermost first."""
    guessed: bool = False
    """A decision on the way rested on a guess."""
    premises: Premises = Premises()
    steps: tuple[str, ...] = ()
    """The calls of the functions around it, as in a recording. Empty unless they were asked for."""
    origin: Related | None = None
    """The comment or the recorded call that gave the values, if one did."""


_DIRECT = Trail()


class NoteKind(Enum):
    HINT = "hint"
    """A few words shown in line, after the span."""
    HOVER = "hover"
    """Plain text shown while the pointer is on the span."""


class Note(NamedTuple):
    """Something that the analysis knows, for an editor to show."""

    kind: NoteKind
    location: Location
    text: str


@dataclass(kw_only=True, eq=False)
class Fact:
    """One thing that a file holds: a kernel, a tensor operation, a tuning record, a graph."""

    trail: Trail = _DIRECT
    target: Target | None = None
    """A target written in the code, which wins over the settings."""

    def notes(self, targets: Sequence[Target]) -> Iterable[Note]:
        """What an editor shows for this fact, given the targets named for its toolchain."""
        return ()

    def compiled_with(self) -> dict[str, object] | None:
        """What the real toolchain needs besides its function. None if that cannot be said."""
        return {}

    def is_for(self, target: Target) -> bool:
        """Whether the code allows that target."""
        return self.trail.premises.target in (None, target)


@dataclass(kw_only=True, eq=False)
class Fork(Fact):
    """The first sign that a file is for a fork of a toolchain."""

    location: Location
    name: str
