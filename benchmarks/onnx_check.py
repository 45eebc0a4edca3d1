"""Compares `irlint check` with `onnx.load` and the full checker, as whole processes.

python benchmarks/onnx_check.py MODEL [--megabytes 100 400]

The figures in docs/onnx.md are for onnx/model.onnx of Xenova/all-MiniLM-L6-v2. With sizes, it also
checks copies that have that much more weight and a fault with a fix, to show that memory stays
flat.
"""

import argparse
import os
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

CHECK = (sys.executable, "-m", "irlint", "check", "--isolated")
LOAD = "import sys, onnx; onnx.checker.check_model(onnx.load(sys.argv[1]), full_check=True)"
ENLARGE = """
import sys, onnx
model = onnx.load(sys.argv[1])
model.ir_version = 13
size = int(sys.argv[3]) * 10**6
model.graph.initializer.add(name="ballast", data_type=2, dims=[size], raw_data=bytes(size))
onnx.save(model, sys.argv[2])
"""
RUNS = 9


def measure(command, status=0):
    """A process's CPU seconds and peak memory in MB."""
    child = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    _, ending, usage = os.wait4(child.pid, 0)
    child.returncode = os.waitstatus_to_exitcode(ending)
    if child.returncode != status:
        sys.exit(f"exit status {child.returncode} from {command}")
    return usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1000


def against_onnx(model):
    commands = {
        "onnx.load and the full checker": (sys.executable, "-c", LOAD, model),
        "irlint check, every back end and release": (*CHECK, model),
        "irlint check --toolchain onnxruntime=1.32": (
            *CHECK,
            "--toolchain=onnxruntime=1.32",
            model,
        ),
    }
    rounds = [[measure(command) for command in commands.values()] for _ in range(RUNS)]
    results = [
        list(map(statistics.median, zip(*runs, strict=True))) for runs in zip(*rounds, strict=True)
    ]
    for name, (seconds, memory) in zip(commands, results, strict=True):
        shares = (
            f"{seconds / results[0][0]:.0%} of the time, {memory / results[0][1]:.0%} of the memory"
        )
        print(f"{name}: {seconds:.2f} s, {memory:.0f} MB ({shares})")


def enlarged(model, megabytes):
    with tempfile.TemporaryDirectory() as folder:
        copy = Path(folder, "model.onnx")
        subprocess.run([sys.executable, "-c", ENLARGE, model, copy, str(megabytes)], check=True)
        check = (*CHECK, "--toolchain=onnxruntime=1.22", copy)
        checking, fixing = measure(check, status=1)[1], measure((*check, "--fix"))[1]
        size = copy.stat().st_size / 1e6
        print(f"a model of {size:.0f} MB: {checking:.0f} MB to check, {fixing:.0f} MB to fix")


def main():
    parser = argparse.ArgumentParser()
    parser.add_argument("model")
    parser.add_argument("--megabytes", type=int, nargs="*", default=[])
    arguments = parser.parse_args()
    against_onnx(arguments.model)
    for megabytes in arguments.megabytes:
        enlarged(arguments.model, megabytes)


if __name__ == "__main__":
    main()
