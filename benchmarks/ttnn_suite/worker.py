"""Runs in an interpreter with ttnn and transformers, and answers one script's path a line.

    python worker.py CLUSTER.yaml

Each script runs on the mock cluster in a process of its own, and gets a line of JSON.
"""

import os
import runpy
import sys
import tempfile
import time
import traceback
from pathlib import Path

MOCK = Path(__file__).resolve().parents[2] / "server/irlint/runner/agent/drivers/ttnn_mock.py"
TIMEOUT = 180


def answer(script):
    start, result = time.perf_counter(), {}
    os.chdir(script.parent)
    sys.path.insert(0, str(script.parent))
    try:
        runpy.run_path(str(script), run_name="__main__")
    except Exception as error:
        words = str(error).partition("backtrace:")[0].rpartition("info:")[2]
        result = {"error": f"{type(error).__name__}: {' '.join(words.split())[:300]}"}
        frames = traceback.extract_tb(error.__traceback__)
        own = [frame for frame in frames if Path(frame.filename).parent == script.parent]
        result["line"] = own[-1].lineno
        if own[-1] is frames[-1] and own[-1].line.startswith(("assert ", "raise ")):
            result["own_assertion"] = True
    return {**result, "seconds": round(time.perf_counter() - start, 2)}


if __name__ == "__main__":
    forking = runpy.run_path(str(Path(__file__).parent.parent / "forking.py"))
    in_child, answers = forking["in_child"], forking["silence"]()
    os.environ.update(HF_HUB_OFFLINE="1", HF_HUB_DISABLE_TELEMETRY="1", OMP_NUM_THREADS="1")
    os.environ["TT_METAL_DISABLE_BACKTRACE"] = "1"
    with tempfile.TemporaryDirectory() as scratch:
        runpy.run_path(str(MOCK))["use_mock_cluster"](Path(scratch), Path(sys.argv[1]).read_text())
        import ttnn  # noqa: F401
        from transformers import LlamaForCausalLM  # noqa: F401 (the first model takes seconds)

        sys.dont_write_bytecode = True
        for line in sys.stdin:
            print(in_child(answer, Path(line.strip()), TIMEOUT), file=answers, flush=True)
