"""Validates files on a runner: what the command line and the language server call."""

from __future__ import annotations

import re
import threading
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from irlint.engine import Engine
from irlint.output.text import shown_path
from irlint.project.discovery import failure
from irlint.project.schedule import Schedule
from irlint.runner import results
from irlint.runner.agent.messages import ACCEPTED, REJECTED, Outcome
from irlint.runner.config import Runner, choose_runner
from irlint.runner.confirmation import explained
from irlint.runner.conversion import ParseError
from irlint.runner.dispatch import Reply, dispatch
from irlint.runner.figures import Compiled, kernels_of
from irlint.runner.instances import USUAL_INSTANCES, first_of_each
from irlint.runner.jobs import Job, plan
from irlint.runner.key_line import key_line
from irlint.runner.link import Cancelled, RunnerError
from irlint.runner.scripts import is_plain_module
from irlint.runner.verdicts import Verdicts
from irlint.runner.warm import Warm
from irlint_checks.core.finding import Finding, Level, Location, Notice, Severity
from irlint_checks.core.seed import Seed
from irlint_checks.core.wording import UsageError, internal_error
from irlint_grammars.source import Source, Span

_STAGES = {
    "wait": "waiting for the device", "start": "starting", "load": "loading",
    "compile": "compiling", "nvcc": "compiling CUDA", "replay": "replaying", "run": "running",
}  # fmt: skip


@dataclass
class Validation:
    findings: list[Finding] = field(default_factory=list)
    confirmed: list[Finding] = field(default_factory=list)
    """Those of the findings that a rule predicted. They keep that rule's name and location."""
    notices: list[Notice] = field(default_factory=list)
    """A `FAILURE` among them means that something has no verdict."""
    replies: list[Reply] = field(default_factory=list)
    kernels: list[Compiled] = field(default_factory=list)
    """Those that compiled, with the compiler's figures."""
    cancelled: bool = False

    @property
    def put_off(self) -> bool:
        """Whether a CUDA compiler could say more."""
        return any(part.outcome.put_off for reply in self.replies for part in reply.parts)

    @property
    def summary(self) -> str:
        if self.cancelled:
            return "Validation was cancelled."
        lines = [results.verdict_line(reply) for reply in self.replies]
        text = "; ".join(lines) or ("rejected" if self.findings else "not validated")
        return f"{text[0].upper()}{text[1:]}."


def validate_source(
    engine: Engine,
    source: Source,
    *,
    runner: str | None = None,
    run: bool = False,
    on_progress: Callable[[str], None] = lambda _: None,
    cancel: threading.Event | None = None,
    seeds: Sequence[Seed] | None = None,
    warm: Warm | None = None,
    nvcc: bool = True,
    asked: bool = True,
) -> Validation:
    """Validates one text, saved or not. It blocks, suits any thread, and never raises.

    Unless the user has `asked` for this very file, it is no failure if it compiles nothing.
    """
    try:
        return validate(
            engine,
            [source],
            choose_runner(runner),
            named=[source.path] * asked,
            run=run,
            on_stage=on_progress,
            cancel=cancel,
            seeds=None if seeds is None else {source.path: seeds},
            warm=warm,
            nvcc=nvcc,
        )
    except UsageError as error:
        return Validation(notices=[failure(Path(source.path), error)])
    except Exception as error:
        message = internal_error(error)
        return Validation(notices=[Notice(Level.FAILURE, message, Location(source.path))])


def validate(
    engine: Engine,
    sources: Sequence[Source],
    runner: Runner,
    *,
    named: Collection[str],
    run: bool = False,
    send: Collection[Path] = (),
    on_stage: Callable[[str], None] = lambda _: None,
    on_verdict: Callable[[str], None] = lambda _: None,
    cancel: threading.Event | None = None,
    seeds: Mapping[str, Sequence[Seed]] | None = None,
    warm: Warm | None = None,
    nvcc: bool = True,
    instances: int = USUAL_INSTANCES,
) -> Validation:
    """`named` are the paths that must get a verdict; the others were only found in a folder."""
    validation = Validation()
    modules = engine.modules()
    if seeds is None and not run:
        on_stage("finding the instances")
        seeds = Schedule(modules).seeds_for([source.path for source in sources])

    def planned(source: Source) -> list[Job]:
        jobs = plan(engine, source, send, seeds[source.path] if seeds else None, modules)
        return [_limited(job, instances, nvcc=nvcc) for job in jobs]

    sources = [each for each in sources if each.path in named or not is_plain_module(each)]
    groups = _jobs_by_environment(engine, sources, runner, named, planned, validation)
    total, done = sum(map(len, groups.values())), 0

    def staged(job: Job, stage: str) -> None:
        if stage in _STAGES:
            where = f"{job.toolchain.title} on `{runner.name}`"
            on_stage(f"{shown_path(job.source.path)}: {_STAGES[stage]} ({where})")

    def answered(reply: Reply) -> None:
        nonlocal done, total
        if reply.missing and reply.job.optional:
            total -= 1  # these are answered first
        else:
            done += 1
            path = shown_path(reply.job.source.path)
            on_verdict(f"[{done}/{total}] {path}: {results.verdict_line(reply)}")

    try:
        for interpreters, jobs in groups.items():
            on_stage(f"asking `{runner.name}` what it has")
            replies = dispatch(
                jobs,
                runner,
                run=run,
                interpreters=interpreters,
                on_stage=staged,
                on_reply=answered,
                cancel=cancel,
                verdicts=Verdicts(engine.cache),
                warm=warm,
            )
            validation.replies += _without_unasked(replies)
    except RunnerError as error:
        message = f"runner `{runner.name}`: {error}"
        validation.notices.append(Notice(Level.FAILURE, message, Location("")))
    except Cancelled:
        return Validation(cancelled=True)
    for reply in validation.replies:
        _report(engine, reply, reply.job.source.path in named, validation)
    if not runner.is_local:
        validation.notices += _what_was_sent(validation.replies)
    if run:
        validation.notices += _never_run(validation.replies)
    validation.findings = _distinct(validation.findings)
    return validation


def _limited(job: Job, instances: int, *, nvcc: bool) -> Job:
    kept, options = first_of_each(job.instances, instances), {**job.options, "nvcc": nvcc}
    return replace(job, options=options, instances=kept, left_out=len(job.instances) - len(kept))


def _jobs_by_environment(
    engine: Engine,
    sources: Iterable[Source],
    runner: Runner,
    named: Collection[str],
    plan_for: Callable[[Source], list[Job]],
    validation: Validation,
) -> dict[tuple[str, ...], list[Job]]:
    """By the project's own environment, which only a local runner can use."""
    groups: dict[tuple[str, ...], list[Job]] = {}
    planned: set[str] = set()
    for source in sources:
        path = Path(source.path)
        try:
            jobs = plan_for(source)
            prefix = engine.settings.environment(path.parent) if runner.is_local else None
        except (OSError, UsageError) as error:
            validation.notices.append(failure(path, error))
        except ParseError as error:
            validation.findings.append(_unparsed(source, str(error)))
        else:
            if not jobs and source.path in named:
                message = "not validated: it is no script, model or database for a known toolchain"
                validation.notices.append(Notice(Level.FAILURE, message, Location(source.path)))
            if jobs and jobs[0].source.path not in planned:  # a database is two files
                planned.add(jobs[0].source.path)
                groups.setdefault((str(prefix),) if prefix else (), []).extend(jobs)
    return groups


def _without_unasked(replies: Sequence[Reply]) -> list[Reply]:
    """Drops the back ends that nobody named and the runner lacks, unless none is left."""
    kept = [reply for reply in replies if not (reply.missing and reply.job.optional)]
    answered = {reply.job.source.path for reply in kept}
    for reply in replies:
        if reply.job.source.path not in answered:
            answered.add(reply.job.source.path)
            kept.append(reply)
    return kept


def _what_was_sent(replies: Sequence[Reply]) -> Iterator[Notice]:
    for reply in replies:
        if reply.version:
            message = f"sent to `{reply.runner}`: {reply.job.bundle.describe()}"
            yield Notice(Level.NOTICE, message, Location(reply.job.source.path))


def _never_run(replies: Sequence[Reply]) -> Iterator[Notice]:
    """For each file that went only to ONNX's checker, which runs nothing."""
    others = {reply.job.source.path for reply in replies if reply.job.domain != "onnx"}
    for path in dict.fromkeys(r.job.source.path for r in replies if r.outcome.verdict == ACCEPTED):
        if path not in others:
            message = "not run: ONNX only checks a model; name a back end, such as onnxruntime"
            yield Notice(Level.FAILURE, message, Location(path))


def _report(engine: Engine, reply: Reply, named: bool, validation: Validation) -> None:
    validation.notices += results.notices(reply, named=named)
    if report := results.run_report(reply):
        validation.findings.append(report)
    # An instance's finding has the values, so it stands for the same one of the program's.
    parts = sorted(reply.parts, key=lambda part: part.instance is None)
    failures = [(part, failed) for part in parts if (failed := results.failure(part))]
    for finding, is_predicted in explained(engine, failures):
        validation.findings.append(finding)
        validation.confirmed += [finding] * is_predicted
    for kernel in kernels_of(reply):
        validation.kernels.append(kernel)
        validation.findings += kernel.findings()


def _distinct(findings: Iterable[Finding]) -> list[Finding]:
    """Many instances may share a fault."""
    first: dict[object, Finding] = {}
    for each in sorted(findings, key=lambda finding: -finding.severity):
        first.setdefault((each.rule, each.location, each.message), each)
    return list(first.values())


def _unparsed(source: Source, reason: str) -> Finding:
    """No back end gets to see a text that ONNX's parser rejects."""
    position = re.search(r"line:? (\d+)|^(\d+):\d+ :", reason)
    line = int(position[1] or position[2]) if position else 1
    line = min(line, len(source.lines))
    span = Span(line, 0, line, len(source.lines[line - 1]))
    text = " ".join(re.sub(r"\[ParseError.*\]|Error context: .*", "", reason).split())
    message = f"{key_line(Outcome(REJECTED, text=text))} (the parser of irlint's own ONNX)"
    return Finding("onnx/rejected", Severity.ERROR, message, Location(source.path, span))
