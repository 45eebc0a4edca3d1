"""Keeps an agent, and so its imported toolchain, from one validation to the next.

The agent's host imports no module of the user's, and forks for each job, so nothing stale is left
in it. It is started again if it has died or if the toolchain has changed. The agent itself leaves
when this process does.
"""

from __future__ import annotations

import os
import threading
import time
from collections.abc import Collection, Sequence
from contextlib import suppress
from typing import Any

from irlint.runner.config import Runner
from irlint.runner.link import Cancelled, RunnerError
from irlint.runner.session import Session
from irlint.runner.transport import Machine, OneMachine

IDLE_SECONDS = 600


class Warm:
    """It serves one validation at a time."""

    def __init__(self) -> None:
        self.superseded = threading.Event()
        self.session: Session | None = None
        self.runner: Runner | None = None
        self.lock = threading.Lock()
        self.used = time.monotonic()
        threading.Thread(target=self._tend, daemon=True).start()

    def drop(self) -> None:
        if self.session and not self.session.is_closed:
            self.session.close()
        self.session = None

    def _tend(self) -> None:
        idle = float(os.environ.get("IRLINT_IDLE_SECONDS") or IDLE_SECONDS)
        while True:
            time.sleep(min(idle, self.runner.patience if self.runner else 10) / 10)
            with self.lock:
                is_wanted = time.monotonic() - self.used < idle
                with suppress(RunnerError):
                    if is_wanted and self.session and not self.session.is_closed:
                        self.session.keep_alive()
                        continue
                self.drop()


class WarmMachine(OneMachine):
    def __init__(
        self, runner: Runner, cancel: threading.Event, warm: Warm, wanted: Collection[str]
    ) -> None:
        """`wanted` are the toolchains to look for."""
        super().__init__(runner, cancel)
        self._warm, self._wanted = warm, sorted(wanted)
        warm.lock.acquire()
        if warm.runner != runner:
            warm.drop()
        warm.runner = runner

    def survey(self, others: Sequence[str]) -> dict[str, Any]:
        question = {**self._question(others), "wanted": self._wanted}
        try:
            if self._warm.session:
                with suppress(RunnerError):  # it may have ended since
                    return self._kept().survey(question)
                self._warm.drop()
            return self._kept().survey(question)
        except (RunnerError, Cancelled):
            self._warm.drop()
            raise

    def connect(self, machines: Sequence[Machine]) -> tuple[Session, Machine]:
        return self._kept(), machines[0]

    def release(self, session: Session) -> None:
        pass

    def close(self) -> None:
        self._warm.used = time.monotonic()
        self._warm.lock.release()

    def _kept(self) -> Session:
        warm = self._warm
        if warm.session is None or warm.session.is_closed:
            warm.session = self._session()
        warm.session.cancel, warm.session.superseded = self._cancel, warm.superseded
        return warm.session
