"""For the workers that run in a toolchain's own interpreter."""

import json
import os
import signal


def silence():
    """Gives standard output for the answers alone. What the toolchain prints goes nowhere."""
    answers = os.fdopen(os.dup(1), "w")
    for stream in (1, 2):
        os.dup2(os.open(os.devnull, os.O_WRONLY), stream)
    return answers


def in_child(answer, job, timeout):
    """The answer as a line of JSON. A crash of the toolchain costs only that one."""
    reader, writer = os.pipe()
    if not (child := os.fork()):
        try:
            signal.alarm(timeout)
            os.write(writer, json.dumps(answer(job)).encode())
        finally:
            os._exit(0)
    os.close(writer)
    with os.fdopen(reader) as pipe:
        text = pipe.read()
    ending = os.waitpid(child, 0)[1] & 127
    failure = {"timeout": True} if ending == signal.SIGALRM else {"error": f"signal {ending}"}
    return text or json.dumps(failure)
