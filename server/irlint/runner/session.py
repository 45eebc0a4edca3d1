"""The client's side of the talk with one agent."""

from __future__ import annotations

import base64
import json
import math
import threading
import time
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import asdict
from functools import cache
from itertools import chain, islice
from pathlib import Path
from typing import Any

from irlint.runner import agent
from irlint.runner.agent.messages import Outcome, Task, encode
from irlint.runner.link import Cancelled, Link, RunnerError
from irlint_grammars.source import Source

_CHUNK_BYTES = 192 << 10
_MAX_QUEUED = 32
_GRACE_SECONDS = 15
"""For a superseded job to end. The toolchain may still be loading, which the next job needs too."""


class Session:
    def __init__(self, link: Link, patience: float, cancel: threading.Event) -> None:
        self._link = link
        self._patience = patience
        self.cancel = cancel
        self.superseded = threading.Event()
        """Ends the present job, and keeps the agent for the next."""
        self.is_closed = False
        sources = agent_sources()
        self._opening = [encode(sources["boot.py"]), encode(sources)]

    def survey(self, arguments: Mapping[str, Any]) -> dict[str, Any]:
        return self._ask([{"survey": arguments}], lambda _: None)

    def perform(
        self, task: Task, files: Mapping[str, Source], on_stage: Callable[[str], None]
    ) -> Outcome:
        result = self._ask(chain(_uploads(files), [{"task": asdict(task)}]), on_stage)
        return Outcome.of(result)

    def keep_alive(self) -> None:
        """Between jobs. The agent leaves if it hears nothing for long."""
        self._link.exchange([encode({})], 0.1)

    def close(self) -> None:
        self.is_closed = True
        self._link.close()

    def _ask(self, messages: Iterable[object], on_stage: Callable[[str], None]) -> dict[str, Any]:
        """The agent answers every line, so a line now and then shows each side the other lives."""
        beat = encode({"patience": self._patience})
        unsent = chain(self._opening, [beat], map(encode, messages))
        self._opening = []
        heard = spoke = time.monotonic()
        queued, stage = 0, None
        found: list[dict[str, Any]] = []
        gives_up = math.inf
        while not self.cancel.is_set() and time.monotonic() < gives_up:
            lines = list(islice(unsent, max(_MAX_QUEUED - queued, 0)))
            if self.superseded.is_set() and gives_up == math.inf and not (lines or queued):
                lines, gives_up = [encode({"superseded": True})], time.monotonic() + _GRACE_SECONDS
            if not lines and not queued and time.monotonic() - spoke > self._patience / 10:
                lines = [beat]
            spoke = time.monotonic() if lines else spoke
            received, queued = self._link.exchange(lines, 0 if lines else 0.05)
            heard = time.monotonic() if received else heard
            for answer in map(json.loads, received):
                if "result" in answer:
                    return dict(answer["result"]) | ({"found": found} if found else {})
                if "found" in answer:
                    found.append(answer["found"])
                if answer.get("stage", stage) != stage:
                    on_stage(stage := answer["stage"])
            if time.monotonic() - heard > self._patience:
                raise RunnerError(f"the connection was lost: no answer for {self._patience:g} s")
        raise Cancelled


@cache
def agent_sources() -> dict[str, str]:
    folder = Path(agent.__file__).parent
    return {
        path.relative_to(folder).as_posix(): path.read_text(encoding="utf-8")
        for path in sorted(folder.rglob("*.py"))
    }


def _uploads(files: Mapping[str, Source]) -> Iterator[dict[str, str]]:
    for name, source in files.items():
        yield {"file": name, "data": ""}
        with source.open() as stream:
            while chunk := stream.read(_CHUNK_BYTES):
                yield {"file": name, "data": base64.b64encode(chunk).decode()}
