"""Reaches agents on the workers of a Dask cluster, over mutual TLS."""

from __future__ import annotations

import logging
import threading
import time
import uuid
from collections.abc import Callable, Sequence
from concurrent.futures import Future, wait
from contextlib import suppress
from dataclasses import replace
from typing import Any

from irlint.runner.config import TLS_KEYS, Runner
from irlint.runner.link import Cancelled, RunnerError
from irlint.runner.session import Session
from irlint.runner.transport import Machine

try:
    import distributed

    from irlint.runner import relay
except ImportError:
    raise RunnerError("a Dask runner needs irlint's `dask` extra") from None

_CONNECT_SECONDS = 10
_CLOSE_SECONDS = 5
_LOST = "the connection was lost"


class Cluster:
    shared = True

    def __init__(self, runner: Runner, cancel: threading.Event) -> None:
        self._runner = runner
        self._cancel = cancel
        self._lost = False
        for key, path in zip(TLS_KEYS, runner.tls, strict=True):
            if not path.is_file():
                raise RunnerError(f"its `{key}` is {path}, which does not exist")
        # Dask logs a traceback for each fault that is reported here in one line.
        for name in ("distributed", "distributed.client", "tornado.application", "asyncio"):
            logging.getLogger(name).setLevel(logging.CRITICAL + 1)
        self._client = _patiently(self._open, "it cannot be reached", 3 * _CONNECT_SECONDS, cancel)

    def machines(self, others: Sequence[str]) -> list[Machine]:
        runner = self._runner
        threads = self._call(self._client.nthreads)
        answers = self._ask(
            threads, relay.survey, dict(runner.toolchains), dict(runner.environment)
        )
        found = [
            Machine.surveyed(address, answer, answer["device"] or runner.device)
            for address, answer in sorted(answers.items())
            if isinstance(answer, dict)
        ]
        if not found:
            reasons = (f"no worker answers (each needs irlint): {e}" for e in answers.values())
            raise RunnerError(next(reasons, "the cluster has no worker"))
        return [replace(machine, slots=threads[machine.address]) for machine in found]

    def connect(self, machines: Sequence[Machine]) -> tuple[Session, Machine]:
        """Dask queues the task and picks the worker.

        The job itself is sent only afterwards, so Dask cannot run it again on another worker.
        """
        key = f"irlint-{uuid.uuid4().hex}"
        by_address = {machine.address: machine for machine in machines}
        task = self._call(
            lambda: self._client.submit(
                relay.hold, key, self._runner.patience, key=key, workers=list(by_address)
            )
        )
        try:
            address = self._wait_for_start(task, list(by_address))
        except BaseException:
            task.release()
            raise
        link = _WorkerLink(self, task, address)
        return Session(link, self._runner.patience, self._cancel), by_address[address]

    def release(self, session: Session) -> None:
        session.close()

    def exchange(self, address: str, *arguments: Any) -> tuple[list[bytes], int]:
        answer = self._ask([address], relay.exchange, *arguments).get(address)
        if isinstance(answer, str):
            raise RunnerError(answer)
        if not isinstance(answer, (list, tuple)):
            raise RunnerError(f"the worker {address} died or was cut off")
        return list(answer[0]), answer[1]

    def give_back(self, address: str, key: str) -> None:
        """Waits for the agent to clean up. A worker out of reach sees to that by itself."""
        if not self._lost:
            with suppress(RunnerError):
                work = self._request([address], relay.release, key)
                _patiently(work, _LOST, _CLOSE_SECONDS, threading.Event())

    def close(self) -> None:
        with suppress(RunnerError):
            _patiently(lambda: self._client.close(2), _LOST, _CLOSE_SECONDS, threading.Event())

    def _open(self) -> Any:
        dask: Any = distributed
        authority, certificate, private_key = map(str, self._runner.tls)
        security = dask.Security(
            tls_ca_file=authority,
            tls_client_cert=certificate,
            tls_client_key=private_key,
            require_encryption=True,
        )
        try:
            return dask.Client(
                self._runner.dask, security=security, timeout=_CONNECT_SECONDS, set_as_default=False
            )
        except OSError as error:
            if "ConnectionRefused" in repr(_root(error)) or isinstance(_root(error), TimeoutError):
                raise
            reason = f"one side may have refused the other's certificate ({_reason(error)})"
            raise RunnerError(f"it cannot be reached: {reason}") from None

    def _wait_for_start(self, task: Any, addresses: Sequence[str]) -> str:
        deadline = time.monotonic() + self._runner.timeout
        while time.monotonic() < deadline:
            if task.done():
                self._call(task.result)
                raise RunnerError("the worker gave the job up")
            # Dask would wait for ever for a worker that has gone.
            if not (answers := self._ask(addresses, relay.holds, task.key)):
                raise RunnerError("every worker that could take the job has gone")
            for address, started in answers.items():
                if started is True:
                    return address
            time.sleep(0.2)
        raise RunnerError(f"no worker became free within {self._runner.timeout:g} s")

    def _ask(self, addresses: Any, function: Any, *arguments: Any) -> dict[str, Any]:
        """The answer or exception of each worker that is still there."""
        return dict(self._call(self._request(addresses, function, *arguments)))

    def _request(self, addresses: Any, function: Any, *arguments: Any) -> Callable[[], Any]:
        def request() -> Any:
            present = list(self._client.nthreads().keys() & addresses)
            run = self._client.run
            return run(function, *arguments, workers=present, on_error="return") if present else {}

        return request

    def _call(self, work: Callable[[], Any]) -> Any:
        try:
            return _patiently(work, _LOST, self._runner.patience, self._cancel)
        except RunnerError:
            self._lost = True
            raise


class _WorkerLink:
    def __init__(self, cluster: Cluster, task: Any, address: str) -> None:
        self._cluster = cluster
        self._task = task
        self._address = address

    def exchange(self, lines: Sequence[bytes], wait: float) -> tuple[list[bytes], int]:
        # Each call is a new connection from the scheduler to the worker, so fewer are better.
        return self._cluster.exchange(self._address, self._task.key, list(lines), max(wait, 0.5))

    def close(self) -> None:
        self._cluster.give_back(self._address, self._task.key)
        self._task.release()


def _patiently(work: Callable[[], Any], what: str, seconds: float, cancel: threading.Event) -> Any:
    """Makes a call to Dask, which by itself can be neither cancelled nor timed out."""
    result: Future[Any] = Future()

    def attempt() -> None:
        try:
            result.set_result(work())
        except BaseException as error:
            result.set_exception(error)

    threading.Thread(target=attempt, daemon=True).start()
    deadline = time.monotonic() + seconds
    while not cancel.is_set() and not wait([result], 0.1).done:
        if time.monotonic() > deadline:
            raise RunnerError(f"{what}: no answer for {seconds:g} s")
    if not result.done():
        raise Cancelled
    if error := result.exception():
        raise error if isinstance(error, RunnerError) else RunnerError(f"{what}: {_reason(error)}")
    return result.result()


def _root(error: BaseException) -> BaseException:
    return _root(error.__cause__) if error.__cause__ else error


def _reason(error: BaseException) -> str:
    root = _root(error)
    return str(root).strip().partition("\n")[0] or type(root).__name__
