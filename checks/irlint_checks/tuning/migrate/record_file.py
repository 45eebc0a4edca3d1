"""Migrates the record file, one line at a time.

The rules know what a release rejects and how to keep an instruction's behaviour, so a record is
migrated by their safe fixes, and is kept if they find no error in the result.
"""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from functools import lru_cache

from irlint_checks.core.finding import Finding, Location
from irlint_checks.core.migration import Leftover, MigrationError
from irlint_checks.core.toolchains import Release
from irlint_checks.tuning import loading
from irlint_checks.tuning.files import WORKLOAD_FILE
from irlint_checks.tuning.frontend import line_facts
from irlint_checks.tuning.graph import GraphError
from irlint_checks.tuning.lines import Role, following_value
from irlint_checks.tuning.migrate.graphs import converted
from irlint_checks.tuning.migrate.steps.tirx import in_tirx
from irlint_checks.tuning.migrate.workload_file import WorkloadFile
from irlint_checks.tuning.records import Record
from irlint_checks.tuning.steps import ATTRIBUTES
from irlint_checks.tuning.workloads import map_obstacle
from irlint_grammars.edits import Edit, TextEdit, apply_edits, extent
from irlint_grammars.json_lines import Line, read_lines
from irlint_grammars.source import Source

MAX_ROUNDS = 20

_PADDED_BY_AMOUNT = re.compile(r"0\.(10|11|12)\.")
_converted = lru_cache(maxsize=256)(converted)


class _Stuck(Exception):
    """Why a record cannot be migrated."""


class RecordFile:
    def __init__(self, source: Source, workloads: WorkloadFile | None, release: Release) -> None:
        self.source, self.workloads, self.release = source, workloads, release

    def pieces(self) -> Iterator[bytes | Leftover]:
        kept, first_lost = False, None
        for line in self._lines():
            place = Location(line.path, line.span(0, 0))
            try:
                if data := self._migrated(line.raw.removesuffix(b"\n") + b"\n"):
                    kept = True
                    yield data
            except _Stuck as error:
                first_lost = first_lost or MigrationError(place, f"no record can be kept: {error}")
                yield Leftover(place, f"left out: {error}")
        if first_lost and not kept:
            raise first_lost
        if kept and not self.workloads:
            reason = f"its `{WORKLOAD_FILE}` is not beside it, and must be migrated too"
            yield Leftover(Location(self.source.path), reason)

    def _lines(self) -> Iterator[Line]:
        """Records that share a line get one each, as they were meant to."""
        for _, line in read_lines(self.source):
            while gap := following_value(line):
                yield Line(line.path, line.number, self.source.encode(line.text[: gap[0]]))
                rest = self.source.encode(line.text[gap[1] :])
                line = Line(line.path, line.span(*gap).end_line, rest)
            yield line

    def _migrated(self, data: bytes) -> bytes:
        known = self.workloads.workloads if self.workloads else None
        for _ in range(MAX_ROUNDS):
            if not data:
                return data
            facts = list(line_facts(Line(self.source.path, 1, data), Role.RECORDS, known))
            record = next((fact for fact in facts if isinstance(fact, Record)), None)
            edits: list[Edit] = list(self._conversions(record)) if record else []
            if not edits:
                edits = _safe_edits(list(loading.errors(facts, self.release)))
            if not edits:
                assert record is not None, "a line that is no record has an error"
                return self._edited(data, self._renumbering(record))
            data = self._edited(data, edits)
        raise _Stuck("its fixes do not settle")

    def _edited(self, data: bytes, edits: Sequence[Edit]) -> bytes:
        return apply_edits(Source.from_bytes(self.source.path, data, "utf-8"), edits).data

    def _conversions(self, record: Record) -> Iterator[TextEdit]:
        """The changes that are no rule's fix."""
        for step in record.steps:
            for keys, text in step.index_maps():
                if map_obstacle(text, self.release):
                    try:
                        yield record.set(keys, _converted(text, self.release))
                    except GraphError as error:
                        raise _Stuck(f"the index map of {step} {error}") from None
            match step.name, step.attributes:
                case "Annotate" | "Unannotate", [str(key)] if key != in_tirx(key):
                    yield record.set(step.keys(ATTRIBUTES, 0), in_tirx(key))

    def _renumbering(self, record: Record) -> list[TextEdit]:
        if self.workloads is None:
            return []
        index = self.workloads.new_indexes[record.index]
        if index is None:
            raise _Stuck(f"its workload, {record.index:d}, is left out")
        is_old = _PADDED_BY_AMOUNT.match(self.workloads.stamps[record.index] or "")
        if is_old and any(step.name == "PadEinsum" for step in record.steps):
            raise _Stuck("its `PadEinsum` adds an amount, where TVM 0.13 rounds up to a factor")
        return [] if index == record.index else [record.set((0,), index)]


def _safe_edits(errors: Sequence[Finding]) -> list[Edit]:
    """Those of the errors' safe fixes that go together. Raises `_Stuck` if there are none."""
    fixes = (fix for error in errors if error.proposals for fix in error.proposals() if fix.safe)
    edits: list[Edit] = []
    for fix in dict.fromkeys(fixes):
        if not any(_touch(new, old) for new in fix.edits for old in edits):
            edits += fix.edits
    if errors and not edits:
        raise _Stuck(errors[0].message)
    return edits


def _touch(one: Edit, other: Edit) -> bool:
    return extent(one)[0] <= extent(other)[1] and extent(other)[0] <= extent(one)[1]
