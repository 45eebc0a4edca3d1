"""MIGraphX, through `migraphx-driver`. It can read a model anywhere, but compiles only on a GPU."""

from __future__ import annotations

import os
import subprocess
import sys

from ..attempt import Attempt, Unable, Verdict, Wrong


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
    with attempt.timed():
        mismatch = _drive(attempt, "verify", "--gpu")
    if mismatch:
        raise Wrong("the results on the GPU differ from MIGraphX's reference implementation")
    return "matched MIGraphX's reference implementation"


def _drive(attempt: Attempt, verb: str, *flags: str) -> bool:
    """Says whether a comparison failed, which the exit status does not always show."""
    command = [attempt.task.program, verb, str(attempt.path), "--onnx", *flags]
    for name, shape in attempt.task.options.get("input_shapes", {}).items():
        command += ["--input-dim", f"@{name}", *map(str, shape)]
    mismatch = False
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT) as process:
        assert process.stdout
        for line in process.stdout:
            mismatch |= b"FAILED:" in line
            sys.stdout.buffer.write(line)
            sys.stdout.flush()
    if process.returncode < 0:
        os.kill(os.getpid(), -process.returncode)  # its crash is this task's crash
    if process.returncode == 127:
        raise Unable("`migraphx-driver` does not start")
    if process.returncode and not mismatch:
        raise Verdict("")  # the reason is in the output
    return mismatch
