"""Words a runner's reply as findings and notices."""

from __future__ import annotations

import ast
from collections.abc import Iterator
from dataclasses import replace

from irlint.runner.agent.messages import ACCEPTED, EMPTY, REJECTED, UNABLE, WRONG
from irlint.runner.dispatch import Reply
from irlint.runner.key_line import key_line, last_line
from irlint.runner.places import Place, locate
from irlint_checks.core.finding import Finding, Level, Location, Notice, Related, Severity
from irlint_checks.core.wording import counted, listing
from irlint_checks.python.units import Definition, written_units
from irlint_grammars.python.tree import first_line


def speaker(reply: Reply) -> str:
    """Such as: TileLang 0.1.16 for sm_80 on `gpu`."""
    job, target = reply.job, reply.outcome.target
    version = reply.version or (job.release.label if job.release else "")
    words = (job.toolchain.title, version, target and f"for {target}", f"on `{reply.runner}`")
    return " ".join(filter(None, words))


def verdict_of(reply: Reply) -> str | None:
    """For a whole job: the worst among its program and its instances that have one."""
    verdicts = [part.outcome.verdict for part in reply.parts]
    worst = (each for each in (REJECTED, WRONG) if each in verdicts)
    lacking = any(part.outcome.verdict == UNABLE and is_missed(part, reply) for part in reply.parts)
    return next(worst, UNABLE if lacking else ACCEPTED if ACCEPTED in verdicts else verdicts[0])


def is_missed(part: Reply, whole: Reply) -> bool:
    """An instance that cannot be made costs nothing, if another of its function was."""
    if part.instance is None or part.outcome.volatile:
        return True
    others = (each for each in whole.parts if each.outcome.verdict in (ACCEPTED, REJECTED))
    holders = {each.instance.holder if each.instance else None for each in others}
    return holders.isdisjoint((part.instance.holder, None))


def verdict_line(reply: Reply) -> str:
    outcome = reply.outcome
    if len(reply.parts) > 1 or reply.parts[0].instance is not reply.instance:
        accepted = sum(part.outcome.verdict == ACCEPTED for part in reply.parts if part.instance)
        counts = f"{accepted:,} of {counted(len(reply.job.instances), 'instance')} compiled"
        counts += f", and {reply.job.left_out:,} left out" * bool(reply.job.left_out)
        done = f"its program {outcome.done}; {counts}" if outcome.verdict == ACCEPTED else counts
        outcome = replace(outcome, verdict=verdict_of(reply), done=done)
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
    severity = Severity.WARNING if reply.instance and reply.instance.guessed else Severity.ERROR
    related = (*place.related, *values_of(reply, place.location))
    return Finding(f"{job.domain}/{fault}", severity, message, place.location, related), place


def values_of(reply: Reply, at: Location) -> Iterator[Related]:
    if reply.instance and reply.instance.values:
        doubt = ", which may not be used" * reply.instance.guessed
        yield Related(at, f"with {reply.instance.values}{doubt}")


def run_report(reply: Reply) -> Finding | None:
    outcome = reply.outcome
    if outcome.verdict != ACCEPTED or outcome.seconds is None or not outcome.devices:
        return None
    took = f"{outcome.seconds:.3g} s" if outcome.seconds >= 1 else f"{outcome.seconds * 1e3:.3g} ms"
    message = f"it ran in {took} on {listing(outcome.devices)}: {outcome.done} ({speaker(reply)})"
    return Finding(
        f"{reply.job.domain}/ran", Severity.INFO, message, Location(reply.job.source.path)
    )


def notices(whole: Reply, *, named: bool) -> Iterator[Notice]:
    for part in whole.parts:
        if part.instance and part.outcome.verdict == UNABLE:
            values, unknown = part.instance.values, listing(part.instance.unknown)
            what = f"`{part.instance.holder}`" + f" with {values}" * bool(values)
            advice = f"; record a call, or state {unknown} in a comment" * bool(unknown)
            level = Level.FAILURE if is_missed(part, whole) else Level.DETAIL
            message = f"no verdict on {what}: {part.outcome.text}{advice}"
            yield Notice(level, message, Location(whole.job.source.path))
        else:
            yield from _notices(part, named=named)
    if rest := list(dict.fromkeys(_never_compiled(whole))):
        names = listing([*(f"`{name}`" for name in rest[:5]), *["others"] * (len(rest) > 5)])
        message = f"nothing compiled the kernels of {names}; see `irlint coverage`"
        yield Notice(Level.NOTICE, message, Location(whole.job.source.path))


def _never_compiled(whole: Reply) -> Iterator[str]:
    """The functions around them, where others got a verdict."""
    job, outcomes = whole.job, [part.outcome for part in whole.parts]
    is_told = job.domain == "tilelang" or (job.domain == "tvmscript" and whole.parts[0].instance)
    if not is_told or whole.outcome.devices or verdict_of(whole) in (EMPTY, UNABLE, None):
        return
    holders, file = {each.holder for each in job.instances}, job.bundle.name(job.source.path)
    places = [each.get("inside") for outcome in outcomes for each in outcome.found]
    places += (place for outcome in outcomes for place in (outcome.inside, *outcome.frames[-1:]))
    lines = [place[1] for place in places if place and place[0] == file]
    if job.domain == "tilelang" and not lines:
        return  # an old release keeps no positions
    for unit in written_units(job.source):
        if unit.around and unit.holder not in holders and not _is_macro(unit.around[-1]):
            extent = range(first_line(unit.around[-1]), (unit.around[-1].end_lineno or 0) + 1)
            if not any(line in extent for line in lines):
                yield unit.around[0].name


def _is_macro(definition: Definition) -> bool:
    return any("macro" in ast.unparse(each) for each in definition.decorator_list)


def _notices(reply: Reply, *, named: bool) -> Iterator[Notice]:
    """A file that was only found in a folder may well have nothing to compile."""
    outcome, here = reply.outcome, Location(reply.job.source.path)
    for note in outcome.notes:
        yield Notice(Level.NOTICE, note, here)
    if outcome.verdict == EMPTY:
        yield Notice(
            Level.FAILURE if named else Level.NOTICE, f"not validated: {outcome.text}", here
        )
    elif outcome.verdict == UNABLE or outcome.verdict is None:
        message = f"no verdict from {speaker(reply)}: {outcome.text}"
        if outcome.frames and reply.job.domain != "tuning":
            name, line = outcome.frames[-1]
            message += f" (it was at line {line} of {name})"
        elif outcome.stage == "start" and (said := last_line(outcome.log)):
            message += f"; it last said: {said}"
        yield Notice(Level.FAILURE, message, here)
