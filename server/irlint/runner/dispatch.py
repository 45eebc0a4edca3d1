"""Gets jobs done on a runner, several at a time."""

from __future__ import annotations

import threading
from collections import deque
from collections.abc import Callable, Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from functools import cached_property

from irlint.runner.agent.messages import EMPTY, UNABLE, Outcome, Task
from irlint.runner.config import Runner
from irlint.runner.instances import Instance
from irlint.runner.jobs import Job
from irlint.runner.link import Cancelled, RunnerError
from irlint.runner.routing import Missing, Route, routes
from irlint.runner.session import Session
from irlint.runner.settling import settled
from irlint.runner.transport import Machine, OneMachine, Transport
from irlint.runner.verdicts import Verdicts
from irlint.runner.warm import Warm, WarmMachine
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
    instance: Instance | None = None
    """Set if this is the answer for only one of the job's instances."""

    @cached_property
    def parts(self) -> list[Reply]:
        """The answer for the file's own program, unless there is none, and for each instance."""
        events = (each for each in self.outcome.found if "outcome" in each)
        answers = {each["instance"]: Outcome.of(each["outcome"]) for each in events}
        own = [
            replace(self, outcome=answers[number], instance=each)
            for number, each in enumerate(self.job.instances)
            if number in answers
        ]
        return own if own and self.outcome.verdict == EMPTY else [self, *own]


def dispatch(
    jobs: Sequence[Job],
    runner: Runner,
    *,
    run: bool = False,
    interpreters: Sequence[str] = (),
    on_stage: Callable[[Job, str], None] = lambda *_: None,
    on_reply: Callable[[Reply], None] = lambda _: None,
    cancel: threading.Event | None = None,
    verdicts: Verdicts | None = None,
    warm: Warm | None = None,
) -> list[Reply]:
    """The replies in the order of the jobs. Raises `RunnerError` if the runner is out of reach.

    When it returns or raises, even on Ctrl-C, every agent but a `warm` one has been stopped.
    """
    cancel = cancel or threading.Event()
    warm = None if runner.dask else warm
    wanted = {job.toolchain.name for job in jobs}
    opened = WarmMachine(runner, cancel, warm, wanted) if warm else open_transport(runner, cancel)
    with closing(opened) as transport:
        machines = transport.machines(interpreters)
        work = _Work(runner, transport, on_stage, on_reply, cancel, verdicts)
        for job in jobs:
            work.add(job, machines, run)
        slots = runner.jobs or sum(machine.slots for machine in machines)
        work.finish(1 if warm else slots, 1 if transport.shared else slots)
    if cancel.is_set() or (warm and warm.superseded.is_set()):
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
        verdicts: Verdicts | None,
    ) -> None:
        self.replies: dict[Job, Reply] = {}
        self._verdicts = verdicts
        self._workers = 1
        """For the instances of one job."""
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
            if self._verdicts and (kept := self._verdicts.earlier(job, task)):
                outcome = settled(job, found[0], kept)
                self._answer(Reply(job, self._runner.name, outcome, found[0].version))
                return
            key = task.driver, task.program, task.options.get("cluster")
            self._queues.setdefault(key, deque()).append((job, found))

    def finish(self, slots: int, cores: int) -> None:
        count = min(slots, sum(map(len, self._queues.values())))
        self._workers = max(cores // max(count, 1), 1)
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
                self._transport.release(session)

    def _next(self, queue: deque[tuple[Job, list[Route]]]) -> tuple[Job, list[Route]] | None:
        with self._lock:
            return queue.popleft() if queue and not self._cancel.is_set() else None

    def _perform(self, job: Job, found: list[Route], session: Session | None) -> Session | None:
        """Gives the session if it can serve another job."""
        route, reusable = found[0], False
        try:
            if session is None:
                session, machine = self._transport.connect([route.machine for route in found])
                route = next(route for route in found if route.machine is machine)
            outcome = settled(job, route, self._ask(session, job, route.task))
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

    def _ask(self, session: Session, job: Job, task: Task) -> Outcome:
        if session.superseded.is_set():
            return Outcome(UNABLE, text="cancelled")
        files = {} if job.options.get("in_place") else job.bundle.named_files()
        sent = self._verdicts.with_known_kernels(job, task) if self._verdicts else task
        sent = replace(sent, options={**sent.options, "workers": self._workers})
        outcome = session.perform(sent, files, lambda stage: self._on_stage(job, stage))
        outcome.volatile |= session.superseded.is_set()
        return self._verdicts.completed(job, task, outcome) if self._verdicts else outcome

    def _answer(self, reply: Reply) -> None:
        with self._lock:
            self.replies[reply.job] = reply
            self._on_reply(reply)
