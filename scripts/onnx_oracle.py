"""Says whether a real back end takes a model. Run it with the interpreter that has the back end.

    python scripts/onnx_oracle.py onnxruntime|tvm|tvm_results|rknn

Each line of standard input is a model's path, and is answered by a line of JSON that has `error` if
the model is refused. onnxruntime also runs it, on `MODEL.npz` if that is there.
`tvm_results` runs what TVM builds, and fails unless it gives the results in `MODEL.results.npz`.
"""

import os
import runpy
import sys
import tempfile
from importlib import import_module
from pathlib import Path

TIMEOUT = 240
PRELOADED = {
    "onnxruntime": ("onnxruntime",),
    "tvm": ("tvm.relax.frontend.onnx",),
    "tvm_results": ("tvm.relax.frontend.onnx",),
    "rknn": ("rknn.api",),
}


def onnxruntime(path):
    import numpy
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads, options.log_severity_level = 1, 4
    session = onnxruntime.InferenceSession(path, options, providers=["CPUExecutionProvider"])
    if Path(f"{path}.npz").exists():
        session.run(None, dict(numpy.load(f"{path}.npz")))


def tvm(path):
    import onnx
    import tvm
    from tvm.relax.frontend.onnx import from_onnx

    module = from_onnx(onnx.load(path))
    return tvm.compile(tvm.relax.transform.DecomposeOpsForInference()(module), "llvm")


def tvm_results(path):
    import numpy
    from tvm import cpu, relax, runtime

    feed, expected = numpy.load(f"{path}.npz"), list(numpy.load(f"{path}.results.npz").values())
    results = relax.VirtualMachine(tvm(path), cpu())["main"](*map(runtime.tensor, feed.values()))
    for got, wanted in zip([results] if len(expected) == 1 else results, expected, strict=True):
        numbers = got.numpy().astype(float)
        if numbers.shape != wanted.shape or not numpy.allclose(numbers, wanted, 0.02, 0.01, True):
            raise ArithmeticError("other results")


def rknn(path):
    from rknn.api import RKNN

    toolkit = RKNN(verbose=False)
    toolkit.config(target_platform="rk3588")
    if toolkit.load_onnx(path) or toolkit.build(do_quantization=False):
        raise RuntimeError("it gives a status other than 0")


def answer(path):
    with tempfile.TemporaryDirectory(dir=scratch) as folder:
        os.chdir(folder)
        try:
            globals()[sys.argv[1]](path)
        except Exception as error:
            words = " ".join(str(error).split())
            return {
                "error": f"{type(error).__name__}: {words if len(words) < 300 else words[-300:]}"
            }
    return {}


if __name__ == "__main__":
    forking = runpy.run_path(str(Path(__file__).parents[1] / "benchmarks/forking.py"))
    in_child, answers = forking["in_child"], forking["silence"]()
    os.environ.update(ORT_DISABLE_TELEMETRY="1", OMP_NUM_THREADS="1", TVM_NUM_THREADS="1")
    for name in PRELOADED[sys.argv[1]]:
        import_module(name)
    with tempfile.TemporaryDirectory() as scratch:
        for line in sys.stdin:
            print(in_child(answer, line.strip(), TIMEOUT), file=answers, flush=True)
