"""TensorRT, through `trtexec`. Even its parser needs an NVIDIA GPU."""

from __future__ import annotations

import subprocess
import sys

from ..attempt import Attempt, Unable, Verdict
from .programs import check_ending


def prepare(attempt: Attempt) -> None:
    pass


def validate(attempt: Attempt) -> str:
    task = attempt.task
    if not task.device.startswith("sm_"):
        raise Unable("it has no NVIDIA GPU, without which TensorRT cannot even read a model")
    attempt.tell(target=task.device)
    command = [task.program, f"--onnx={attempt.path}", *["--skipInference"] * (not task.run)]
    if shapes := task.options.get("input_shapes"):
        sizes = (f"'{name}':{'x'.join(map(str, shape))}" for name, shape in shapes.items())
        command.append(f"--shapes={','.join(sizes)}")
    attempt.enter("compile")
    done = subprocess.run(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, check=False)
    sys.stdout.buffer.write(done.stdout)
    sys.stdout.flush()
    said = done.stdout.decode(errors="replace")
    check_ending(done.returncode, said[-2000:])
    if done.returncode == 127 or "Unknown option" in said:
        raise Unable("`trtexec` does not start, or did not take irlint's arguments")
    if done.returncode or "&&&& PASSED" not in said:
        errors = (line.partition("[E] ")[2] for line in said.splitlines() if "[E] " in line)
        raise Verdict("\n".join(errors))
    if not task.run:
        return "built an engine"
    attempt.runs_on(task.device)
    return "there was no reference to compare with"
