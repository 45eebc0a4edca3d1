"""The command `irlint.record`: runs `irlint record` on what leads to a document."""

from __future__ import annotations

import asyncio
import os
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path

from lsprotocol import types

from irlint.lsp.checking import Result
from irlint.lsp.session import Session
from irlint.project.graph import Graph
from irlint.project.roots import RECORDING, folder_of_tests, project_root
from irlint_checks.core.wording import counted

RECORD = "irlint.record"


async def record(session: Session, uri: str) -> None:
    session.settings.require_trust()
    connection, result = session.connection, await session.open_result(uri)
    path = Path(result.checked.source.path)
    root = project_root(path.parent)
    paths = await result.lane.run(lambda: _to_run(result, root))
    names = str(paths[0].relative_to(root)) if len(paths) == 1 else counted(len(paths), "file")
    prefix = result.engine.settings.environment(path.parent)
    process = subprocess.Popen(
        [sys.executable, "-P", "-m", "irlint", "record", *_flags(session), *paths],
        cwd=root,
        env={**os.environ, **({"VIRTUAL_ENV": str(prefix)} if prefix else {})},
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        encoding="utf-8",
        errors="replace",
    )
    post = asyncio.get_running_loop().call_soon_threadsafe
    try:
        async with connection.working(f"Recording {names}", process.terminate) as report:
            lines = await asyncio.to_thread(_output, process, lambda line: post(report, line))
    finally:
        process.terminate()
    for line in lines:
        connection.log(line)
    # If it failed, the line before the last says why.
    said = "; ".join(lines[-2 if process.returncode else -1 :]) or "nothing was recorded"
    connection.say(said, types.MessageType.Error if process.returncode else types.MessageType.Info)
    session.poll([str(root / RECORDING)])


def _to_run(result: Result, root: Path) -> list[Path]:
    """The tests that import it, or else all tests, or else the file itself."""
    from irlint.runner.record.planning import is_named_as_test

    own = result.checked.source.path
    callers = map(Path, sorted(Graph(result.engine.modules()).callers(own) | {own}))
    return list(filter(is_named_as_test, callers)) or [folder_of_tests(root) or Path(own)]


def _flags(session: Session) -> list[str]:
    request, runner = session.settings.overrides.request, session.settings.runner
    flags = [f"--runner={runner}"] if runner else []
    for name, choice in request.toolchains.items():
        flags += (f"--toolchain={name}={release.label}" for release in choice.releases)
    return [*flags, *(f"--target={target.arch}" for target in request.targets)]


def _output(process: subprocess.Popen[str], on_line: Callable[[str], object]) -> list[str]:
    lines = []
    with process:
        for line in process.stdout or ():
            lines.append(line.strip().removeprefix("irlint: "))
            on_line(lines[-1])
    return lines
