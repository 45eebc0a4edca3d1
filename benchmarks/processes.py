"""Measures whole processes, by CPU time so that a busy machine changes little."""

import os
import statistics
import subprocess
import sys
from typing import NamedTuple

IRLINT = (sys.executable, "-m", "irlint")


class Cost(NamedTuple):
    seconds: float
    megabytes: float


def measure(command, statuses=(0, 1)):
    """The CPU time of a process and its children, and its peak memory."""
    child = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    _, status, usage = os.wait4(child.pid, 0)
    child.returncode = os.waitstatus_to_exitcode(status)
    if child.returncode not in statuses:
        sys.exit(f"exit status {child.returncode} from {command}")
    return Cost(usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1000)


def side_by_side(commands, runs):
    """The median cost of each command, run in turns after one round that warms the caches."""
    _, *rounds = [[measure(command) for command in commands] for _ in range(runs + 1)]
    return [
        Cost(*map(statistics.median, zip(*costs, strict=True)))
        for costs in zip(*rounds, strict=True)
    ]
