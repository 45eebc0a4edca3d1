"""Words a runner's reply as findings and notices."""

from __future__ import annotations

from collections.abc import Iterator

from irlint.runner.agent.messages import ACCEPTED, EMPTY, REJECTED, UNABLE, WRONG
from irlint.runner.dispatch import Reply
from irlint.runner.key_line import key_line, last_line
from irlint.runner.places import Place, locate
from irlint_checks.core.finding import Finding, Level, Location, Notice, Severity
from irlint_checks.core.wording import listing


def speaker(reply: Reply) -> str:
    """Such as: TileLang 0.1.16 for sm_80 on `gpu`."""
    job, target = reply.job, reply.outcome.target
    version = reply.version or (job.release.label if job.release else "")
    words = (job.toolchain.title, version, target and f"for {target}", f"on `{reply.runner}`")
    return " ".join(filter(None, words))


def verdict_line(reply: Reply) -> str:
    outcome = reply.outcome
    said = {
        ACCEPTED: f"accepted by {speaker(reply)} ({outcome.done})",
        REJECTED: f"rejected by {speaker(reply)}",
        WRONG: f"wrong output from {speaker(reply)}",
    }
    return said.get(outcome.verdict or "", f"no verdict from {speaker(reply)}")


def failure(reply: Reply) -> tuple[Finding, Place] | None:
    """The finding for a file that the toolchain rejected or got wrong."""
    job, outcome = reply.job, reply.outcome
    if outcome.verdict not in (REJECTED, WRONG):
        return None
    running = outcome.stage == "run"
    fault = "wrong-output" if outcome.verdict == WRONG else "failed-run" if running else "rejected"
    reason = key_line(outcome)
    if outcome.signal:
        reason = f"it crashed with {outcome.signal}" + (f": {reason}" if reason else "")
    device = f", {outcome.devices[-1]}" if running and outcome.devices else ""
    place = locate(job, outcome)
    message = f"{reason or 'it failed and gave no reason'} ({speaker(reply)}{device})"
    rule = f"{job.domain}/{fault}"
    return Finding(rule, Severity.ERROR, message, place.location, place.related), place


def run_report(reply: Reply) -> Finding | None:
    outcome = reply.outcome
    if outcome.verdict != ACCEPTED or outcome.seconds is None or not outcome.devices:
        return None
    took = f"{outcome.seconds:.3g} s" if outcome.seconds >= 1 else f"{outcome.seconds * 1e3:.3g} ms"
    message = f"it ran in {took} on {listing(outcome.devices)}: {outcome.done} ({speaker(reply)})"
    return Finding(
        f"{reply.job.domain}/ran", Severity.INFO, message, Location(reply.job.source.path)
    )


def notices(reply: Reply, *, named: bool) -> Iterator[Notice]:
    """A file that was only found in a folder may well have nothing to compile."""
    outcome, here = reply.outcome, Location(reply.job.source.path)
    for note in outcome.notes:
        yield Notice(Level.NOTICE, note, here)
    if outcome.verdict == EMPTY:
        yield Notice(
            Level.FAILURE if named else Level.NOTICE, f"not validated: {outcome.text}", here
        )
    elif outcome.verdict == UNABLE or outcome.verdict is None:
        message = f"{verdict_line(reply)}: {outcome.text}"
        if outcome.frames and reply.job.domain != "tuning":
            name, line = outcome.frames[-1]
            message += f" (it was at line {line} of {name})"
        elif outcome.stage == "start" and (said := last_line(outcome.log)):
            message += f"; it last said: {said}"
        yield Notice(Level.FAILURE, message, here)
