"""How values reach a file from outside it."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

from irlint_checks.core.coverage import Grade
from irlint_checks.core.finding import Location
from irlint_checks.core.hardware import Target


class Seed(NamedTuple):
    """A call into a module, as plain data. `evaluator/seeds` makes and replays these."""

    module: str
    """The path of the file that is called."""
    steps: str
    """JSON rows that build the arguments and make the call."""
    places: tuple[Location, ...]
    """Where the call and its values are written. The rows refer to these by position."""


class Recorded(NamedTuple):
    """A call that `irlint record` saw. docs/recording.md describes `entry`."""

    entry: str
    """Its line of the file."""
    root: str
    """The folder that its paths start from."""
    place: Location
    stale: bool
    """Code that computed its values has changed since."""


class Reached(NamedTuple):
    """What came of making a recorded call again."""

    grades: Callable[[], Sequence[Grade]]
    """For the units of the function that it was recorded for."""
    variables: set[str]
    """Those of its recorded variables that evaluation could not have done without."""


class Invocation(NamedTuple):
    """Calls that make one instance of a unit, and that the real toolchain can make again."""

    steps: str
    """As JSON, in the form of a recording's, with absolute paths."""
    holder: str
    settings: Mapping[str, object]
    """How it is compiled, where the function does not say so itself."""
    guessed: bool
    is_for: Callable[[Target], bool]
