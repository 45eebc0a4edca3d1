"""What runs on a Dask worker: it starts an agent, and passes lines between it and the client.

Only these importable functions and plain data are submitted, so the two sides' Pythons may differ.
"""

from __future__ import annotations

import asyncio
import threading
import time
from collections.abc import Mapping, Sequence
from contextlib import closing
from dataclasses import replace
from typing import Any

from distributed import get_worker

from irlint.runner.config import LOCAL, load_runners
from irlint.runner.link import ProcessLink, RunnerError, local_command
from irlint.runner.transport import OneMachine

_links: dict[str, ProcessLink] = {}
_used: dict[str, float] = {}


async def survey(toolchains: Mapping[str, Any], environment: Mapping[str, str]) -> dict[str, Any]:
    """The worker's own `local` runner says where its toolchains are, and outranks the client."""
    own = load_runners()[LOCAL]
    runner = replace(own, toolchains={**toolchains, **own.toolchains}, environment=environment)
    found = await asyncio.to_thread(OneMachine(runner, threading.Event()).survey, ())
    return {**found, "device": own.device}


def hold(key: str, patience: float) -> None:
    """The task. It keeps its place on the worker for as long as the client wants the agent.

    Dask does not stop a running task that is cancelled or whose client is gone; it only marks it.
    """
    worker = get_worker()

    def wanted() -> bool:
        task = worker.state.tasks.get(key)
        marked = task is None or task.state == "cancelled" or worker.status.name.startswith("clos")
        return not marked and time.monotonic() - _used[key] < patience

    with closing(ProcessLink(local_command())) as link:
        _used[key], _links[key] = time.monotonic(), link
        try:
            while wanted():
                time.sleep(0.05)
        finally:
            del _links[key], _used[key]


def holds(key: str) -> bool:
    return key in _links


async def exchange(key: str, lines: Sequence[bytes], wait: float) -> tuple[list[bytes], int] | str:
    """As `Link.exchange`, or what went wrong."""
    if (link := _links.get(key)) is None:
        return "the worker gave the job up"
    _used[key] = time.monotonic()
    try:
        return await asyncio.to_thread(link.exchange, lines, wait)
    except RunnerError as error:
        return str(error)


async def release(key: str) -> None:
    if link := _links.get(key):
        await asyncio.to_thread(link.close)
