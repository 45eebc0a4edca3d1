"""Checks many files, on all cores if there are enough of them."""

from __future__ import annotations

import gc
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import NamedTuple

from irlint.cli.progress import watched
from irlint.cli.workers import max_workers, worker_pool
from irlint.engine import Checked, Engine
from irlint.project.files import file_source
from irlint.project.settings import Overrides
from irlint_checks.core.finding import Finding, Notice
from irlint_grammars.source import Source

MIN_FILES_PER_WORKER = 32
MAX_VERIFIED_FOR_PEOPLE = 5000
"""Past this many findings in a file, the terminal's report does not look for their fixes."""
MAX_UNCOLLECTED = 1_000_000
"""Objects. What a check makes lives until its end, so garbage is best collected between files."""

_worker_engine: Engine


class Outcome(NamedTuple):
    """One file's result as plain data, which can pass between processes."""

    findings: list[Finding]
    notices: list[Notice]
    relevant: bool
    fixed: int = 0

    @classmethod
    def of(cls, checked: Checked, output_format: str) -> Outcome:
        """Verifies fixes only as far as the format shows them."""
        limit = {"json": len(checked.findings), "full": MAX_VERIFIED_FOR_PEOPLE}
        verified = limit.get(output_format, 0)
        findings = checked.findings
        for index, finding in enumerate(findings):
            plain = partial(replace, proposals=None) if index >= verified else checked.with_fixes
            findings[index] = plain(finding) if finding.proposals else finding
        return cls(findings, checked.notices, checked.report is not None)


def check_source(engine: Engine, source: Source, output_format: str) -> Outcome:
    if gc.get_count()[0] > MAX_UNCOLLECTED // 10:
        gc.collect(1)
    return Outcome.of(engine.check(source), output_format)


def check_files(engine: Engine, paths: Sequence[Path], output_format: str) -> list[Outcome]:
    """The outcomes in the order of the paths, however the work was shared."""
    gc.set_threshold(MAX_UNCOLLECTED)
    workers = min(max_workers(), len(paths) // MIN_FILES_PER_WORKER)
    if workers < 2:
        return [_check_watched(engine, path, output_format) for path in paths]
    with worker_pool(workers, partial(_start_worker, engine.settings.overrides)) as pool:
        return list(pool.map(partial(_check_in_worker, output_format), paths, chunksize=8))


def _check_watched(engine: Engine, path: Path, output_format: str) -> Outcome:
    with watched(path) as source:
        return check_source(engine, source, output_format)


def _start_worker(overrides: Overrides) -> None:
    global _worker_engine
    _worker_engine = Engine(overrides)


def _check_in_worker(output_format: str, path: Path) -> Outcome:
    return check_source(_worker_engine, file_source(path), output_format)
