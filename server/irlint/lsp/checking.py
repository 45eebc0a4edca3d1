"""Checks a document. All of this runs off the event loop, so that typing is never held up."""

from __future__ import annotations

import asyncio
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cache, cached_property
from pathlib import Path
from typing import NamedTuple, TypeVar

from lsprotocol import types

from irlint.engine import Engine
from irlint.lsp.diagnostics import diagnostics
from irlint.lsp.documents import MAX_CHARACTERS, Document
from irlint.lsp.models import check_model
from irlint.lsp.positions import Places
from irlint.lsp.verdict import Verdict
from irlint.lsp.watching import settings_paths
from irlint.project.checking import Checked
from irlint.project.schedule import Schedule
from irlint.project.settings import Overrides
from irlint_checks.catalog import SYNTAX_ERROR
from irlint_checks.core.analysis import Cancelled
from irlint_checks.core.facts import NoteKind
from irlint_checks.core.finding import Finding, Level, Location, Notice
from irlint_checks.core.seed import Seed
from irlint_checks.core.wording import UsageError, size
from irlint_grammars.source import Source, Span

_T = TypeVar("_T")


class Snapshot(NamedTuple):
    """The editor's documents at one moment, by path."""

    encoding: str
    unsaved: Mapping[str, Source]
    uris: Mapping[str, str]
    versions: Mapping[str, int]


class Lane:
    """A thread with an engine of its own. A result is only ever used on the lane that made it."""

    def __init__(self) -> None:
        self._thread = ThreadPoolExecutor(1)
        self.reset(Overrides())

    def reset(self, overrides: Overrides) -> None:
        """Forgets every setting that was read."""
        self._engine = engine = Engine(overrides)
        self._settings_paths = cache(
            lambda folder: frozenset(map(str, settings_paths(engine.settings, folder)))
        )

    async def seeds(
        self, snapshot: Snapshot, is_cancelled: Callable[[], bool]
    ) -> tuple[dict[str, list[Seed]], set[str]]:
        """Those of each open document, and the files that they come from."""
        engine = self._engine

        def work() -> tuple[dict[str, list[Seed]], set[str]]:
            if is_cancelled():
                raise Cancelled
            schedule = Schedule(engine.with_unsaved(snapshot.unsaved).modules(), None, is_cancelled)
            return schedule.seeds_for(list(snapshot.uris)), schedule.sources_of_seeds()

        return await self.run(work)

    async def run(self, work: Callable[[], _T]) -> _T:
        return await asyncio.get_running_loop().run_in_executor(self._thread, work)

    async def check(
        self,
        document: Document,
        snapshot: Snapshot,
        verdict: Verdict,
        seeds: Sequence[Seed],
        is_cancelled: Callable[[], bool],
    ) -> Result:
        engine, paths_for = self._engine, self._settings_paths
        shown, is_view, too_large = document.source, document.is_view, document.too_large
        cursor = document.typing_at

        def work() -> Result:
            engine.files.unsaved = snapshot.unsaved
            places = Places(snapshot.encoding, shown, engine.files.read, snapshot.uris)
            awaited = None
            if is_view:
                checked, places, awaited = check_model(engine, places)
            elif too_large:
                checked = _check_start(engine, shown)
            else:
                checked = _check(engine, shown, seeds, is_cancelled)
            findings = _with_verdict(checked.findings, () if awaited else verdict.findings)
            ripe = [finding for finding in findings if not _is_half_typed(finding, cursor)]
            found = list(diagnostics(ripe, checked.notices, places))
            paths = paths_for(Path(shown.path).parent)
            held = len(ripe) < len(findings)
            return Result(
                self, engine, snapshot, checked, places, found, paths, awaited, held, verdict
            )

        return await self.run(work)


@dataclass
class Result:
    lane: Lane
    engine: Engine
    snapshot: Snapshot
    checked: Checked
    places: Places
    diagnostics: list[types.Diagnostic]
    settings_paths: frozenset[str]
    awaited_text: str | None
    """What the editor should be showing for a binary model, if it is not."""
    holds_back: bool
    """A finding on a name that is being typed is not among the diagnostics."""
    verdict: Verdict
    is_stale: bool = False
    """Set from the event loop. Work on a stale result may stop early, as it is thrown away."""
    _verified: dict[Finding, Finding] = field(default_factory=dict)

    def with_fixes(self, finding: Finding) -> Finding:
        if finding not in self._verified:
            self._verified[finding] = self.checked.with_fixes(finding)
        return self._verified[finding]

    @cached_property
    def notes(self) -> dict[NoteKind, dict[Span, list[str]]]:
        """The different texts at each place: a kernel has one for each of its instances."""
        merged: dict[NoteKind, dict[Span, list[str]]] = {kind: {} for kind in NoteKind}
        if report := self.checked.report:
            try:
                for kind, location, text in dict.fromkeys((*self.verdict.notes, *report.notes())):
                    if text and (span := self.places.span(location)):
                        merged[kind].setdefault(span, []).append(text)
            except Exception as error:
                report.crashed("the hints", error)
        return merged


def _with_verdict(findings: list[Finding], verdict: Sequence[Finding]) -> list[Finding]:
    """A failure that a rule predicted is shown once, as confirmed."""
    confirmed = {(finding.rule, finding.location) for finding in verdict}
    return [*verdict, *(f for f in findings if (f.rule, f.location) not in confirmed)]


def _is_half_typed(finding: Finding, cursor: tuple[int, int] | None) -> bool:
    """Whether it ends in the name that is being typed, or in the quote that closes that."""
    if not (cursor and (span := finding.location.span)):
        return False
    return span.end in (cursor, (cursor[0], cursor[1] + 1))


def _check(
    engine: Engine,
    source: Source,
    seeds: Sequence[Seed] = (),
    is_cancelled: Callable[[], bool] = lambda: False,
) -> Checked:
    path = Path(source.path)
    with suppress(OSError, UsageError):  # the check reports bad settings
        if "site-packages" in path.parts or engine.settings.excludes(path):
            return Checked(source)
    checked = engine.check(source, seeds, is_cancelled)
    # Code that is being typed seldom parses, and the editor's Python support says so already.
    checked.findings = [finding for finding in checked.findings if finding.rule != SYNTAX_ERROR]
    return checked


def _check_start(engine: Engine, start: Source) -> Checked:
    """Says that a file is too large, if its first lines show that it is irlint's business."""
    checked = Checked(start)
    if _check(engine, Source.from_bytes(start.path, start.head)).report:
        message = f"over {size(MAX_CHARACTERS)}, so not checked in the editor; run `irlint check`"
        checked.failure = Notice(Level.FAILURE, message, Location(start.path))
    return checked
