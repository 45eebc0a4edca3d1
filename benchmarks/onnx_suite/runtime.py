"""onnxruntime in a process of its own, since an invalid model can crash it."""

import contextlib
import pickle
import subprocess
from pathlib import Path


class Runtime:
    def __init__(self, python):
        self._python = python
        self._start()

    def run(self, model, feed):
        """The shapes of the outputs, or None if the model does not load and run."""
        inputs = [(name, x.ravel().tolist(), x.dtype.str, x.shape) for name, x in feed.items()]
        try:
            pickle.dump((model, inputs), self._worker.stdin)
            self._worker.stdin.flush()
            return pickle.load(self._worker.stdout)
        except (BrokenPipeError, EOFError):
            self.close()
            self._start()
            return None

    def close(self):
        with contextlib.suppress(BrokenPipeError):
            self._worker.communicate()

    def _start(self):
        self._worker = subprocess.Popen(
            [self._python, Path(__file__).with_name("worker.py")],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
        )
        self.version = pickle.load(self._worker.stdout)
