"""Gets jobs done on a runner, several at a time."""

from __future__ import annotations

import threading
from collections import deque
from collections.abc import Callable, Sequence
from contextlib import closing
from dataclasses import dataclass

from irlint.runner.agent.messages import UNABLE, Outcome
from irlint.runner.config import Runner
from irlint.runner.jobs import Job
from irlint.runner.link import Cancelled, RunnerError
from irlint.runner.routing import Missing, Route, routes
from irlint.runner.session import Session
from irlint.runner.settling import settled
from irlint.runner.transport import Machine, OneMachine, Transport
from irlint_checks.core.wording import internal_error


@dataclass
class Reply:
    """A runner's answer to a job. One that never came is `UNABLE`."""

    job: Job
    runner: str
    outcome: Outcome
    version: str | None = None
    missing: bool = False
    """The runner lacks the toolchain."""


def dispatch(
    jobs: Sequence[Job],
    runner: Runner,
    *,
    run: bool = False,
    interpreters: Sequence[str] = (),
    on_stage: Callable[[Job, str], None] = lambda *_: None,
    on_reply: Callable[[Reply], None] = lambda _: None,
    cancel: threading.Event | None = None,
) -> list[Reply]:
    """The replies in the order of the jobs. Raises `RunnerError` if the runner is out of reach.

    When it returns or raises, even on Ctrl-C, every agent has been stopped.
    """
    cancel = cancel or threading.Event()
    with closing(open_transport(runner, cancel)) as transport:
        machines = transport.machines(interpreters)
        work = _Work(runner, transport, on_stage, on_reply, cancel)
        for job in jobs:
            work.add(job, machines, run)
        work.finish(runner.jobs or sum(machine.slots for machine in machines))
    if cancel.is_set():
        raise Cancelled
    return [work.replies[job] for job in jobs]


def open_transport(runner: Runner, cancel: threading.Event) -> Transport:
    if runner.dask:
        from irlint.runner.cluster import Cluster

        return Cluster(runner, cancel)
    return OneMachine(runner, cancel)


class _Work:
    def __init__(
        self,
        runner: Runner,
        transport: Transport,
        on_stage: Callable[[Job, str], None],
        on_reply: Callable[[Reply], None],
        cancel: threading.Event,
    ) -> None:
        self.replies: dict[Job, Reply] = {}
        self._runner = runner
        self._transport = transport
        self._on_stage = on_stage
        self._on_reply = on_reply
        self._cancel = cancel
        self._queues: dict[object, deque[tuple[Job, list[Route]]]] = {}
        """By what must be imported, which an agent does once for a run of like jobs."""
        self._lock = threading.Lock()

    def add(self, job: Job, machines: Sequence[Machine], run: bool) -> None:
        try:
            found = routes(job, self._runner, machines, run=run)
        except RunnerError as error:
            outcome = Outcome(UNABLE, target=job.target, text=str(error))
            self._answer(Reply(job, self._runner.name, outcome, missing=type(error) is Missing))
        else:
            task = found[0].task
            key = task.driver, task.program, task.options.get("cluster")
            self._queues.setdefault(key, deque()).append((job, found))

    def finish(self, slots: int) -> None:
        count = min(slots, sum(map(len, self._queues.values())))
        threads = [threading.Thread(target=self._serve, args=(index,)) for index in range(count)]
        try:
            for thread in threads:
                thread.start()
            for thread in threads:
                thread.join()
        except BaseException:
            self._cancel.set()
            for thread in filter(threading.Thread.is_alive, threads):
                thread.join()
            raise

    def _serve(self, index: int) -> None:
        """Each thread starts on another queue, and helps with the rest when that is empty."""
        queues = list(self._queues.values())
        start = index % len(queues)
        session = None
        try:
            for queue in queues[start:] + queues[:start]:
                while item := self._next(queue):
                    session = self._perform(*item, session)
        finally:
            if session:
                session.close()

    def _next(self, queue: deque[tuple[Job, list[Route]]]) -> tuple[Job, list[Route]] | None:
        with self._lock:
            return queue.popleft() if queue and not self._cancel.is_set() else None

    def _perform(self, job: Job, found: list[Route], session: Session | None) -> Session | None:
        """Gives the session if it can serve another job."""
        route, reusable = found[0], False
        try:
            if session is None:
                link, machine = self._transport.connect([route.machine for route in found])
                session = Session(link, self._runner.patience, self._cancel)
                route = next(route for route in found if route.machine is machine)
            files = {} if job.options.get("in_place") else job.bundle.named_files()
            outcome = session.perform(route.task, files, lambda stage: self._on_stage(job, stage))
            outcome = settled(job, route, outcome)
            reusable = not self._transport.shared
        except Cancelled:
            outcome = Outcome(UNABLE, target=job.target, text="cancelled")
        except (RunnerError, OSError) as error:
            outcome = Outcome(UNABLE, target=job.target, text=str(error))
        except Exception as error:
            outcome = Outcome(UNABLE, text=internal_error(error))
        if session and not reusable:
            session.close()
        if not self._cancel.is_set():
            self._answer(Reply(job, self._runner.name, outcome, route.version))
        return session if reusable else None

    def _answer(self, reply: Reply) -> None:
        with self._lock:
            self.replies[reply.job] = reply
            self._on_reply(reply)
