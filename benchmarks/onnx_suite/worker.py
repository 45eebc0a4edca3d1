"""Loads and runs each model that it is sent. It needs only onnxruntime and NumPy."""

import os
import pickle
import resource
import signal
import sys

SECONDS = 10
BYTES = 4 << 30


def main():
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"
    resource.setrlimit(resource.RLIMIT_AS, (BYTES, BYTES))
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    answers = os.fdopen(os.dup(1), "wb", buffering=0)
    os.dup2(2, 1)
    import numpy
    import onnxruntime

    onnxruntime.set_default_logger_severity(4)
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    pickle.dump(onnxruntime.__version__, answers)
    while sys.stdin.buffer.peek():
        model, inputs = pickle.load(sys.stdin.buffer)
        feed = {
            name: numpy.array(items, dtype).reshape(shape) for name, items, dtype, shape in inputs
        }
        signal.alarm(SECONDS)
        try:
            session = onnxruntime.InferenceSession(model, options, ["CPUExecutionProvider"])
            shapes = [getattr(result, "shape", None) for result in session.run(None, feed)]
        except Exception:
            shapes = None
        signal.alarm(0)
        pickle.dump(shapes, answers)


if __name__ == "__main__":
    main()
