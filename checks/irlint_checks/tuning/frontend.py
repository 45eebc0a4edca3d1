"""Turns a record file or a workload file into facts, one line at a time."""

from __future__ import annotations

from array import array
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import islice
from pathlib import PurePath

from irlint_checks.core.analysis import Analysis, Context, Facts
from irlint_checks.core.facts import Fact
from irlint_checks.core.finding import Location
from irlint_checks.core.toolchains import Release, version
from irlint_checks.tuning.database import Histories, History, Pairing, Workloads, indexes_in
from irlint_checks.tuning.files import RECORD_FILE, file_flaw, partner, role_of_file
from irlint_checks.tuning.lines import LegacyLog, OddFile, OddLine, Role, is_opening, role_of
from irlint_checks.tuning.loading import releases_that_load
from irlint_checks.tuning.records import Record, read_record
from irlint_checks.tuning.workloads import Workload, content_of
from irlint_grammars.edits import Edit, TextEdit, apply_edits
from irlint_grammars.json_lines import Line, read_lines
from irlint_grammars.source import Source, Span

SAMPLED_LINES = 64
"""How much of a file is read to rule out old releases."""

_TUNERS = (Role.AUTOTVM, Role.AUTO_SCHEDULER)


def analyze(source: Source, context: Context) -> Analysis | None:
    role = role_of_file(source)
    if role is None:
        return None
    if role in _TUNERS:
        return Analysis(["tuning"], lambda: _legacy_log(source))
    reader = _Reader(source, role, partner(source, role, context.workspace))
    return Analysis(
        ["tuning"],
        reader.facts,
        allows={"tvm": reader.allows},
        reread=reader.reread,
        spoilt_by=reader.spoilt_by,
    )


def line_facts(
    line: Line, role: Role, workloads: Workloads | None, index: int = 0
) -> Iterator[Fact]:
    if line.error or line.end < len(line.text) or not line.raw.endswith(b"\n"):
        yield OddLine(line, role)
    if line.error:
        return
    if type(line.value) is dict and (tuner := role_of(line.value)):
        yield LegacyLog(line, tuner, in_database=True)
    elif role is Role.RECORDS:
        yield read_record(line, workloads)
    else:
        yield Workload(line, index, content_of(line))


def _legacy_log(source: Source) -> Iterator[Fact]:
    for _, line in read_lines(source):
        if (tuner := role_of(line.value)) in _TUNERS:
            yield LegacyLog(line, tuner, in_database=False)
            return


class _Reader:
    def __init__(self, source: Source, role: Role, other: Source | None) -> None:
        self.source, self.role, self.other = source, role, other
        self._numbers, self._offsets = array("q"), array("q")
        """Where each line that was read starts."""
        self._last: tuple[int, list[Fact]] = 0, []
        """The line that was last read again, as its other fixes come next."""

    @cached_property
    def workloads(self) -> Workloads | None:
        return Workloads.read(self.other) if self.other and self.role is Role.RECORDS else None

    def facts(self) -> Iterator[Fact]:
        start = Location(self.source.path, Span(1, 0, 1, 1))
        if flaw := file_flaw(self.source):
            yield OddFile(start, flaw)
            return
        if self.source.bom:
            yield OddFile(start, "starts with a byte order mark; save it as UTF-8 without one")
        yield from self._records() if self.role is Role.RECORDS else self._workloads()

    def _records(self) -> Iterator[Fact]:
        histories = Histories()
        paired = False
        for line in self._lines():
            for fact in line_facts(line, self.role, self.workloads):
                yield fact
                if isinstance(fact, Record):
                    histories.add(fact)
                    if not (paired or fact.flaws):
                        paired = True
                        conventional = PurePath(line.path).name == RECORD_FILE
                        yield Pairing(fact.at(0), self.workloads, conventional)
        yield from histories

    def _workloads(self) -> Iterator[Fact]:
        used = indexes_in(self.other) if self.other else None
        first: dict[object, History] = {}
        index = 0
        for line in self._lines():
            for fact in line_facts(line, self.role, None, index):
                if isinstance(fact, Workload) and (identity := fact.content.identity):
                    if identity in first:
                        fact.twin = first[identity].location
                    history = first.setdefault(identity, History(index, fact.at(0)))
                    history.count += used is None or index in used
                yield fact
            index += bool(line.text.strip())
        yield from (history for history in first.values() if not history.count)

    def _lines(self) -> Iterator[Line]:
        """Leaves out the lines that only go on with the fault of the one before."""
        unfinished, tuner = False, None
        for offset, line in read_lines(self.source):
            if not self._numbers or self._numbers[-1] < line.number:
                self._numbers.append(line.number)
                self._offsets.append(offset)
            role = role_of(line.value)
            if unfinished and not role and line.text.startswith((" ", "\t", "]", "[", "}")):
                continue
            if role not in _TUNERS or role is not tuner:
                yield line
            tuner = role
            unfinished = is_opening(line)

    def allows(self, release: Release) -> bool:
        return self._oldest is None or release.version >= version(self._oldest)

    @cached_property
    def _oldest(self) -> str | None:
        """The newest thing in a database tells how old its TVM can be."""
        firsts = set(self.workloads.oldest_readers if self.workloads else ())
        for _, line in islice(read_lines(self.source), SAMPLED_LINES):
            if self.role is Role.RECORDS:
                firsts.update(filter(None, read_record(line, None).first_releases()))
            elif (format_ := content_of(line).format) and format_.oldest_reader:
                firsts.add(format_.oldest_reader)
        return max(firsts, key=version, default=None)

    def spoilt_by(self, content: Source) -> str | None:
        """One bad line costs the whole database, so half a migration is worse than none."""
        if releases_that_load(_Reader(content, self.role, self.other).facts()):
            return None
        if not (releases := releases_that_load(self.facts())):
            return None
        return (
            f"the database loads on TVM {releases[-1].label}, and would then load on no release; "
            "`irlint migrate` rewrites all of it"
        )

    def reread(self, location: Location, edits: Sequence[Edit]) -> tuple[Facts, Facts] | None:
        """Every fix stays within its line, or takes the line away."""
        assert location.span is not None
        place = bisect_right(self._numbers, location.span.line) - 1
        number = self._numbers[place]
        with self.source.open() as stream:
            stream.seek(self._offsets[place])
            before = stream.readline()
        own = [_moved(edit, 1 - number) for edit in edits if isinstance(edit, TextEdit)]
        after = apply_edits(Source.from_bytes(location.path, before, "utf-8"), own).data
        if self._last[0] != number:
            self._last = number, list(self._facts_of(before, number))
        return self._last[1], self._facts_of(after, number)

    def _facts_of(self, data: bytes, first: int) -> Iterator[Fact]:
        for _, line in read_lines(Source.from_bytes(self.source.path, data), first):
            yield from line_facts(line, self.role, self.workloads)


def _moved(edit: TextEdit, lines: int) -> TextEdit:
    span = edit.span
    return edit._replace(span=span._replace(line=span.line + lines, end_line=span.end_line + lines))
