"""The process that checks the files which are not open, so that typing never waits for them.

It reads pickled rounds from standard input and writes pickled replies. A newer round cancels the
one under way, whose work so far is in the cache. It ends when its input does.
"""

from __future__ import annotations

import gc
import os
import pickle
import sys
import threading
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from itertools import islice
from pathlib import Path
from queue import SimpleQueue
from typing import NamedTuple

from irlint.engine import Engine
from irlint.lsp.folding import folded
from irlint.lsp.watching import settings_paths
from irlint.project.discovery import MAX_PROJECT_FILES, discover
from irlint.project.files import file_source, stamp_of
from irlint.project.modules import Modules
from irlint.project.result import Result
from irlint.project.schedule import MAX_UNCOLLECTED, Job, Schedule, is_python, run_and_free
from irlint.project.settings import Overrides
from irlint_checks.core.analysis import Cancelled
from irlint_checks.core.finding import Finding
from irlint_checks.core.seed import Seed
from irlint_checks.core.wording import UsageError, internal_error
from irlint_grammars.source import Source

MAX_CHARACTERS = 32 << 20
"""Of a text that the editor has checked."""
_SPENT_AFTER = 50
"""Checks. Python keeps the memory that they took, so the process is then replaced."""


class Round(NamedTuple):
    number: int
    overrides: Overrides
    unsaved: Mapping[str, str]
    open_paths: Sequence[str]
    folders: Sequence[str]


class Seeds(NamedTuple):
    """Those of the open documents."""

    number: int
    by_path: Mapping[str, Sequence[Seed]]
    sources: set[str]


class Findings(NamedTuple):
    """The last reply to a round."""

    number: int
    by_path: Mapping[str, list[Finding]]
    sources: set[str]
    is_spent: bool = False
    crash: str | None = None


def main() -> None:
    out = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)
    if hasattr(os, "nice"):
        os.nice(5)
    gc.set_threshold(MAX_UNCOLLECTED)
    rounds: SimpleQueue[Round] = SimpleQueue()
    threading.Thread(target=_listen, args=(rounds,), daemon=True).start()
    worker = _Worker(lambda: not rounds.empty())
    while True:
        for reply in worker.replies(rounds.get()):
            pickle.dump(reply, out)
            out.flush()


def _listen(rounds: SimpleQueue[Round]) -> None:
    try:
        while True:
            rounds.put(pickle.load(sys.stdin.buffer))
    finally:
        os._exit(0)


class _Worker:
    def __init__(self, is_cancelled: Callable[[], bool]) -> None:
        self._is_cancelled = is_cancelled
        self._first = Engine(Overrides())
        """Later engines read the settings again, but share its files and its cache."""
        self._checks = 0

    def replies(self, asked: Round) -> Iterator[Seeds | Findings]:
        try:
            engine = self._engine(asked)
            modules = engine.modules()
            schedule = Schedule(modules, lambda jobs: self._run(jobs, modules), self._is_cancelled)
            yield Seeds(asked.number, schedule.seeds_for(asked.open_paths), schedule.sources())
            paths = list(islice(self._files(engine, asked.folders), MAX_PROJECT_FILES))
            python = list(filter(is_python, paths))
            results = dict(zip(python, schedule.results(python, 0), strict=True))
            results |= {path: self._other(engine, path) for path in paths if not is_python(path)}
            engine.cache.save()
            found = {path: [*each.findings] for path, each in results.items() if each.findings}
            sources = {path for path, each in results.items() if each.relevant} | schedule.sources()
            for folder in asked.folders:
                sources.update(map(str, settings_paths(engine.settings, Path(folder))))
            yield Findings(asked.number, found, sources, self._checks > _SPENT_AFTER)
        except Cancelled:
            pass
        except Exception as error:
            yield Findings(asked.number, {}, set(), crash=internal_error(error))

    def _engine(self, asked: Round) -> Engine:
        """A text that is the same as its file is left out, so that the cache can answer."""
        self._stop_if_cancelled()
        on_disk = self._first.files.read
        unsaved = {
            path: Source.from_text(path, text)
            for path, text in asked.unsaved.items()
            if not ((saved := on_disk(path)) and saved.text == text)
        }
        engine = Engine(asked.overrides)
        engine.files, engine.cache = self._first.files.with_unsaved(unsaved), self._first.cache
        return engine

    def _files(self, engine: Engine, folders: Sequence[str]) -> Iterator[str]:
        for found in discover(folders, engine.settings):
            self._stop_if_cancelled()
            if isinstance(found, Path):
                yield str(found)

    def _run(self, jobs: Sequence[Job], modules: Modules) -> Iterator[Result]:
        for job in jobs:
            self._checks += 1
            yield run_and_free(job, modules, self._is_cancelled)

    def _other(self, engine: Engine, name: str) -> Result:
        """A model or a database is too large to hash, so its result holds while its stamps do."""
        self._stop_if_cancelled()
        path, settings, before = Path(name), engine.settings, stamp_of(name)
        with suppress(OSError, UsageError):
            if path.suffix != ".onnx" and path.stat().st_size > MAX_CHARACTERS:
                return Result()
            key = "shown", name, before, settings.fingerprint(path), settings.input_shapes(path)
            if stored := engine.cache.get(*key):
                result = Result.from_json(stored)
                if all(then == str(stamp_of(other)) for then, other in result.reads):
                    return result
            checked = engine.check(file_source(path), (), self._is_cancelled)
            self._checks += bool(checked.report)
            reads = [(str(stamp_of(other)), other) for other in checked.dependencies]
            result = checked.result(0)._replace(reads=reads)
            result = result._replace(findings=folded(result.findings))
            engine.cache.put(result.to_json(), *key)
            return result
        return Result()

    def _stop_if_cancelled(self) -> None:
        if self._is_cancelled():
            raise Cancelled
