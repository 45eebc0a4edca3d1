"""The contract between a front end and the rest of irlint."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple, Protocol

from irlint_checks.core.checkpoint import Checkpoint
from irlint_checks.core.coverage import Figures, Outlined, Unit
from irlint_checks.core.facts import Fact, Fork, Note
from irlint_checks.core.finding import Finding, Location, Notice
from irlint_checks.core.hardware import Target
from irlint_checks.core.seed import Invocation, Reached, Recorded, Seed
from irlint_checks.core.selection import Request, Selection
from irlint_checks.core.toolchains import Release
from irlint_grammars.comments import Comment
from irlint_grammars.edits import Edit
from irlint_grammars.source import Source


class Cancelled(BaseException):
    """The result is no longer wanted. Like Ctrl-C, it passes the handlers that report crashes."""


class Contact(NamedTuple):
    """What a module, with the project's modules that it imports, has to do with the DSLs."""

    uses_dsl: bool = False
    replaces: frozenset[str] = frozenset()
    """The DSLs' dotted names that they assign to, as a shim does."""


class Workspace(Protocol):
    """The other files that a check may read. Paths are absolute."""

    def read(self, path: str) -> Source | None:
        """The file at a path, or None if there is none that can be read."""

    def find_module(self, importer: str, name: str, level: int) -> str | None:
        """The path of the project's own module that `from <level dots><name> import` means."""

    def contact(self, path: str, *, indirect: bool = False) -> Contact:
        """For a module. With `indirect`, as seen from a file that imports it."""

    def data_file(self, reader: str, path: str) -> str | None:
        """The data file of the reader's own project that a path in its code means."""

    def python_file(self, reader: str, path: str) -> str | None:
        """The Python file of the reader's own project that a relative path means."""

    def checkpoint(self, reader: str, name: str, revision: str) -> Checkpoint:
        """For a folder, a safetensors file, or a model in the user's Hugging Face cache."""

    def recorded(self, path: str) -> Sequence[Recorded]:
        """The calls into a module that `irlint record` saw."""

    def importers(self, path: str) -> Sequence[str]:
        """The project's Python files and notebooks that may import a module."""


@dataclass(frozen=True)
class Context:
    """What a front end is given besides the file."""

    workspace: Workspace
    input_shapes: Mapping[str, tuple[int, ...]] = field(default_factory=dict)
    """Sizes for the dynamic dimensions of a model's inputs."""
    seeds: Sequence[Seed] = ()
    """The calls that other files make into this one."""
    is_cancelled: Callable[[], bool] = lambda: False
    targets: Callable[[Request], Sequence[Target]] = lambda own: own.targets
    """Those that are named for the file, given what its own comments ask for."""
    wants_invocations: bool = False


Facts = Iterable[Fact | Notice]


@dataclass
class Analysis:
    """What a front end makes of a file. It holds for every release and target."""

    domains: Sequence[str]
    """Whose rules apply."""
    facts: Callable[[], Facts]
    """May read the file again on each call, so that a large one is never held in memory."""
    comments: Sequence[Comment] = ()
    """Those that mention `irlint:`."""
    allows: Mapping[str, Callable[[Release], bool]] = field(default_factory=dict)
    """For each toolchain, the releases that the file's own content does not rule out."""
    forks: Mapping[str, Fork] = field(default_factory=dict)
    """For each toolchain, the fork that the file's own content is for, if any."""
    seeds: Callable[[], Sequence[Seed]] = tuple
    """The calls that this file makes into others."""
    units: Callable[[], Sequence[Unit]] = tuple
    """Its kernels, functions and operations, and how far each was checked."""
    outlined: Callable[[], Sequence[Outlined]] = tuple
    """The same as an editor shows them."""
    figures: Callable[[str, Fact, Selection], Figures] = lambda domain, fact, on: Figures()
    invocations: Callable[[], Sequence[Invocation]] = tuple
    """Those of its units' instances that no recording brought about, if they were wanted."""
    reached: Mapping[Recorded, Reached] = field(default_factory=dict)
    reread: Callable[[Location, Sequence[Edit]], tuple[Facts, Facts] | None] | None = None
    """The facts of just the part of the file around a finding, before and after some edits.

    Without it, or if it gives None, verifying a fix analyses the whole file again.
    """
    spoilt_by: Callable[[Source], str | None] | None = None
    """For a file that works only as a whole: why it must not get this content, if it must not."""
    embed: Callable[[Finding], Finding] | None = None
    """Ties a finding to the text that the user wrote: a notebook, or the Python behind a model."""
    notes: Callable[[Fact, Sequence[Target]], Iterable[Note]] = lambda fact, on: fact.notes(on)
    """What an editor shows for a fact."""
    discard: Callable[[], object] = tuple
    """Frees it at once, which is faster than leaving it to the garbage collector."""
