"""Migrates the workload file, and notes where each of its lines went."""

from __future__ import annotations

from irlint_checks.core.finding import Location
from irlint_checks.core.migration import Leftover, MigrationError
from irlint_checks.core.toolchains import Release, version
from irlint_checks.tuning.database import Workloads
from irlint_checks.tuning.graph import GraphError, pack, unpack
from irlint_checks.tuning.lines import following_value
from irlint_checks.tuning.migrate.graphs import converted
from irlint_checks.tuning.workloads import Content, content_of
from irlint_grammars.json_lines import Cause, Line, dumps, read_lines
from irlint_grammars.source import Source


class WorkloadFile:
    def __init__(self, source: Source, release: Release, *, may_renumber: bool) -> None:
        """Lines may be left out or merged only if the records that count them change too."""
        self.release, self.may_renumber = release, may_renumber
        self.pieces: list[bytes | Leftover] = []
        self.new_indexes: list[int | None] = []
        """For each old index. None for a workload that was left out."""
        self.stamps: list[str | None] = []
        self._contents: list[Content] = []
        self._kept: dict[object, int] = {}
        for _, line in read_lines(source):
            if not (line.error and line.error.cause is Cause.BLANK):
                self._add(line)
        first = next(iter(self.pieces), None)
        if isinstance(first, Leftover) and not self._kept:
            raise MigrationError(first.location, first.reason.removeprefix("left out: "))
        self.workloads = Workloads(source.path, self._contents, len(self._contents))
        """The new workloads under their old indexes."""

    def _add(self, line: Line) -> None:
        place = Location(line.path, line.span(0, 0))
        if not line.text.lstrip().startswith("[") or following_value(line):
            reason = "this line is not one workload, so the records' indexes are in doubt"
            raise MigrationError(place, reason)
        old = content_of(line)
        oldest = old.format and old.format.oldest_reader
        if oldest and version(oldest) > self.release.version:
            reason = f"this workload is for TVM {oldest}, and migration only goes forward"
            raise MigrationError(place, reason)
        self.stamps.append(old.format.stamp if old.format else None)
        try:
            self._keep(self._migrated(line, old))
        except GraphError as error:
            if not self.may_renumber:
                reason = f"this workload {error}; with no record file, no line can be left out"
                raise MigrationError(place, reason) from None
            self.pieces.append(Leftover(place, f"left out: this workload {error}"))
            self.new_indexes.append(None)
            self._contents.append(Content())

    def _migrated(self, line: Line, old: Content) -> Line:
        if old.format is None:
            raise GraphError(old.damage)
        if not (old.format.obstacle(self.release) or old.stale_attributes):
            return line
        blob = pack(converted(unpack(line.value[1]), self.release))
        return Line(line.path, line.number, f"{dumps([line.value[0], blob])}\n".encode())

    def _keep(self, line: Line) -> None:
        content = content_of(line)
        key = line.value[1] if self.may_renumber else len(self._contents)
        if key not in self._kept:
            self._kept[key] = len(self._kept)
            self.pieces.append(line.raw.removesuffix(b"\n") + b"\n")
        self.new_indexes.append(self._kept[key])
        self._contents.append(content)
