"""Compares `irlint check` with `onnx.load` and the full checker, as whole processes.

python benchmarks/onnx_check.py MODEL [--megabytes 100 400]

The figures in docs/onnx.md are for onnx/model.onnx of Xenova/all-MiniLM-L6-v2. With sizes, it also
checks copies that have that much more weight and a fault with a fix, to show that memory stays
flat.
"""

import argparse
import subprocess
import sys
import tempfile
from pathlib import Path

from processes import IRLINT, measure, side_by_side

CHECK = (*IRLINT, "check", "--isolated", "--no-cache")
LOAD = "import sys, onnx; onnx.checker.check_model(onnx.load(sys.argv[1]), full_check=True)"
ENLARGE = """
import sys, onnx
model = onnx.load(sys.argv[1])
model.ir_version = 13
size = int(sys.argv[3]) * 10**6
model.graph.initializer.add(name="ballast", data_type=2, dims=[size], raw_data=bytes(size))
onnx.save(model, sys.argv[2])
"""
RUNS = 7


def against_onnx(model):
    commands = {
        "onnx.load and the full checker": (sys.executable, "-c", LOAD, model),
        "irlint check, every back end and release": (*CHECK, model),
        "irlint check --toolchain onnxruntime=1.32": (
            *CHECK,
            "--toolchain=onnxruntime=1.32",
            model,
        ),
        "irlint compat": (*IRLINT, "compat", "--isolated", model),
    }
    costs = side_by_side(commands.values(), RUNS)
    for name, (seconds, memory) in zip(commands, costs, strict=True):
        shares = f"{seconds / costs[0].seconds:.0%} and {memory / costs[0].megabytes:.0%}"
        print(f"{name}: {seconds:.2f} s, {memory:.0f} MB ({shares})")


def enlarged(model, megabytes):
    with tempfile.TemporaryDirectory() as folder:
        copy = Path(folder, "model.onnx")
        subprocess.run([sys.executable, "-c", ENLARGE, model, copy, str(megabytes)], check=True)
        check = (*CHECK, "--toolchain=onnxruntime=1.22", copy)
        checking, fixing = measure(check, (1,))[1], measure((*check, "--fix"), (0,))[1]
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
