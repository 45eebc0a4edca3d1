"""Checks many files, on all cores if there are enough to do."""

from __future__ import annotations

import gc
import sys
from collections.abc import Iterable, Sequence
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from irlint.cli.progress import watched
from irlint.cli.workers import max_workers, worker_pool
from irlint.engine import Engine
from irlint.project.echoes import without_echoes
from irlint.project.modules import Modules
from irlint.project.result import Result
from irlint.project.schedule import MAX_UNCOLLECTED, Job, Schedule, is_python, run_and_free, run_job
from irlint.project.settings import Overrides

if TYPE_CHECKING:
    from concurrent.futures import Executor

MIN_FILES_PER_WORKER = 32
_FIXES_SHOWN = {"json": sys.maxsize, "full": 5000}
"""For how many findings of a file each format looks for fixes."""

_worker_modules: Modules


def fixes_shown(output_format: str) -> int:
    return _FIXES_SHOWN.get(output_format, 0)


def check_files(engine: Engine, paths: Sequence[str], fixes_of: int) -> list[Result]:
    """The results in the order of the paths, however the work was shared."""
    gc.set_threshold(MAX_UNCOLLECTED)
    modules = engine.modules()
    with ExitStack() as stack:
        results = Schedule(modules, _Jobs(modules, stack).run).results(paths, fixes_of)
    return without_echoes(results)


class _Jobs:
    """Starts the workers when there is first enough for them, which with a full cache is never."""

    def __init__(self, modules: Modules, stack: ExitStack) -> None:
        self._modules, self._stack = modules, stack
        self._pool: Executor | None = None

    def run(self, jobs: Sequence[Job]) -> Iterable[Result]:
        modules = self._modules
        workers = min(max_workers(), len(jobs) // MIN_FILES_PER_WORKER)
        if not self._pool and workers > 1 and not modules.files.unsaved:
            modules.cache.save()  # for the workers to find the outlines in
            start = partial(_start_worker, modules.settings.overrides)
            self._pool = self._stack.enter_context(worker_pool(workers, start))
        if self._pool:
            return self._pool.map(_run_in_worker, jobs, chunksize=1 + len(jobs) // 32)
        return map(self._run_here, jobs)

    def _run_here(self, job: Job) -> Result:
        if is_python(job.path) or job.path in self._modules.files.unsaved:
            return run_and_free(job, self._modules)
        with watched(Path(job.path)) as source:
            return run_job(job, self._modules, source=source)


def _start_worker(overrides: Overrides) -> None:
    global _worker_modules
    _worker_modules = Engine(overrides).modules()


def _run_in_worker(job: Job) -> Result:
    return run_and_free(job, _worker_modules)
