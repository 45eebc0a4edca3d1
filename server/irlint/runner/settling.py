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
    withheld = [path for path in job.bundle.withheld if str(path) not in job.bundle.files]
    # Many readers, such as NumPy's and TVM's, name a missing file only in their message.
    named = (path for path in withheld if outcome.verdict != ACCEPTED and path.name in outcome.text)
    if unsent := _unsent(job, outcome) or next(named, None):
        outcome = replace(outcome, verdict=UNABLE, text=_how_to_send(unsent))
    else:
        outcome = replace(outcome, notes=[*outcome.notes, *map(_how_to_send, withheld)])
    names = route.machine.devices
    if outcome.verdict == ACCEPTED and outcome.devices == ["cpu"] and route.task.device != "cpu":
        unused = (
            f"it ran only on the CPU, not on the {names.get(route.task.device, route.task.device)}"
        )
        if job.target:
            return replace(outcome, verdict=EMPTY, text=unused)
        outcome = replace(outcome, notes=[*outcome.notes, unused])
    return replace(outcome, devices=[names.get(device, device) for device in outcome.devices])


def _how_to_send(path: Path) -> str:
    name = shown_path(str(path))
    return f"`{name}` was not sent; to send it, pass `--send {shlex.quote(name)}`"


def _unsent(job: Job, outcome: Outcome) -> Path | None:
    """The file on this machine that the job looked for in vain."""
    if outcome.missing is None:
        return None
    bundle = job.bundle
    for folder in (bundle.folder or Path(bundle.main.path).parent, Path.cwd()):
        path = absolute(folder / outcome.missing)
        if path.exists() and str(path) not in bundle.files:
            return path
    return None
