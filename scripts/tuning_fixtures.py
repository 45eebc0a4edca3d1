"""Regenerates `tests/tuning/data/databases.tar.xz`: databases as older TVM releases write them.

usage: python scripts/tuning_fixtures.py PYTHON...

Each interpreter has one TVM release, from 0.19 on. It writes a record for every function of
`tests/tuning/tvm_side/functions.py`. From 0.25 on it also tunes two of them, which needs
cloudpickle and psutil, and keeps what the best schedules compute.
"""

import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

TESTS = Path(__file__).parent.parent / "tests/tuning"


def last_line(*command):
    return subprocess.run(command, check=True, capture_output=True, text=True).stdout.splitlines()[
        -1
    ]


def main(pythons):
    with tempfile.TemporaryDirectory() as root:
        for python in pythons:
            minor = int(last_line(python, "-c", "import tvm; print(tvm.__version__)").split(".")[1])
            for action in ("write", "tune") if minor >= 25 else ("write",):
                folder = Path(root, action, f"0.{minor}")
                folder.mkdir(parents=True)
                answer = last_line(python, TESTS / "tvm_side/main.py", action, folder)
                if action == "tune":
                    (folder / "results.txt").write_text(answer)
                    shutil.rmtree(folder / "logs")
        shutil.make_archive(str(TESTS / "data/databases"), "xztar", root)


if __name__ == "__main__":
    main(sys.argv[1:] or sys.exit(__doc__))
