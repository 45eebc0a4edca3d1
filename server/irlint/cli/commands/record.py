"""Run scripts or tests once, and keep the values that reach their kernels. This runs their code."""

from __future__ import annotations

import argparse
import signal
import sys
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from irlint.cli import options, summary
from irlint.cli.batch import check_files
from irlint.cli.progress import StatusLine
from irlint.engine import Engine
from irlint.output.text import printable, shown_path
from irlint.project.discovery import discover, python_files
from irlint.project.files import absolute
from irlint.project.roots import RECORDING, project_root
from irlint.runner.agent.drivers.cuda import USUAL_GPU
from irlint_checks.core.finding import Level, Location, Notice
from irlint_checks.core.wording import UsageError, counted

if TYPE_CHECKING:
    from irlint.runner.dispatch import Reply

_MAX_CAUSES = 5
_PRODUCT = ("name", "multi_processor_count", "total_memory", "L2_cache_size")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    parser.epilog = "Arguments after `--` go to pytest."
    add("paths", nargs="+", metavar="PATH")
    add("--runner", metavar="NAME", help="default: the one marked so, or else this machine")
    add("--run", action="store_true", help="run on the runner's real device")
    options.add_repeatable(parser, "--send", "PATH", "give another machine this file or folder too")
    options.add_setup_arguments(parser)
    parser.set_defaults(passed_on=[])


def run(arguments: argparse.Namespace) -> int:
    from irlint.runner.record.choosing import entries_for, varied
    from irlint.runner.record.saving import RecordingFile

    engine = Engine(options.overrides(arguments))
    # pytest's names for single tests, as in `test_gemm.py::test_small`
    if any("::" in path for path in arguments.paths):
        chosen = (Path(path).name.rpartition("::")[2] for path in arguments.paths)
        arguments.passed_on = ["-k", " or ".join(chosen), *arguments.passed_on]
    arguments.paths = [path.partition("::")[0] for path in arguments.paths]
    first = absolute(arguments.paths[0])
    root = project_root(first if first.is_dir() else first.parent)
    file = RecordingFile(root, engine.modules())
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # as when CI cancels a job
    progress = StatusLine()
    replies = _replies(engine, root, arguments, progress)
    events = [{**each, **_setup(reply)} for reply in replies for each in reply.outcome.found]
    instances = [{**e, **e["instance"]} for e in events if "instance" in e]
    devices = {
        e["target"]: {k: v for k, v in e["device"].items() if k in _PRODUCT}
        for e in events
        if "device" in e
    }
    progress.show("choosing the calls to keep")
    entries = list(entries_for(varied(instances), engine, root, devices))
    progress.show("")
    options.print_notices(_problems(replies, events))
    if not entries:
        print(f"irlint: nothing reached a kernel, so {RECORDING} is as it was", file=sys.stderr)
        return 2
    file.save(entries, {(e["origin"], e["target"]) for e in events if "origin" in e}, devices)
    paths = [path for path in python_files(root, (), engine.settings) if path.endswith(".py")]
    units = [unit for result in check_files(engine, paths, 0) for unit in result.units]
    runs = sum(bool(each.get("origin")) for each in events)
    done = f"Recorded {counted(len(entries), 'call')} from {counted(runs, 'run')}"
    share = summary.share(engine, paths, units)
    print(printable(f"{done} in {shown_path(str(root / RECORDING))}. {share}"))
    return 0


def _replies(
    engine: Engine, root: Path, arguments: argparse.Namespace, progress: StatusLine
) -> list[Reply]:
    from irlint.runner.config import choose_runner
    from irlint.runner.data_files import named_files
    from irlint.runner.dispatch import dispatch
    from irlint.runner.link import RunnerError
    from irlint.runner.record.planning import Planner

    runner, paths = choose_runner(arguments.runner), list(map(absolute, arguments.paths))
    found = list(discover(paths, engine.settings))
    if options.print_notices(each for each in found if isinstance(each, Notice)):
        raise UsageError("nothing was recorded")
    if outside := [path for path in paths if not path.is_relative_to(root)]:
        raise UsageError(f"{shown_path(str(outside[0]))} is not in the project {root}")
    files = [path for path in found if isinstance(path, Path) and path.suffix == ".py"]
    named, others = [p for p in files if p in paths], [p for p in files if p not in paths]
    send = [file for path in arguments.send for file in named_files(absolute(path))]
    planner = Planner(engine, root, runner, run=arguments.run)
    prefix = engine.settings.environment(root) if runner.is_local else None
    try:
        return dispatch(
            list(planner.jobs(named, others, arguments.passed_on, send)),
            runner,
            run=arguments.run,
            interpreters=[str(prefix)] if prefix else [],
            on_stage=lambda job, stage: progress.tick(f"{job.toolchain.title}: {stage}"),
        )
    except RunnerError as error:
        raise UsageError(f"runner `{runner.name}`: {error}") from None


def _setup(reply: Reply) -> dict[str, object]:
    """Only a GPU may have decided which values the code chose."""
    if reply.job.domain != "tilelang":
        return {"target": ""}
    return {"target": reply.outcome.target or USUAL_GPU, "assumed": not reply.outcome.target}


def _problems(replies: Sequence[Reply], events: Sequence[dict[str, Any]]) -> Iterator[Notice]:
    from irlint.runner import results
    from irlint.runner.agent.messages import ACCEPTED
    from irlint.runner.key_line import last_line

    nowhere = Location("")
    for reply in replies:
        outcome = reply.outcome
        if outcome.verdict != ACCEPTED:
            yield Notice(Level.NOTICE, f"{results.speaker(reply)}: {outcome.text}", nowhere)
        elif any("log" in each for each in outcome.found):
            yield Notice(Level.NOTICE, f"pytest said: {last_line(outcome.log)}", nowhere)
        if reply.version and not reply.job.options["in_place"]:
            yield Notice(
                Level.NOTICE, f"sent to `{reply.runner}`: {reply.job.bundle.describe()}", nowhere
            )
    failures = [each for each in events if "failed" in each]
    causes = Counter(each["because"] for each in failures).most_common()
    for cause, count in causes[:_MAX_CAUSES]:
        first = next(each for each in failures if each["because"] == cause)
        names = first["failed"] + f" and {count - 1:,} more" * (count > 1)
        where = f" at {first['at']}" if first.get("at") else ""
        yield Notice(Level.NOTICE, f"{names} stopped early{where}: {cause}", nowhere)
    if rest := sum(count for _, count in causes[_MAX_CAUSES:]):
        yield Notice(Level.NOTICE, f"{rest:,} more stopped early, for other reasons", nowhere)
