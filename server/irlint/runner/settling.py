"""Corrects an agent's outcome by what only the client knows: what was asked, and what was sent."""

from __future__ import annotations

import shlex
from dataclasses import replace
from pathlib import Path

from irlint.output.text import shown_path
from irlint.project.files import absolute
from irlint.runner.agent.messages import ACCEPTED, EMPTY, UNABLE, Outcome
from irlint.runner.jobs import Job
from irlint.runner.routing import Route


def settled(job: Job, route: Route, outcome: Outcome) -> Outcome:
    if unsent := _unsent(job, outcome):
        text = f"`{unsent}` was not sent; to send it, pass `--send {shlex.quote(unsent)}`"
        outcome = replace(outcome, verdict=UNABLE, text=text)
    names = route.machine.devices
    if outcome.verdict == ACCEPTED and outcome.devices == ["cpu"] and route.task.device != "cpu":
        unused = (
            f"it ran only on the CPU, not on the {names.get(route.task.device, route.task.device)}"
        )
        if job.target:
            return replace(outcome, verdict=EMPTY, text=unused)
        outcome = replace(outcome, notes=[*outcome.notes, unused])
    return replace(outcome, devices=[names.get(device, device) for device in outcome.devices])


def _unsent(job: Job, outcome: Outcome) -> str | None:
    """The file on this machine that the job looked for in vain."""
    if outcome.missing is None:
        return None
    bundle = job.bundle
    for folder in (bundle.folder or Path(bundle.main.path).parent, Path.cwd()):
        path = absolute(folder / outcome.missing)
        if path.exists() and str(path) not in bundle.files:
            return shown_path(str(path))
    return None
