"""Measures validate on save by the real protocol, beside a bare lowering and a cold `validate`.

python benchmarks/on_save.py --python PYTHON [--target sm_80] [--saves 9]

PYTHON has TileLang. Each save changes one gemm's size, so that no cache can answer. The times are
wall-clock, and the three ways take turns.
"""

import argparse
import json
import os
import shutil
import statistics
import subprocess
import tempfile
import time
from pathlib import Path

from lsp_client import Editor
from processes import IRLINT
from speed import GEMM

BARE = """
import os, runpy, sys, time, tilelang
arch = sys.argv[2] + "a" * (sys.argv[2] == "sm_90")
target = tilelang.tvm.target.Target({"kind": "cuda", "arch": arch})
print(flush=True)
for _ in sys.stdin:
    start = time.perf_counter()
    if not os.fork():
        with target:
            tilelang.lower(runpy.run_path(sys.argv[1])["program0"], target=target)
        os._exit(0)
    os.wait()
    print(time.perf_counter() - start, flush=True)
"""


def text_for(size):
    gemm = GEMM.format(n=0, threads=128).replace("(1024,", f"({size},")
    return f"import tilelang.language as T\n{gemm}"


def save(editor, path, text):
    """The seconds until the verdict. What nvcc adds afterwards is waited for, but not counted."""
    editor.change(text=text)
    editor.diagnostics()
    path.write_text(text)
    start = time.perf_counter()
    editor.send("textDocument/didSave", {"textDocument": editor.document})
    said = editor.logged()
    seconds = time.perf_counter() - start
    assert "Accepted" in said, said
    if shutil.which("nvcc"):
        editor.logged()
    return seconds


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--python", required=True)
    parser.add_argument("--target", default="sm_80")
    parser.add_argument("--saves", type=int, default=9)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        os.environ.update(XDG_CONFIG_HOME=folder, IRLINT_CACHE_DIR=f"{folder}/cache")
        python = str(Path(arguments.python).absolute())
        Path(folder, "irlint").mkdir()
        runners = f"[local.toolchains]\ntilelang = {json.dumps(python)}\n"
        Path(folder, "irlint/runners.toml").write_text(runners)
        path = Path(folder, "gemm.py")
        path.write_text(text_for(1024))
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
        cold = (*IRLINT, "validate", "--no-cache", "--no-nvcc", "--target", arguments.target, path)
        times = {"on save": [], "bare lowering": [], "cold `validate`": []}
        with (
            subprocess.Popen([python, "-c", BARE, path, arguments.target], **pipes) as bare,
            Editor(path.parent, validateOnSave=True, target=[arguments.target]) as editor,
        ):
            bare.stdout.readline()
            editor.open(path)
            save(editor, path, text_for(1024))
            for number in range(arguments.saves):
                times["on save"].append(save(editor, path, text_for(2048 + 128 * number)))
                print(file=bare.stdin, flush=True)
                times["bare lowering"].append(float(bare.stdout.readline()))
                start = time.perf_counter()
                subprocess.run(cold, check=True, capture_output=True)
                times["cold `validate`"].append(time.perf_counter() - start)
    ours = statistics.median(times["on save"])
    for name, each in times.items():
        median = statistics.median(each)
        print(f"{name}: {median:.2f} s; on save takes {ours / median:.2f} times that")


if __name__ == "__main__":
    main()
