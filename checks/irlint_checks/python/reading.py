"""What of a Python file could not be read, so that it does not pass for clean."""

from __future__ import annotations

import sys
from collections.abc import Iterator
from dataclasses import dataclass

from irlint_checks.core.facts import Fact
from irlint_checks.core.finding import Level, Location, Notice
from irlint_grammars.python.decoding import START, Flaw, decoding_flaw
from irlint_grammars.python.tree import is_conflict, parse
from irlint_grammars.source import Source

_PYTHON = f"Python {sys.version_info.major}.{sys.version_info.minor}"


@dataclass(kw_only=True, eq=False)
class Unparsed(Fact):
    """A part of a file that does not parse."""

    location: Location
    cause: str

    @classmethod
    def of(cls, source: Source, flaw: Flaw, language: str) -> Unparsed:
        cause = f"this does not parse as {language}: {flaw.cause}"
        if is_conflict(source, flaw):
            cause = "this marks a merge conflict that is not resolved"
        return cls(location=Location(source.path, flaw.span), cause=cause)


@dataclass(kw_only=True, eq=False)
class Unreadable(Fact):
    """A file that cannot be decoded, or is beyond Python's parser."""

    location: Location
    cause: str

    @classmethod
    def of(cls, source: Source, flaw: Flaw) -> Unreadable:
        return cls(location=Location(source.path, flaw.span), cause=flaw.cause)


def unread_parts(source: Source) -> Iterator[Fact | Notice]:
    tree = parse(source)
    if tree.abandoned and not tree.flaws:
        yield Unreadable.of(source, Flaw(START, tree.abandoned))
        return
    if flaw := decoding_flaw(source):
        yield Unreadable.of(source, flaw)
    if tree.abandoned:
        yield Notice(Level.NOTICE, f"not checked: {tree.abandoned}", Location(source.path))
    for flaw in tree.flaws:
        yield Unparsed.of(source, flaw, _PYTHON)


def unread_import(source: Source) -> Iterator[Notice]:
    """For a module whose values a DSL file needs, and which has no check of its own."""
    for flaw in parse(source).flaws[:1]:
        part = Unparsed.of(source, flaw, _PYTHON)
        yield Notice(
            Level.NOTICE, f"{part.cause}; what needs its values is not checked", part.location
        )
