"""Checks files in the order in which seeds flow, and only those that the cache cannot answer.

Callers go first, since their results hold the seeds of the files that they call. Files that import
one another are checked with the seeds from outside their cycle, and once more if that gives them
further ones. A result depends on nothing but its file, its seeds, its settings and its reads, so it
is the same whichever files were asked for, and however the work is shared.
"""

from __future__ import annotations

import gc
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from itertools import chain, zip_longest
from pathlib import Path
from typing import NamedTuple

from irlint.project.checking import check_file
from irlint.project.files import file_source
from irlint.project.graph import Graph
from irlint.project.modules import Modules
from irlint.project.reads import Recorder, read_paths, still_hold
from irlint.project.result import Result
from irlint_checks.core.analysis import Cancelled
from irlint_checks.core.finding import Level
from irlint_checks.core.seed import Seed
from irlint_checks.core.wording import UsageError
from irlint_grammars.python.notebook import is_notebook
from irlint_grammars.source import Source

MAX_UNCOLLECTED = 1_000_000
"""Objects. What a check makes lives until its end, so garbage is best collected between files."""


class Job(NamedTuple):
    path: str
    seeds: Sequence[Seed]
    fixes_of: int
    """How many findings need their fixes."""


RunJobs = Callable[[Sequence[Job]], Iterable[Result]]


def is_python(path: str) -> bool:
    return path.endswith(".py") or is_notebook(path)


def run_job(
    job: Job,
    modules: Modules,
    is_cancelled: Callable[[], bool] = lambda: False,
    source: Source | None = None,
) -> Result:
    """`source` stands in for a model or a database, whose reading the caller wants to watch."""
    source = source or modules.files.read(job.path) or file_source(Path(job.path))
    if not is_python(job.path):
        return check_file(source, (), modules, modules.settings, is_cancelled).result(job.fixes_of)
    recorder = Recorder(modules)
    checked = check_file(source, job.seeds, recorder, modules.settings, is_cancelled)
    result = checked.result(job.fixes_of)
    if checked.failure:
        return result
    # The file may have been saved since its key was made.
    reads = [[source.digest, "file", job.path], *recorder.reads(checked.bounds)]
    if checked.report:
        checked.report.analysis.discard()
    return result._replace(reads=reads)


def run_and_free(
    job: Job, modules: Modules, is_cancelled: Callable[[], bool] = lambda: False
) -> Result:
    """For one of very many jobs."""
    if gc.get_count()[0] > MAX_UNCOLLECTED // 10:
        gc.collect(1)
    result = run_job(job, modules, is_cancelled)
    modules.files.forget(job.path)  # those that import it have had their turn
    return result


class Schedule:
    """For one moment of a project."""

    def __init__(
        self,
        modules: Modules,
        run_jobs: RunJobs | None = None,
        is_cancelled: Callable[[], bool] = lambda: False,
    ) -> None:
        self._modules = modules
        self._graph = Graph(modules)
        self._is_cancelled = is_cancelled
        self._run_jobs = run_jobs or (
            lambda jobs: (run_job(j, modules, is_cancelled) for j in jobs)
        )
        self._results: dict[str, Result] = {}
        self._used: dict[str, list[Seed]] = {}
        self._offered: dict[str, dict[str, list[Seed]]] = {}
        """For each file, the seeds from each of its callers."""

    def results(self, paths: Sequence[str], fixes_of: int) -> list[Result]:
        ours = list(filter(self._may_be_ours, paths))
        self._check(self._graph.waves(ours), dict.fromkeys(ours, fixes_of))
        results = {
            path: self._results.get(path, Result()).with_fixes_of(fixes_of) for path in paths
        }
        python = filter(is_python, ours)
        for root, path in {self._modules.root(Path(path).parent): path for path in python}.items():
            notices = [*results[path].notices, *self._modules.recording(root).notices()]
            results[path] = results[path]._replace(notices=notices)
        return [results[path] for path in paths]

    def seeds_for(self, paths: Sequence[str]) -> dict[str, list[Seed]]:
        """Checks their callers, and them only if they are among those."""
        ours = [path for path in paths if path.endswith(".py") and self._may_be_ours(path)]
        callers = {caller for path in ours for caller in self._graph.callers(path)}
        self._check(self._graph.waves(callers), {})
        return {path: self._used.get(path, self._seeds(path)) for path in paths}

    def sources(self) -> set[str]:
        """The files on which the results so far depend."""
        return {path for result in self._results.values() for path in read_paths(result.reads)}

    def _may_be_ours(self, path: str) -> bool:
        """Plain Python is dismissed here. What cannot be read is left for its check to report."""
        modules = self._modules
        with suppress(OSError, UsageError):
            if path.endswith(".py") and modules.digest(path):
                modules.settings.config(Path(path).parent)
                return modules.contact(path).uses_dsl
        return True

    def _check(self, waves: Sequence[Sequence[str]], fixes_of: dict[str, int]) -> None:
        try:
            for wave in waves:
                first = [Job(path, self._seeds(path), fixes_of.get(path, 0)) for path in wave]
                self._settle(first)
                second = (job._replace(seeds=self._seeds(job.path)) for job in first)
                self._settle([new for old, new in zip(first, second, strict=True) if new != old])
        finally:
            self._modules.cache.save()

    def _seeds(self, path: str) -> list[Seed]:
        """The callers take turns, so that each counts even if the budget runs out."""
        offered = self._offered.get(path, {})
        columns = [offered[caller] for caller in sorted(offered)]
        return list(filter(None, chain.from_iterable(zip_longest(*columns))))

    def _settle(self, jobs: Sequence[Job]) -> None:
        keys = {job.path: self._key(job) for job in jobs}
        results = {job.path: self._stored(job, keys[job.path]) for job in jobs}
        missing = [job for job in jobs if results[job.path] is None]
        for job, made in zip(missing, self._run_jobs(missing), strict=True):
            results[job.path] = made
            complete = all(notice.level < Level.FAILURE for notice in made.notices)
            if complete and (key := keys[job.path]):
                self._modules.cache.put(made.to_json(), *key)
        for job in jobs:
            result = results[job.path]
            assert result is not None
            self._take(job, result)

    def _take(self, job: Job, result: Result) -> None:
        for seed in self._results.get(job.path, Result()).seeds:
            self._offered.get(seed.module, {}).pop(job.path, None)
        self._results[job.path], self._used[job.path] = result, list(job.seeds)
        for seed in result.seeds:
            # A callback leads against the imports, to a file that may have had its turn.
            if job.path in self._graph.callers(seed.module):
                self._offered.setdefault(seed.module, {}).setdefault(job.path, []).append(seed)

    def _key(self, job: Job) -> tuple[object, ...] | None:
        """A model or a database has none: to hash it takes about as long as to check it."""
        with suppress(OSError, UsageError):
            if is_python(job.path) and (digest := self._modules.digest(job.path)):
                settings = self._modules.settings.fingerprint(Path(job.path))
                return "result", job.path, digest, settings, job.seeds
        return None

    def _stored(self, job: Job, key: tuple[object, ...] | None) -> Result | None:
        if self._is_cancelled():
            raise Cancelled
        if key and (data := self._modules.cache.get(*key)):
            result = Result.from_json(data)
            with suppress(OSError, UsageError):
                if result.has_fixes_of(job.fixes_of) and still_hold(
                    result.reads, job.path, self._modules
                ):
                    return result
        return None
