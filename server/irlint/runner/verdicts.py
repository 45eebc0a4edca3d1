"""Keeps verdicts in the cache, for whole jobs and for single kernels.

A job's key has its files, its instances, its target and the toolchain's build. An edit to any file
changes it. So a kernel is also known by a digest of its IR, which the agent works out as it traces
the kernel: one that compiled before is not lowered again.
"""

from __future__ import annotations

import threading
from dataclasses import asdict, replace
from typing import Any

from irlint.project.cache import Cache
from irlint.runner.agent.messages import ACCEPTED, EMPTY, REJECTED, Outcome, Task
from irlint.runner.jobs import Job

_MAX_KERNELS = 200
"""For one file and target."""


class Verdicts:
    def __init__(self, cache: Cache) -> None:
        self._cache = cache
        self._lock = threading.Lock()

    def earlier(self, job: Job, task: Task) -> Outcome | None:
        with self._lock:
            fields = self._cache.get(*_job_key(job, task)) if _may_keep(task) else None
        return fields and Outcome.of(fields)

    def with_known_kernels(self, job: Job, task: Task) -> Task:
        with self._lock:
            known = self._cache.get(*_kernels_key(job, task)) if _may_keep(task) else None
        return replace(task, options={**task.options, "known": list(known or ())})

    def completed(self, job: Job, task: Task, outcome: Outcome) -> Outcome:
        """With the figures of the kernels that were not lowered again. It is kept if it may be."""
        with self._lock:
            known = self._cache.get(*_kernels_key(job, task)) or {}
            kernels = _kernels_in(outcome.found)
            fresh = {each["kernel"]: each for each in kernels if not each.get("same")}
            for each in (one for one in kernels if one.get("same")):
                each |= (known | fresh).get(each["kernel"], {}) | each
            if _may_keep(task):
                # A warning names its line, which the next edit may move.
                quiet = {k: v for k, v in fresh.items() if k and not v["warnings"]}
                latest = dict(list((known | quiet).items())[-_MAX_KERNELS:])
                self._cache.put(latest, *_kernels_key(job, task))
                if _is_lasting(outcome):
                    self._cache.put(asdict(outcome), *_job_key(job, task))
                self._cache.save()
        return outcome


def _kernels_in(found: list[dict[str, Any]]) -> list[dict[str, Any]]:
    inner = (event for each in found if "outcome" in each for event in each["outcome"]["found"])
    return [each for each in (*found, *inner) if "kernel" in each]


def _may_keep(task: Task) -> bool:
    return bool(task.build) and not task.run


def _is_lasting(outcome: Outcome) -> bool:
    inner = (each["outcome"] for each in outcome.found if "outcome" in each)
    is_volatile = outcome.volatile or any(each.get("volatile") for each in inner)
    return outcome.verdict in (ACCEPTED, REJECTED, EMPTY) and not is_volatile


def _job_key(job: Job, task: Task) -> tuple[object, ...]:
    files = sorted((name, source.digest) for name, source in job.bundle.named_files().items())
    return "verdict", asdict(task), files


def _kernels_key(job: Job, task: Task) -> tuple[object, ...]:
    return "kernels", job.source.path, task.build, task.options.get("nvcc", True)
