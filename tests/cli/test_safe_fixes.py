"""A safe fix gives the same results to all who use the value, on each release that is allowed."""

import json

import pytest

SYMBOLIC = """\
import tilelang.language as T

M = T.symbolic("m")

@T.prim_func
def main(X: T.Tensor((M,), "float16")):
    with T.Kernel(1, threads=128):
        X[0] = 0
"""


@pytest.mark.parametrize("select", [(), ("--select", "tilelang/deprecated-name")])
@pytest.mark.parametrize(
    ("pin", "safe"), [(">=0.1.4", False), (">=0.1.10", True), ("==0.1.16", True)]
)
def test_a_new_name_must_be_in_every_declared_release(irlint, tmp_path, pin, safe, select):
    (tmp_path / ".git").mkdir()
    (tmp_path / ".venv/lib/python3.11/site-packages/tilelang-0.1.16.dist-info").mkdir(parents=True)
    (tmp_path / "requirements.txt").write_text(f"tilelang{pin}\n")
    (tmp_path / "k.py").write_text(SYMBOLIC)
    [finding] = irlint("check", "k.py", "--output-format=json", *select).json
    assert [(fix["title"], fix["safe"]) for fix in finding["fixes"]] == [("Use `T.dynamic`", safe)]


GEMM = """\
import tilelang.language as T
from sizes import DEPTH

def matmul(stages):
    @T.prim_func
    def main(A: T.Tensor((1024, 1024), "float16"), C: T.Tensor((128, 128), "float32")):
        with T.Kernel(1, threads=128):
            a = T.alloc_shared((128, 128), "float16")
            c = T.alloc_fragment((128, 128), "float32")
            T.clear(c)
            for k in T.Pipelined(8, num_stages=stages):
                T.copy(A[0, k * 128], a)
                T.gemm(a, a, c)
            T.copy(c, C)
    return main

matmul(DEPTH)
"""
POWER = """\
import tilelang.language as T

def power(n):
    @T.prim_func
    def main(X: T.Tensor((128,), "float32")):
        with T.Kernel(1, threads=128):
            for i in T.Parallel(128):
                X[i] = X[i] ** n
    return main

power(2)
"""
READBACK = """\
import torch
import ttnn

mesh = ttnn.open_mesh_device(ttnn.MeshShape(1, 2))

def roundtrip(dim):
    mapper = ttnn.ShardTensorToMesh(mesh, dim=dim)
    x = ttnn.from_torch(torch.zeros(64, 64), device=mesh, mesh_mapper=mapper)
    return ttnn.to_torch(x)

roundtrip(0)
"""


@pytest.mark.parametrize(
    ("text", "more", "other", "safe"),
    [
        (GEMM, "", "", True),
        (GEMM, "", "from sizes import WIDTH\nprint(WIDTH)", True),
        (GEMM, "def window(x):\n    return sum(x[:DEPTH])", "", False),
        (GEMM, "", "from sizes import DEPTH\nwindow = range(DEPTH)", False),
        (GEMM, "", "import sizes\ndef f():\n    return sizes.DEPTH + 1", False),
        (GEMM, "", "from k import DEPTH as N\nprint(N)", False),
        (GEMM, "", "from sizes import *\nprint(DEPTH)", False),
        (GEMM.replace("T.copy(c, C)", "C[0, 0] = stages"), "", "", False),
        (POWER, "", "", True),
        (POWER, "", "from k import power\ndef f(n):\n    return power(n)", False),
        (READBACK, "", "", True),
        (READBACK, "", "import k\nk.roundtrip(1)", False),
    ],
    ids=lambda value: str(value)[-24:],
)
def test_no_other_user_of_the_value_or_the_code_is_affected(
    irlint, tmp_path, text, more, other, safe
):
    (tmp_path / ".git").mkdir()
    (tmp_path / "sizes.py").write_text("DEPTH = 4\nWIDTH = 4\n")
    (tmp_path / "k.py").write_text(text + more)
    (tmp_path / "other.py").write_text(other)
    flags = ("--toolchain=tilelang=0.1.16", "--toolchain=ttnn=0.81.1", "--target=sm_86")
    findings = irlint("check", "k.py", "--output-format=json", *flags).json
    assert {finding["fixes"][0]["safe"] for finding in findings} == {safe}


def notebook(code):
    return json.dumps({"cells": [{"cell_type": "code", "source": code.splitlines(True)}]})


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("n.ipynb", notebook("%time 1\nfrom sizes import NAME\nprint(NAME)")),
        ("n.ipynb", notebook('import importlib\nprint(importlib.import_module("sizes").NAME)')),
        ("late.py", "x = 1\n" * 5000 + "from sizes import NAME\nprint(NAME)"),
        ("loader.py", "import importlib\ns = importlib.import_module('sizes')\nprint(s.NAME)"),
        (".ci/hidden.py", "from sizes import NAME\nprint(NAME)"),
        ("old/excluded.py", "from sizes import NAME\nprint(NAME)"),
        ("tool", "#!/usr/bin/env python\nfrom sizes import NAME\nprint(NAME)"),
    ],
    ids=lambda value: value[:12],
)
@pytest.mark.parametrize(("used", "safe"), [("DEPTH", False), ("WIDTH", True)])
def test_every_kind_of_file_counts_as_a_user(irlint, tmp_path, name, text, used, safe):
    (tmp_path / ".git").mkdir()
    (tmp_path / "irlint.toml").write_text('exclude = ["old"]\ntarget = "sm_86"')
    (tmp_path / "sizes.py").write_text("DEPTH = 4\nWIDTH = 4\n")
    (tmp_path / "k.py").write_text(GEMM)
    (tmp_path / name).parent.mkdir(exist_ok=True)
    (tmp_path / name).write_text(text.replace("NAME", used))
    [finding] = irlint("check", "k.py", "--output-format=json", "--toolchain=tilelang=0.1.16").json
    assert finding["fixes"][0]["safe"] == safe
