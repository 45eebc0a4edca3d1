"""Measures the check of tuning databases, as whole processes.

python benchmarks/tuning.py DATABASE [--tvm PYTHON] [--megabytes 25 50 200]

With the interpreter of a TVM 0.27, it compares a check of the database with TVM starting and
loading it. With sizes, it repeats the database's records to fill files that large.
"""

import argparse
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

from irlint_checks.tuning.files import RECORD_FILE, WORKLOAD_FILE

IRLINT = (sys.executable, "-m", "irlint")
CHECK = (*IRLINT, "check", "--isolated", "--toolchain=tvm=0.27")
LOAD = (
    "import sys; from tvm.s_tir.meta_schedule.database import JSONDatabase;"
    "assert len(JSONDatabase(work_dir=sys.argv[1], allow_missing=False))"
)
RUNS = 7


def measure(command, statuses=(0,)):
    """A process's CPU seconds and peak memory in MB."""
    child = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    _, status, usage = os.wait4(child.pid, 0)
    child.returncode = os.waitstatus_to_exitcode(status)
    if child.returncode not in statuses:
        sys.exit(f"exit status {child.returncode} from {command}")
    return usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1000


def against_tvm(python, original, migrated):
    commands = {
        "TVM imports and loads the migrated database": ((python, "-c", LOAD, migrated), (0,)),
        "irlint checks the migrated database": ((*CHECK, migrated), (0,)),
        "irlint checks the original, and verifies its fixes": ((*CHECK, original), (0, 1)),
    }
    _warm_up, *rounds = [[measure(*each) for each in commands.values()] for _ in range(RUNS + 1)]
    results = [
        list(map(statistics.median, zip(*runs, strict=True))) for runs in zip(*rounds, strict=True)
    ]
    for name, (seconds, memory) in zip(commands, results, strict=True):
        print(f"{name}: {seconds:.2f} s, {memory:.0f} MB, {results[0][0] / seconds:.1f}x")


def at_size(name, database, megabytes, folder):
    records = (database / RECORD_FILE).read_bytes()
    shutil.copyfile(database / WORKLOAD_FILE, folder / WORKLOAD_FILE)
    with (folder / RECORD_FILE).open("wb") as stream:
        while stream.tell() < megabytes * 1e6:
            stream.write(records)
    seconds, memory = measure((*CHECK, folder), (0, 1))
    print(
        f"{megabytes} MB, {name}: {seconds:.1f} s, {seconds / megabytes:.2f} s/MB, {memory:.0f} MB"
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("database", type=Path)
    parser.add_argument("--tvm", metavar="PYTHON")
    parser.add_argument("--megabytes", nargs="+", type=int, default=())
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as migrated, tempfile.TemporaryDirectory() as large:
        # Both sides run from cached bytecode, as an installed package does.
        os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
        os.environ["PYTHONPYCACHEPREFIX"] = str(Path(large, "__pycache__"))
        measure((*IRLINT, "migrate", arguments.database, "--to=tvm=0.27", "--output", migrated))
        if arguments.tvm:
            against_tvm(arguments.tvm, arguments.database, migrated)
        for megabytes in arguments.megabytes:
            at_size("migrated", Path(migrated), megabytes, Path(large))
            at_size("original", arguments.database, megabytes, Path(large))


if __name__ == "__main__":
    main()
