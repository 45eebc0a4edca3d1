"""`validate` gives each instance a verdict, keeps verdicts, and tells what the compiler knows."""

import json
import os
import shutil

import pytest

from support.library import FILES, KERNELS, edit, write
from support.paths import RECORDED, REFERENCE

VALIDATE = ("validate", "--target=sm_80", "--no-nvcc", "--output-format=json")
LIBRARIES = REFERENCE / "tilelang/libraries"

TWO_KERNELS = """import ctypes, os
import tilelang
import tilelang.language as T


@tilelang.jit
def cut(rows):
    @T.prim_func
    def main(A: T.Tensor((rows, 64), "float16")):
        with T.Kernel(1, threads=128):
            tile = T.alloc_shared((rows, 64), "float16")
            T.copy(A[0:rows, 0:64].reshape(-1), tile)

    return main


def fill(rows, threads):
    if rows == 13:
        ctypes.string_at(0)

    @T.prim_func
    def main(A: T.Tensor((rows, 64), "float16")):
        with T.Kernel(1, threads=threads):
            for i, j in T.Parallel(rows, 64):
                A[i, j] = 1.0

    return main
"""
GEMM = """import tilelang.language as T


@T.prim_func
def main(A: T.Tensor((1024, 1024), "float16"), C: T.Tensor((1024, 1024), "float32")):
    with T.Kernel(4, threads=128) as row:
        tile = T.alloc_shared((SIZE, 32), "float16")
        total = T.alloc_fragment((SIZE, SIZE), "float32")
        for step in T.serial(32):
            T.copy(A[row * SIZE, step * 32], tile)
            T.gemm(tile, tile, total, transpose_B=True)
        T.copy(total, C[row * SIZE, 0])
"""
SCRIPT = """from tvm.script import tirx as T


def ramp(lanes):
    @T.prim_func(s_tir=True)
    def main(A: T.Buffer((8,), "float32")):
        A[0:4] = T.Broadcast(T.float32(1), lanes)

    return main
"""


def places(run):
    return sorted((each["file"], each["line"], each["severity"]) for each in run.json)


def values(run):
    related = (each["message"] for finding in run.json for each in finding["related"])
    return sorted(text for text in related if text.startswith("with "))


def test_one_run_reports_every_broken_kernel_with_its_values(use, irlint, tmp_path):
    use("tilelang")
    calls = "import k\nk.cut(8)\nk.cut(16)\nk.fill(8, 128)\nk.fill(13, 128)\nk.fill(64, 2048)\n"
    write(tmp_path, {"pyproject.toml": "", "k.py": TWO_KERNELS, "run.py": calls})
    run = irlint(*VALIDATE, "k.py")
    assert run.status == 1
    assert [line for _, line, _ in places(run)] == [12, 19, 23]
    assert values(run) == ["with rows=13, threads=128", "with rows=64, threads=2048", "with rows=8"]


def test_a_kernel_file_is_validated_from_its_recording(use, irlint, tmp_path):
    use("tilelang")
    write(tmp_path, FILES | {"irlint-values.jsonl": (RECORDED / "format_1.jsonl").read_text()})
    run = irlint("validate", "--no-nvcc", "kernels.py")
    assert "accepted by TileLang 0.1.16 for sm_80 on `local` (1 of 1 instance compiled)" in run.err
    edit(tmp_path / "kernels.py", '"threads": 128', '"threads": 96')
    assert places(irlint(*VALIDATE, "kernels.py")) == [("kernels.py", 17, "error")]
    edit(tmp_path / "tests/test_square.py", "MTI4", "MjU2")
    assert places(irlint(*VALIDATE, "kernels.py")) == [("kernels.py", 17, "warning")]


def test_a_comment_above_an_outer_factory_gives_an_instance(use, irlint, tmp_path):
    use("tilelang")
    comment = "# irlint: values size=128, dtype='float16', block=64, threads=96\n@functools"
    write(tmp_path, {"kernels.py": KERNELS.replace("@functools", comment)})
    assert places(irlint(*VALIDATE, "kernels.py")) == [("kernels.py", 18, "error")]


def test_an_instance_that_cannot_be_made_is_no_pass(use, irlint, tmp_path):
    use("tilelang")
    refusing = TWO_KERNELS.replace("rows == 13", "os.getpid()").replace("ctypes", "math")
    write(tmp_path, {"pyproject.toml": "", "k.py": refusing, "run.py": "import k\nk.fill(8, 128)"})
    run = irlint(*VALIDATE, "k.py")
    assert (run.status, run.json) == (2, [])
    assert "no verdict on `fill` with rows=8, threads=128" in run.err


def test_what_was_not_compiled_is_said(use, irlint, tmp_path):
    use("tilelang")
    calls = "import k\nk.fill(8, 128)\nk.fill(16, 128)"
    write(tmp_path, {"pyproject.toml": "", "k.py": TWO_KERNELS, "run.py": calls})
    run = irlint(*VALIDATE, "--instances=1", "k.py")
    assert "1 of 1 instance compiled, and 1 left out" in run.err
    assert "nothing compiled the kernels of `cut`" in run.err


def test_the_real_python_works_out_what_irlint_cannot(use, irlint, tmp_path):
    use("tilelang")
    outer = "# irlint: values n=8\ndef outer(n):\n    return fill(n, 2048 * len(os.sep))\n"
    write(tmp_path, {"k.py": TWO_KERNELS + outer})
    assert places(irlint(*VALIDATE, "k.py")) == [("k.py", 23, "error")]


def test_a_size_that_is_not_known_is_no_rejection(use, irlint, tmp_path):
    use("tilelang")
    kernel = """import tilelang
import tilelang.language as T

@tilelang.jit
def fill(A):
    N = T.const("N")
    A: T.Tensor((N,), T.float16)
    with T.Kernel(N, threads=32) as i:
        A[i] = 0
"""
    calls = "import os, k\nk.fill.compile(N=os.getpid())"
    write(tmp_path, {"pyproject.toml": "", "k.py": kernel, "run.py": calls})
    run = irlint(*VALIDATE, "k.py")
    assert (run.status, run.json) == (2, [])
    assert "state N in a comment" in run.err


@pytest.mark.parametrize(
    "name", ["assert_pins_shape", "custom_op_registry", "class_default_config"]
)
def test_the_reference_libraries(use, irlint, tmp_path, name):
    use("tilelang")
    rows = map(json.loads, (LIBRARIES / "expected.jsonl").read_text().splitlines())
    for row in (each for each in rows if each["file"].startswith(name)):
        folder = row["file"].partition("/")[0]
        shutil.copytree(LIBRARIES / folder, tmp_path / folder)
        run = irlint("validate", "--no-nvcc", f"--target={row['target']}", row["file"])
        assert f"{'rejected' if row['verdict'] == 'rejects' else 'accepted'} by" in run.err


def test_tvmscript_instances(use, irlint, tmp_path):
    use("tvm")
    calls = "import k\nk.ramp(4)\nk.ramp(2)"
    write(tmp_path, {"pyproject.toml": "", "k.py": SCRIPT, "run.py": calls})
    run = irlint("validate", "--output-format=json", "k.py")
    assert (places(run), values(run)) == ([("k.py", 7, "error")], ["with lanes=2"])


def test_ttnn_instances(use, irlint, tmp_path):
    if not (folder := os.environ.get("IRLINT_TTNN_CLUSTERS")):
        pytest.skip("IRLINT_TTNN_CLUSTERS names no folder")
    use("ttnn", **{"ttnn-cluster": {"wormhole_b0": f"{folder}/t3k_cluster_desc.yaml"}})
    calls = """import torch, ttnn, model
device = ttnn.open_device(device_id=0)
def tensor(*shape):
    data = torch.zeros(shape)
    return ttnn.from_torch(data, dtype=ttnn.bfloat16, layout=ttnn.TILE_LAYOUT, device=device)
model.layer(tensor(32, 64), tensor(64, 32))
model.layer(tensor(32, 64), tensor(96, 32))
"""
    model = "import ttnn\n\ndef layer(x, w):\n    return ttnn.matmul(x, w)\n"
    write(tmp_path, {"pyproject.toml": "", "model.py": model, "run.py": calls})
    run = irlint("validate", "--output-format=json", "model.py")
    assert (places(run), values(run)) == ([("model.py", 4, "error")], ["with x=32x64, w=96x32"])


def test_a_verdict_is_kept_until_something_that_it_rests_on_changes(use, irlint, tmp_path):
    packages, runs = tmp_path / "packages", tmp_path / "runs"
    packages.mkdir()
    use("tvm", environment={"PYTHONPATH": packages})
    counting = f"import os, sizes\nos.system('echo >> {runs}')\n"
    write(tmp_path, {"own/k.py": f"{counting}{SCRIPT}main = ramp(4)", "own/sizes.py": ""})

    def was_run(*flags):
        runs.write_text("")
        assert irlint("validate", "own/k.py", *flags).status == 0
        return bool(runs.read_text())

    assert [was_run(), was_run(), was_run("--no-cache")] == [True, False, True]
    (tmp_path / "own/sizes.py").write_text("ROWS = 8")
    assert [was_run(), was_run()] == [True, False]
    (packages / "newly_installed.py").touch()
    assert [was_run(), was_run()] == [True, False]
    for look in (f"open({str(runs)!r})", f"import os; os.path.exists({str(runs)!r} + '.tuned')"):
        (tmp_path / "own/sizes.py").write_text(look)
        assert [was_run(), was_run()] == [True, True]


def test_what_only_the_compiler_knows(use, irlint, tmp_path):
    use("tilelang")
    write(tmp_path, {"k.py": GEMM.replace("SIZE", "64")})
    run = irlint(*VALIDATE, "--verbose", "k.py")
    [warning] = run.json
    assert (warning["rule"], warning["line"]) == ("tilelang/compiler-warning", 11)
    assert "`total` is read before anything writes it" in warning["message"]
    for figure in (":6:10: compiled for sm_80 · 4 KiB shared", ":8:17: 32 values per thread"):
        assert f"k.py{figure}" in run.err
    assert "k.py:10:20: 8 elements per access" in run.err
    assert "__global__" in irlint(*VALIDATE[:3], "--show-source", "k.py").out


@pytest.mark.skipif(not shutil.which("nvcc"), reason="there is no nvcc")
def test_spills_are_a_warning_on_the_fragment(use, irlint, tmp_path):
    use("tilelang")
    cleared = GEMM.replace("        for step", "        T.clear(total)\n        for step")
    write(tmp_path, {"k.py": cleared.replace("SIZE", "256")})
    run = irlint("validate", "--target=sm_80", "--output-format=json", "--verbose", "k.py")
    assert [(each["rule"], each["line"]) for each in run.json] == [("tilelang/register-spill", 8)]
    assert "255 registers" in run.err
    assert "2 blocks per SM" in run.err


@pytest.mark.parametrize(
    ("toolchain", "file", "field", "place"),
    [
        ("onnxruntime", "onnx/gaps/channel_output_01.onnx", "node", "stem"),
        ("onnxruntime", "onnx/gaps/dilated_same_01.onnx", "node", "dilated"),
        ("onnxruntime", "onnx/gaps/fused_heads_01.onnx", "node", "attend"),
        ("tpu-mlir", "onnx/gaps/constant_split_01.onnx", "node", "unpack"),
        ("tvm", "tvmscript/gaps/deconv_layout_01.py", "line", 11),
    ],
)
def test_a_verdict_stands_on_what_its_message_names(use, irlint, toolchain, file, field, place):
    use(toolchain)
    target = ["--target=bm1684x"] * (toolchain == "tpu-mlir")
    run = irlint("validate", "--isolated", "--output-format=json", *target, REFERENCE / file)
    assert [each[field] for each in run.json] == [place]
