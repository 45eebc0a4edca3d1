"""MIGraphX, through `migraphx-driver`. It can read a model anywhere, but compiles only on a GPU."""

from __future__ import annotations

import re
import subprocess
import sys
from collections import deque

from ..attempt import Attempt, Unable, Verdict, Wrong
from .programs import check_ending

_PASSED, _FAILED = "MIGraphX verification passed", "FAILED:"
_MISUSE = re.compile(r"error: .*(required arguments|Found argument|Invalid input to).*")
"""After these, the driver does nothing and exits with 0."""


def prepare(attempt: Attempt) -> None:
    pass


def validate(attempt: Attempt) -> str:
    task = attempt.task
    _drive(attempt, "read")
    if not task.device.startswith("gfx"):
        if task.run:
            raise Unable("it has no AMD GPU")
        attempt.note("it was read but not compiled, which MIGraphX can do only on an AMD GPU")
        return "read the model"
    attempt.tell(target=task.device)
    if task.target not in (None, task.device):
        attempt.note(f"MIGraphX compiled it for the runner's {task.device}, not for {task.target}")
    attempt.enter("compile")
    _drive(attempt, "compile", "--gpu")
    if not task.run:
        return "compiled the model"
    attempt.enter("run")
    attempt.runs_on(task.device)
    with attempt.timed():
        verdicts = _drive(attempt, "verify", "--gpu")
    if _FAILED in verdicts:
        raise Wrong("the results on the GPU differ from MIGraphX's reference implementation")
    if _PASSED not in verdicts:
        raise Unable("`migraphx-driver verify` did not say that the results match")
    return "matched MIGraphX's reference implementation"


def _drive(attempt: Attempt, verb: str, *flags: str) -> set[str]:
    """Gives what it said of a comparison, which the exit status does not show."""
    command = [attempt.task.program, verb, str(attempt.path), "--onnx", *flags]
    for name, shape in attempt.task.options.get("input_shapes", {}).items():
        command += ["--input-dim", f"@{name}", *map(str, shape)]
    verdicts: set[str] = set()
    last: deque[str] = deque(maxlen=5)
    misuse = None
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT) as process:
        assert process.stdout
        for data in process.stdout:
            last.append(line := data.decode(errors="replace"))
            verdicts.update(word for word in (_PASSED, _FAILED) if word in line)
            misuse = misuse or _MISUSE.search(line)
            sys.stdout.buffer.write(data)
            sys.stdout.flush()
    check_ending(process.returncode, "".join(last))
    if process.returncode == 127:
        raise Unable("`migraphx-driver` does not start")
    if misuse:
        raise Unable(f"`migraphx-driver {verb}` did not take irlint's arguments: {misuse[0]}")
    if process.returncode and _FAILED not in verdicts:
        raise Verdict("")  # the reason is in the output
    return verdicts
