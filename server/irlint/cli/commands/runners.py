"""List the runners, and the toolchains and devices that each has."""

from __future__ import annotations

import argparse
import threading
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path
from typing import TYPE_CHECKING

from irlint.output.text import printable
from irlint.project.environments import installed
from irlint.project.settings import Overrides, Settings

if TYPE_CHECKING:
    from irlint.runner.config import Runner
    from irlint.runner.transport import Machine


def add_arguments(parser: argparse.ArgumentParser) -> None:
    pass


def run(arguments: argparse.Namespace) -> int:
    from concurrent.futures import ThreadPoolExecutor

    from irlint.runner.config import choose_runner, config_path, load_runners

    runners, default = load_runners().values(), choose_runner(None)
    cancel = threading.Event()
    failed = False
    with ThreadPoolExecutor(len(runners)) as pool:
        try:
            surveys = pool.map(lambda runner: _survey(runner, cancel), runners)
            for runner, survey in zip(runners, surveys, strict=True):
                where = f"ssh {runner.ssh}" if runner.ssh else runner.dask or "this machine"
                print(printable(f"{runner.name}: {where}" + " (default)" * (runner == default)))
                failed |= isinstance(survey, str)
                for line in _describe(runner, survey):
                    print(f"  {printable(line)}")
        finally:
            cancel.set()
    print(f"Runners are defined in {printable(str(config_path()))}.")
    return 2 if failed else 0


def _survey(runner: Runner, cancel: threading.Event) -> list[Machine] | str:
    from irlint.runner.dispatch import open_transport
    from irlint.runner.link import RunnerError

    try:
        with closing(open_transport(runner, cancel)) as transport:
            return transport.machines(())
    except RunnerError as error:
        return str(error)


def _describe(runner: Runner, survey: list[Machine] | str) -> Iterator[str]:
    if isinstance(survey, str):
        yield survey
        return
    own = _in_project(runner)
    for machine in survey:
        indent = "  " * bool(machine.address)
        if machine.address:
            yield f"worker {machine.address}"
        rows = [*own.values(), *(r[:3] for r in machine.installations if r.toolchain not in own)]
        rows += [(toolchain, "missing", why) for toolchain, why in machine.problems]
        rows += [("device", target, name) for target, name in machine.devices.items()]
        for first, second, third in rows:
            yield f"{indent}{first:11}  {second:12}  {third}"


def _in_project(runner: Runner) -> dict[str, tuple[str, str, str]]:
    """Read from its files: that interpreter is a repository's, so only validation may run it."""
    prefix = Settings(Overrides()).environment(Path.cwd()) if runner.is_local else None
    return {
        name: (name, choice.oldest.label, str(prefix))
        for name, choice in (installed(prefix).toolchains if prefix else {}).items()
        if name not in runner.toolchains
    }
