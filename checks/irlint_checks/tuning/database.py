"""What a check of one line needs to know of the rest of its database."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from irlint_checks.core.facts import Fact
from irlint_checks.core.finding import Location
from irlint_checks.core.toolchains import Release
from irlint_checks.tuning.files import file_flaw
from irlint_checks.tuning.records import RUN_SECS, TARGET, Record, target_name
from irlint_checks.tuning.workloads import Content, Format, content_of
from irlint_grammars.json_lines import Cause, read_lines
from irlint_grammars.source import Source, Span

_INDEX = re.compile(rb"\s*\[\s*(\d{1,9})\s*,")


class Trouble(NamedTuple):
    """Why a workload file does not load. The text completes "line 3 ..."."""

    location: Location
    reason: str


@dataclass(eq=False)
class Workloads:
    """A workload file, in brief."""

    path: str
    contents: list[Content] = field(default_factory=list)
    count: int | None = None
    """Of its lines, unless some are not even workloads."""
    formats: dict[Format, Location] = field(default_factory=dict)
    """Each with the first line that has it."""
    damage: Trouble | None = None

    @classmethod
    def read(cls, source: Source) -> Workloads:
        workloads = cls(source.path)
        start = Location(source.path, Span(1, 0, 1, 1))
        if flaw := file_flaw(source):
            workloads.damage = Trouble(start, flaw.partition(";")[0])
            return workloads
        if source.bom:
            workloads.damage = Trouble(start, "starts with a byte order mark")
        workloads._add_lines(source)
        return workloads

    def _add_lines(self, source: Source) -> None:
        in_step = True
        for _, line in read_lines(source):
            location = Location(source.path, line.span(0, min(len(line.text), 24)))
            content = content_of(line)
            if content.damage and not self.damage:
                self.damage = Trouble(location, content.damage.partition(";")[0])
            if content.format:
                self.formats.setdefault(content.format, location)
            if line.error and line.error.cause is Cause.BLANK:
                continue
            # Past a stray line, what an index means is in doubt.
            in_step = in_step and not content.damage
            if in_step:
                self.contents.append(content)
        self.count = len(self.contents) if in_step else None

    def content(self, index: object) -> Content | None:
        if isinstance(index, int) and 0 <= index < len(self.contents):
            return self.contents[index]
        return None

    def trouble(self, release: Release) -> Trouble | None:
        for format_, location in self.formats.items():
            if obstacle := format_.obstacle(release):
                return Trouble(location, obstacle)
        return self.damage

    @property
    def oldest_readers(self) -> Iterator[str]:
        return filter(None, (format_.oldest_reader for format_ in self.formats))


@dataclass(eq=False)
class Pairing(Fact):
    """A record file's need of its workload file."""

    location: Location
    workloads: Workloads | None
    conventional: bool
    """It has the name that TVM looks for in a folder."""


@dataclass(eq=False)
class History(Fact):
    """All the records of one workload."""

    index: int
    location: Location
    count: int = 0
    reason: str | None = None
    """Why no query returns the first, as long as none is usable."""
    targets: dict[tuple[object, str], Location] = field(default_factory=dict)
    """The kind and the name of each target of the usable ones, and where it first appears."""


class Histories:
    """Sums up records as they pass."""

    def __init__(self) -> None:
        self._by_workload: dict[object, History] = {}

    def __iter__(self) -> Iterator[History]:
        return iter(self._by_workload.values())

    def add(self, record: Record) -> None:
        if record.flaws or type(record.index) is not int:
            return
        workload, reason = record.workload, record.unusable
        key = workload.identity if workload else record.index
        if key not in self._by_workload:
            self._by_workload[key] = History(record.index, record.at(*RUN_SECS), reason=reason)
        history = self._by_workload[key]
        history.count += 1
        if reason is None:
            history.reason = None
            if name := target_name(record.config):
                target = str(record.config.get("kind")), name
                if target not in history.targets:
                    history.targets[target] = record.at(*TARGET)


def indexes_in(records: Source) -> set[int] | None:
    """The workloads that a record file refers to, or None if a line does not say."""
    found = set()
    for raw in records.stream_lines():
        if not (index := _INDEX.match(raw)):
            return None
        found.add(int(index[1]))
    return found
