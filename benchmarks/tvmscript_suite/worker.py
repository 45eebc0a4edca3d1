"""Runs in an interpreter with TVM, and answers one script's path a line.

Each script runs in a process of its own, and then the Relax modules that it leaves are built for
the CPU. The answer is a line of JSON.
"""

import os
import runpy
import sys
import traceback
import types
from pathlib import Path

TIMEOUT = 120


def is_tvms(frame):
    return Path(frame.filename).is_relative_to(Path(tvm.__file__).parent)


def answer(script):
    os.chdir(script.parent)
    # These packages' own `__init__` loads a compiled library, which no model needs.
    for name in ("mlc_llm", "mlc_llm.model"):
        sys.modules[name] = types.ModuleType(name)
        sys.modules[name].__path__ = [str(script.parent.joinpath(*name.split(".")))]
    try:
        module = runpy.run_path(str(script), run_name="__main__").get("mod")
        if isinstance(module, tvm.IRModule) and "thread_binding" not in module.script():
            tvm.compile(module, "llvm")
    except Exception as error:
        frames = traceback.extract_tb(error.__traceback__)
        own = [frame for frame in frames if frame.filename == str(script)]
        is_pythons = isinstance(error, (NameError, AssertionError)) and not is_tvms(frames[-1])
        return {
            "error": f"{type(error).__name__}: {' '.join(str(error).split())[:240]}",
            "line": own[0].lineno if own else None,
            "is_pythons": is_pythons,
        }
    return {}


if __name__ == "__main__":
    forking = runpy.run_path(str(Path(__file__).parent.parent / "forking.py"))
    in_child, answers = forking["in_child"], forking["silence"]()
    os.environ.update(TVM_NUM_THREADS="1", OMP_NUM_THREADS="1", CI="true")
    import tvm
    import tvm.relax.frontend.nn
    import tvm.s_tir.dlight

    # mlc-llm describes its cache with two classes that 0.27 no longer has here.
    tvm.relax.StringImm = tvm.relax.DataTypeImm = tvm.ir.StringImm
    sys.dont_write_bytecode = True
    for line in sys.stdin:
        print(in_child(answer, Path(line.strip()), TIMEOUT), file=answers, flush=True)
