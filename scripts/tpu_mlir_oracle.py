"""Compiles models with the real TPU-MLIR. Run it with the interpreter that has the wheel.

Each line of standard input is a JSON job, `{"model": PATH, "chip": NAME, "feed": NPZ or null}`, and
is answered by one line: `{"stage": ..., "said": ..., "error": ...}`. `stage` is the tool that
failed, or null. With a feed, `error` is how far the chip's simulator is from onnxruntime, relative
to the result. With a chip as its argument, it takes paths and answers as `onnx_oracle.py` does.

It needs no hardware, torch or transformers. On a system other than Ubuntu 22.04, first delete
libc, libm and libpthread from the wheel's `lib/third_party`, and make `bin/*` executable.
"""

import importlib.util
import json
import os
import re
import runpy
import signal
import sys
import tempfile
import traceback
from pathlib import Path

PACKAGE = Path(importlib.util.find_spec("tpu_mlir").origin).parent
MODES = {"cv186x": "F16", "bm1688": "F16"}
OUT_OF_TIME = "it ran out of time"
CAUSES = (
    r"Assertion .*failed",
    r"Op not support:\{'.*",
    r"error: .*",
    r".*\n?UNREACHABLE executed.*",
    r"(?m)^\w*(?:Error|Exception)\b.*",
)


def main():
    if os.environ.get("TPUC_ROOT") != str(PACKAGE):
        os.execve(sys.executable, [sys.executable, *sys.argv], environment())
    answers = os.fdopen(os.dup(1), "w")
    os.dup2(2, 1)
    # The runner's driver imports the tools, once, so that each run is only a fork.
    sys.path.append(str(Path(__file__).absolute().parents[1] / "server/irlint/runner"))
    importlib.import_module("agent.drivers.tpu_mlir").prepare(None)
    with tempfile.TemporaryDirectory() as scratch:
        imported = {}
        for line in sys.stdin:
            if sys.argv[1:]:
                print(json.dumps(verdict(line.strip(), sys.argv[1])), file=answers, flush=True)
                continue
            job = json.loads(line)
            if job["model"] not in imported:
                work = tempfile.mkdtemp(dir=scratch)
                flags = {"model_name": "m", "model_def": job["model"], "mlir": "m.mlir"}
                imported[job["model"]] = work, run("model_transform", work, flags)
            print(json.dumps(answer(job, *imported[job["model"]])), file=answers, flush=True)


def verdict(model, chip):
    with tempfile.TemporaryDirectory() as work:
        failure = run(
            "model_transform", work, {"model_name": "m", "model_def": model, "mlir": "m.mlir"}
        )
        found = answer({"chip": chip, "feed": None}, work, failure)
    if found["said"] == OUT_OF_TIME:
        return {"timeout": True}
    return {"error": f"{found['stage']}: {found['said'][:300]}"} if found["stage"] else {}


def environment():
    return {
        **os.environ,
        "TPUC_ROOT": str(PACKAGE),
        "LD_LIBRARY_PATH": f"{PACKAGE}/lib:{PACKAGE}/lib/capi:{PACKAGE}/lib/third_party",
        "PYTHONPATH": f"{PACKAGE.parent}:{PACKAGE}:{PACKAGE}/python:{PACKAGE}/python/tools",
        "PATH": f"{PACKAGE}/bin:{Path(sys.executable).parent}:{os.environ['PATH']}",
        "LLVM_DISABLE_SYMBOLIZATION": "1",
        "OPENBLAS_NUM_THREADS": "1",
    }


def answer(job, work, import_failure):
    if import_failure:
        return {"stage": "model_transform", "said": import_failure, "error": None}
    chip = job["chip"]
    mode = MODES.get(chip, "BF16" if chip.startswith("cv") else "F32")
    compiled = f"{chip}.cvimodel" if re.fullmatch("cv18[0-3]x", chip) else f"{chip}.bmodel"
    flags = {"mlir": "m.mlir", "quantize": mode, "chip": chip, "model": compiled}
    if said := run("model_deploy", work, flags):
        return {"stage": "model_deploy", "said": said, "error": None}
    return {"stage": None, "said": "", "error": job["feed"] and simulate(job, work, compiled)}


def simulate(job, work, compiled):
    import numpy
    import onnxruntime

    if run("model_runner", work, {"input": job["feed"], "model": compiled, "output": "out.npz"}):
        return None
    session = onnxruntime.InferenceSession(job["model"], providers=["CPUExecutionProvider"])
    wanted = session.run(None, dict(numpy.load(job["feed"])))[0].ravel().astype(float)
    # The file also holds inner tensors. Each is named after its value and its operator.
    results = numpy.load(Path(work, "out.npz"))
    names = [name for name in results.files if name.startswith(session.get_outputs()[0].name + "_")]
    if not names:
        return None
    got = results[max(names, key=lambda name: (name.endswith("_f32"), -len(name)))].ravel()
    if got.size != wanted.size:
        return 1.0
    return float(
        min(numpy.nan_to_num(abs(got - wanted), nan=1e9).max() / max(abs(wanted).max(), 1), 1)
    )


def run(tool, work, flags):
    """Gives the cause if the tool fails."""
    log = Path(work, "log")
    if (child := os.fork()) == 0:
        status = 1
        try:
            os.chdir(work)
            with log.open("w") as stream:
                os.dup2(stream.fileno(), 1)
                os.dup2(stream.fileno(), 2)
            signal.alarm(300)
            sys.argv = [f"{PACKAGE}/python/tools/{tool}.py"]
            sys.argv += [word for name, value in flags.items() for word in (f"--{name}", value)]
            runpy.run_path(sys.argv[0], run_name="__main__")
            status = 0
        except SystemExit as stop:
            status = int(bool(stop.code))
        except BaseException:
            traceback.print_exc()
        sys.stdout.flush()
        sys.stderr.flush()
        os._exit(status)
    if (status := os.waitpid(child, 0)[1]) in (0, signal.SIGALRM):
        return OUT_OF_TIME if status else None
    text = log.read_text(errors="replace")
    causes = (found[0] for pattern in CAUSES if (found := re.search(pattern, text)))
    return " ".join(next(causes, "it crashed").split())


if __name__ == "__main__":
    main()
