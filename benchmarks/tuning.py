"""Measures the check of tuning databases, as whole processes.

python benchmarks/tuning.py DATABASE [--tvm PYTHON] [--megabytes 25 50 200]

With the interpreter of a TVM 0.27, it compares a check of the database with TVM starting and
loading it. With sizes, it repeats the database's records to fill files that large.
"""

import argparse
import os
import shutil
import tempfile
from pathlib import Path

from processes import IRLINT, measure, side_by_side

from irlint_checks.tuning.files import RECORD_FILE, WORKLOAD_FILE

CHECK = (*IRLINT, "check", "--isolated", "--toolchain=tvm=0.27")
LOAD = (
    "import sys; from tvm.s_tir.meta_schedule.database import JSONDatabase;"
    "assert len(JSONDatabase(work_dir=sys.argv[1], allow_missing=False))"
)
RUNS = 7


def against_tvm(python, original, migrated):
    load, check = (python, "-c", LOAD, migrated), (*CHECK, migrated)
    for command in (load, check):
        measure(command, statuses=(0,))
    commands = {
        "TVM imports and loads the migrated database": load,
        "irlint checks the migrated database": check,
        "irlint checks the original, and verifies its fixes": (*CHECK, original),
    }
    costs = side_by_side(commands.values(), RUNS)
    for name, (seconds, memory) in zip(commands, costs, strict=True):
        print(f"{name}: {seconds:.2f} s, {memory:.0f} MB, {costs[0].seconds / seconds:.1f}x")


def at_size(name, database, megabytes, folder):
    records = (database / RECORD_FILE).read_bytes()
    shutil.copyfile(database / WORKLOAD_FILE, folder / WORKLOAD_FILE)
    with (folder / RECORD_FILE).open("wb") as stream:
        while stream.tell() < megabytes * 1e6:
            stream.write(records)
    seconds, memory = measure((*CHECK, folder))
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
