"""The three ways to reach an agent, behind one interface."""

from __future__ import annotations

import threading
from collections.abc import Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass
from typing import Any, NamedTuple, Protocol

from irlint.runner.config import Runner
from irlint.runner.link import ProcessLink, local_command, ssh_command
from irlint.runner.session import Session

MAX_JOBS = 4
"""How many jobs share one machine unless the runner says otherwise: each may need gigabytes."""


class Installation(NamedTuple):
    toolchain: str
    version: str
    program: str
    build: str = ""


@dataclass(frozen=True)
class Machine:
    """What one machine of a runner has. Only a Dask cluster has more than one."""

    address: str
    installations: tuple[Installation, ...]
    problems: tuple[tuple[str, str], ...]
    """The toolchains that were named but not found, and why."""
    devices: Mapping[str, str]
    """Names by target, with `cpu` last."""
    slots: int

    @classmethod
    def surveyed(cls, address: str, found: Mapping[str, Any], device: str | None) -> Machine:
        devices = found["devices"]
        if device:
            devices = {device: devices.get(device, device), "cpu": devices["cpu"]}
        return cls(
            address,
            tuple(Installation(*row) for row in found["toolchains"]),
            tuple((toolchain, why) for toolchain, why in found["problems"]),
            devices,
            min(found["cores"], MAX_JOBS),
        )


class Transport(Protocol):
    shared: bool
    """Others queue for its machines too, so a job gives its place back when it is done."""

    def machines(self, others: Sequence[str]) -> list[Machine]:
        """`others` are interpreters to look in for the toolchains that the runner does not name."""

    def connect(self, machines: Sequence[Machine]) -> tuple[Session, Machine]:
        """To the first of these that is free."""

    def release(self, session: Session) -> None:
        """For one that could serve another job."""

    def close(self) -> None: ...


class OneMachine:
    shared = False

    def __init__(self, runner: Runner, cancel: threading.Event) -> None:
        self._runner = runner
        self._cancel = cancel
        self._command = ssh_command(runner) if runner.ssh else local_command()

    def machines(self, others: Sequence[str]) -> list[Machine]:
        return [Machine.surveyed("", self.survey(others), self._runner.device)]

    def survey(self, others: Sequence[str]) -> dict[str, Any]:
        with closing(self._session()) as session:
            return session.survey(self._question(others))

    def connect(self, machines: Sequence[Machine]) -> tuple[Session, Machine]:
        return self._session(), machines[0]

    def release(self, session: Session) -> None:
        session.close()

    def _question(self, others: Sequence[str]) -> dict[str, Any]:
        runner = self._runner
        return {"named": runner.toolchains, "others": others, "environment": runner.environment}

    def _session(self) -> Session:
        return Session(ProcessLink(self._command), self._runner.patience, self._cancel)

    def close(self) -> None:
        pass
