"""Compares `irlint compat` with the real back ends, on operator tests and on real models.

    python benchmarks/onnx_suite/models.py MODELS
    python benchmarks/onnx_back_ends.py MODELS onnxruntime=PYTHON tvm=PYTHON rknn=PYTHON ...

onnxruntime loads and runs each model, TVM imports it and builds it for the CPU, RKNN builds it for
rk3588, and TPU-MLIR for bm1684x. A rejection is predicted if `compat` says `fails`. What
compiles to wrong results is not run here, so that finding is not judged.
"""

import argparse
import sys
import tempfile
from collections import Counter
from pathlib import Path

from onnx_suite.subjects import operator_tests, real_models
from oracle import Oracle

from irlint.compat import Survey
from irlint.engine import Engine
from irlint.project.files import file_source
from irlint.project.settings import Overrides

SCRIPTS = Path(__file__).absolute().parents[1] / "scripts"
PACKAGES = {"tvm": "apache-tvm", "rknn": "rknn-toolkit2"}
CHIPS = {"rknn": "rk3588", "tpu-mlir": "bm1684x"}


def row_for(path, name, release):
    targets = [CHIPS[name]] if name in CHIPS else []
    overrides = Overrides.parse(
        "", toolchains=[f"{name}={release}"], targets=targets, isolated=True
    )
    report = Engine(overrides).check(file_source(path)).report
    return next(Survey(report, overrides.request).rows())


def outcome(answer, result):
    if answer.get("timeout"):
        return "no verdict"
    if "error" in answer:
        return {"fails": "predicted", "warning": "warned", "works": "called works"}.get(
            result, result
        )
    return {"fails": "false error", "warning": "needless warning"}.get(result, "accepted")


def compare(name, oracle, title, paths):
    counts = Counter()
    for path in paths:
        answer = oracle.judge(path)
        row = row_for(path, name, oracle.version)
        worst = {each.rule for each in row.findings if each.severity is row.findings[0].severity}
        is_miscompiled = not answer and worst == {f"{name}/wrong-result"}
        counts[result := "accepted" if is_miscompiled else outcome(answer, row.result)] += 1
        if result not in ("accepted", "predicted"):
            said = [finding.message for finding in row.findings[:2]]
            print(
                f"  {result}: {path.stem} | {answer.get('error', '')[-170:]} | {said}", flush=True
            )
    print(
        f"{name} {oracle.version}, {title}:",
        ", ".join(f"{n} {what}" for what, n in sorted(counts.items())),
    )
    return counts


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("models", type=Path)
    parser.add_argument("back_ends", nargs="+", metavar="NAME=PYTHON")
    parser.add_argument("--cache", type=Path, help="a folder for the back ends' answers")
    parser.add_argument("--skip", type=int, default=0, help="pass over each operator's first tests")
    options, failed = parser.parse_args(), False
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        tests = list(operator_tests(folder, options.skip))
        for name, python in (pair.split("=", 1) for pair in options.back_ends):
            worker = (
                ["tpu_mlir_oracle.py", CHIPS[name]]
                if name == "tpu-mlir"
                else ["onnx_oracle.py", name]
            )
            command = [python, SCRIPTS / worker[0], worker[1]]
            oracle = Oracle(command, PACKAGES.get(name, name), options.cache or folder / "answers")
            small = compare(name, oracle, "operator tests", tests)
            models = real_models(options.models, folder, fixed=name in CHIPS)
            real = compare(name, oracle, "real models", models)
            both = small + real
            rejected = both.total() - sum(
                both[k] for k in ("accepted", "needless warning", "no verdict")
            )
            failed |= (
                bool(both["false error"] or real["called works"])
                or both["predicted"] < 0.9 * rejected
            )
    return int(failed)


if __name__ == "__main__":
    sys.exit(main())
