"""Checks a document. All of this runs off the event loop, so that typing is never held up."""

from __future__ import annotations

import asyncio
import threading
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cache, cached_property
from pathlib import Path
from typing import TypeVar

from irlint.engine import Engine
from irlint.fixing import clears_for_all
from irlint.lsp.diagnostics import Placed, diagnostics
from irlint.lsp.documents import Document
from irlint.lsp.folding import folded
from irlint.lsp.models import check_model
from irlint.lsp.positions import Places, Snapshot
from irlint.lsp.verdict import Verdict
from irlint.lsp.watching import settings_paths
from irlint.lsp.worker import MAX_CHARACTERS
from irlint.project.checking import Checked
from irlint.project.settings import Overrides
from irlint_checks.catalog import SYNTAX_ERROR
from irlint_checks.core.facts import NoteKind
from irlint_checks.core.finding import Finding, Level, Location, Notice
from irlint_checks.core.seed import Seed
from irlint_checks.core.selection import Request
from irlint_checks.core.wording import UsageError, size
from irlint_checks.overview import Overview, overviews
from irlint_checks.python.assistance import Assistant
from irlint_grammars.edits import apply_edits
from irlint_grammars.source import Source, Span

_MAX_COMPARED = 1 << 18

_T = TypeVar("_T")


class Lane:
    """A thread with an engine of its own. A result is only ever used on the lane that made it."""

    def __init__(self) -> None:
        self._thread = ThreadPoolExecutor(1)
        self._is_unwanted: Callable[[], bool] = lambda: False
        self.reset(Overrides())

    def reset(self, overrides: Overrides) -> None:
        """Forgets every setting that was read."""
        self._engine = engine = Engine(overrides)
        self._settings_paths = cache(
            lambda folder: frozenset(map(str, settings_paths(engine.settings, folder)))
        )

    def is_cancelled(self) -> bool:
        """For the work that is under way."""
        return self._is_unwanted()

    async def run(self, work: Callable[[], _T], is_stale: Callable[[], bool] = lambda: False) -> _T:
        """The work raises `Cancelled` once it is stale, or nobody waits for it."""
        abandoned = threading.Event()

        def start() -> _T:
            self._is_unwanted = lambda: abandoned.is_set() or is_stale()
            return work()

        try:
            return await asyncio.get_running_loop().run_in_executor(self._thread, start)
        finally:
            abandoned.set()

    async def check(
        self,
        document: Document,
        snapshot: Snapshot,
        verdict: Verdict,
        seeds: Sequence[Seed],
        is_stale: Callable[[], bool],
        waits: Callable[[Finding, Places], bool],
    ) -> Result:
        engine, paths_for = self._engine, self._settings_paths
        shown, is_view, too_large = document.source, document.is_view, document.too_large

        def work() -> Result:
            engine.files.unsaved = snapshot.unsaved
            places, awaited = Places(snapshot, shown, engine.files.read), None
            if is_view:
                checked, places, awaited = check_model(engine, places)
            elif too_large:
                checked = _check_start(engine, shown)
            else:
                checked = _check(engine, shown, seeds, self.is_cancelled)
            # Code that is being typed seldom parses, and the editor's Python support says so.
            code = [each for each in checked.findings if each.rule != SYNTAX_ERROR]
            flaws = len(checked.findings) - len(code)
            checked.findings = [each for each in code if not waits(each, places)]
            findings = _with_verdict(checked.findings, () if awaited else verdict.findings)
            found = list(diagnostics(folded(findings), checked.notices, places))
            paths = paths_for(Path(shown.path).parent)
            result = Result(self, engine, checked, places, findings, found, paths, awaited, verdict)
            result.flaws, result.holds_back = flaws, len(checked.findings) < len(code)
            return result

        return await self.run(work, is_stale)


@dataclass
class Result:
    lane: Lane
    engine: Engine
    checked: Checked
    places: Places
    findings: list[Finding]
    """With the real toolchain's."""
    diagnostics: list[Placed]
    settings_paths: frozenset[str]
    awaited_text: str | None
    """What the editor should be showing for a binary model, if it is not."""
    verdict: Verdict
    flaws: int = 0
    """How many statements do not parse."""
    holds_back: bool = False
    """Some finding waits for the rest of its function."""
    is_stale: bool = False
    """Set from the event loop. Work on a stale result may stop early, as it is thrown away."""
    verified: dict[Finding, Finding] = field(default_factory=dict)
    assistant: Assistant | None = None

    @property
    def requests(self) -> Sequence[Request]:
        return self.checked.report.requests if self.checked.report else ()

    def with_fixes(self, finding: Finding) -> Finding:
        if finding not in self.verified:
            whole, own = self.checked.with_fixes(finding), self.checked.source.path
            fixes = tuple(
                found
                for found in whole.fixes
                if all(edit.path == own for edit in found.edits)
                or clears_for_all(self.engine, self.checked, finding, found)
            )
            self.verified[finding] = replace(whole, fixes=fixes)
        return self.verified[finding]

    def is_fixed_in(self, later: Source) -> bool:
        """Whether a fix that was offered gives that text. Some are as small as a key's edit."""
        source = self.checked.source
        offered = [found for each in list(self.verified.values()) for found in each.fixes]
        is_small = source.size <= _MAX_COMPARED and not self.places.locate
        return is_small and any(apply_edits(source, f.edits).text == later.text for f in offered)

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

    @cached_property
    def overviews(self) -> list[Overview]:
        if report := self.checked.report:
            try:
                return list(overviews(report, self.findings))
            except Exception as error:
                report.crashed("the lenses", error)
        return []


def _with_verdict(findings: list[Finding], verdict: Sequence[Finding]) -> list[Finding]:
    """A failure that a rule predicted is shown once, as confirmed."""
    confirmed = {(finding.rule, finding.location) for finding in verdict}
    return [*verdict, *(f for f in findings if (f.rule, f.location) not in confirmed)]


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
    return engine.check(source, seeds, is_cancelled)


def _check_start(engine: Engine, start: Source) -> Checked:
    """Says that a file is too large, if its first lines show that it is irlint's business."""
    checked = Checked(start)
    if _check(engine, Source.from_bytes(start.path, start.head)).report:
        message = f"over {size(MAX_CHARACTERS)}, so not checked in the editor; run `irlint check`"
        checked.failure = Notice(Level.FAILURE, message, Location(start.path))
    return checked
