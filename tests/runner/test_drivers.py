"""Each driver against its real toolchain. MIGraphX and TensorRT have stand-ins."""

import os
import re
import shutil
import subprocess
import sys

import pytest

from support.compilers import CLUSTERS, Question, ask, installed, needs

JSON = "--output-format=json"
HEADER = '<ir_version: 8, opset_import: ["": 17]>\n'
RELU = HEADER + "m (float[1,4,2,2] x) => (float[1,4,2,2] y) {\n  y = Relu(x)\n}\n"
TILELANG = """import torch
import tilelang
import tilelang.language as T

def copy(n, threads):
    @T.prim_func
    def main(x: T.Tensor((n,), "float32"), y: T.Tensor((n,), "float32")):
        with T.Kernel(1, threads=threads):
            tile = T.alloc_shared((n,), "float32")
            T.copy(x, tile)
            T.copy(tile, y)
    return main
"""
LAUNCH = """x = torch.randn(128, device="cuda")
assert x.is_cuda and torch.cuda.get_device_capability() == (8, 0)
y = tilelang.compile(copy(128, 64), out_idx=[1])(x)
torch.testing.assert_close(y, x)
"""
TUNED = """@tilelang.autotune(configs={})
@tilelang.jit
def tuned(threads=1):
    return copy(128, threads)
tuned()
"""
TILELANG_CASES = {
    "its own compile": ("tilelang.compile(copy(128, 64))", "accepted", None, "lowered 1 kernel"),
    "a kernel left lying": ("kernel = copy(128, 2048)", "rejected", 8, "has 2048 threads"),
    "shared memory": ("kernel = copy(65536, 64)", "rejected", 9, "262,144 bytes of shared memory"),
    "nothing": ("", "empty", None, "compiles no kernel"),
    "a bad result index": ("tilelang.compile(copy(128, 64), out_idx=[2])", "rejected", 13, "idx"),
    "a script with a GPU": (LAUNCH, "accepted", None, "lowered 1 kernel"),
    "a kernel after a launch": (
        f"{LAUNCH}tilelang.compile(copy(128, 2048))",
        "rejected",
        8,
        "2048",
    ),
    "results it cannot have": (
        f"{LAUNCH}y.sum().item()",
        "accepted",
        None,
        "line 17 needs a device",
    ),
    "a test": ("def test_it():\n    tilelang.compile(copy(128, 2048))", "rejected", 8, "2048"),
    "a target in the code": (
        'tilelang.compile(copy(32768, 64), target={"kind": "hip", "mcpu": "gfx942"})',
        *("rejected", 9, "for gfx942"),
    ),
    "one good configuration": (
        TUNED.format([{"threads": 2048}, {"threads": 64}]),
        *("accepted", None, "lowered 1 kernel"),
    ),
    "no good configuration": (TUNED.format([{"threads": 2048}]), "rejected", 8, "2048"),
}
TVMSCRIPT = """import tvm
from tvm.script import tirx as T

@T.prim_func(s_tir=True)
def total(a: T.Buffer((16, 24), "float32"), b: T.Buffer((16,), "float32")):
    for i, k in T.grid(16, 24):
        with T.sblock("b"):
            vi, vk = T.axis.remap("SR", [i, k])
            with T.init():
                b[vi] = T.float32(0)
            b[vi] += a[vi, vk]

sch = tvm.s_tir.Schedule(total)
i, k = sch.get_loops(sch.get_sblock("b"))
"""
DATABASE = """from tvm.s_tir import meta_schedule as ms
database = ms.database.JSONDatabase(work_dir=os.environ["DATABASE"])
workload = database.commit_workload(tvm.IRModule({"main": total}))
sch.split(k, [None, 8])
for seconds in (0.5, 0.25):
    record = ms.database.TuningRecord(sch.trace, workload, [seconds], tvm.target.Target("llvm"), [])
    database.commit_tuning_record(record)
"""


def answers(folder, domain, texts, name="case.py", **settings):
    questions = []
    for index, text in enumerate(texts):
        (folder / str(index)).mkdir()
        (folder / str(index) / name).write_text(text)
        questions.append(Question(folder / str(index) / name, domain, **settings))
    return ask(questions)


@needs("tilelang")
def test_tilelang(tmp_path):
    texts = [TILELANG + case[0] for case in TILELANG_CASES.values()]
    stated = TILELANG.replace("def copy", "# irlint: values n=2 * 64, threads=2048\ndef copy")
    *found, of_stated = answers(tmp_path, "tilelang", [*texts, stated])
    for (title, (_, verdict, line, words)), answer in zip(
        TILELANG_CASES.items(), found, strict=True
    ):
        assert (answer.verdict, answer.line) == (verdict, line), (title, answer)
        assert words in answer.message, (title, answer)
    assert (of_stated.verdict, of_stated.line) == ("rejected", 9)


def test_tilelang_with_nvcc(use, irlint, tmp_path):
    if not shutil.which("nvcc"):
        pytest.skip("nvcc is not installed")
    use("tilelang")
    static = TILELANG.replace('"float32")\n', '"float32", scope="shared")\n')
    (tmp_path / "k.py").write_text(static + "kernel = copy(16384, 128)")
    run = irlint("validate", "k.py", "--target=sm_80")
    assert run.status == 1 and "uses too much shared data" in run.out


def test_tilelang_runs_on_the_cpu(use, irlint, tmp_path):
    use("tilelang")
    script = """import tilelang, torch
import tilelang.language as T

@T.prim_func
def double(x: T.Tensor((8,), "float32"), y: T.Tensor((8,), "float32")):
    with T.Kernel(1):
        for i in T.serial(8):
            y[i] = x[i] * 2

x = torch.arange(8.0)
y = tilelang.compile(double, out_idx=[1])(x)
torch.testing.assert_close(y, x * 2)
torch.testing.assert_close(y, x * 3)
"""
    (tmp_path / "k.py").write_text(script)
    [finding] = irlint("validate", "k.py", "--run", JSON).json
    assert (finding["rule"], finding["line"]) == ("tilelang/failed-run", 13)


@needs("tvm")
def test_tvmscript(tmp_path):
    dump = '@T.prim_func(s_tir=True)\ndef f(a: T.Buffer((4,), "float32")):\n    a[0] = missing\n'
    on_gpu = 'sch.bind(i, "threadIdx.x")\ntvm.compile(sch.mod, {"kind": "cuda", "arch": "sm_80"})\n'
    on_gpu += "tvm.runtime.empty((4,), device=tvm.cuda())"
    texts = [TVMSCRIPT, TVMSCRIPT + "sch.vectorize(k)", dump, "import tvm", TVMSCRIPT + on_gpu]
    found = answers(tmp_path, "tvmscript", texts)
    assert [(answer.verdict, answer.line) for answer in found] == [
        *(("accepted", None), ("rejected", 15), ("rejected", 3)),
        *(("empty", None), ("accepted", None)),
    ]
    assert found[2].message.startswith("Undefined variable: missing (TVM ")
    assert "line 17 needs a device" in found[4].message


@needs("tvm")
def test_tvmscript_run_is_compared_with_the_unscheduled_function(tmp_path):
    hidden = 'sch.unsafe_set_dtype(sch.cache_read(sch.get_sblock("b"), 0, "global"), 0, "int32")'
    texts = [TVMSCRIPT + "sch.split(k, [None, 8])", TVMSCRIPT + hidden]
    texts.append(TVMSCRIPT.replace("a[vi, vk]", "a[vi, vk + 1]"))
    right, wrong, outside = answers(tmp_path, "tvmscript", texts, run=True)
    assert right[:2] == ("accepted", "ran 1 function, of which 1 matched the unscheduled function")
    assert wrong.verdict == "wrong" and "differ from the unscheduled function" in wrong.message
    assert outside.verdict == "wrong" and "reads outside a buffer" in outside.message


def test_tuning_database(use, irlint, tmp_path):
    use("tvm")
    (tmp_path / "make.py").write_text(f"import os\n{TVMSCRIPT}{DATABASE}")
    (tmp_path / "db").mkdir()
    variables = os.environ | {"DATABASE": str(tmp_path / "db")}
    subprocess.run(
        [installed("tvm") / "bin/python", tmp_path / "make.py"], env=variables, check=True
    )
    [finding] = irlint("validate", "db", "--run", JSON).json
    assert finding["rule"] == "tuning/ran" and "1 matched the unscheduled" in finding["message"]

    path = tmp_path / "db/database_tuning_record.json"
    first, second = path.read_text().splitlines(keepends=True)
    path.write_text(first + second.replace('"Split"', '"Spilt"') + first)
    run = irlint("validate", "db/database_workload.json", JSON)
    [finding] = run.json
    assert (run.status, finding["file"], finding["line"]) == (1, f"db/{path.name}", 2)


@pytest.mark.skipif(not CLUSTERS, reason="there is no cluster descriptor for ttnn's mock")
@needs("ttnn")
def test_ttnn_mock(tmp_path):
    test = """import pytest, torch, ttnn

@pytest.mark.parametrize("mesh_device", [(1, 2)], indirect=True)
def test_it(mesh_device):
    x = ttnn.ones([32, 64], layout=ttnn.TILE_LAYOUT, device=mesh_device)
    {}
"""
    texts = [test.format(line) for line in ("x + x", "x @ x", "assert not x.shape")]
    good, bad, unknown = answers(tmp_path, "ttnn", texts)
    assert (good.verdict, bad.verdict, bad.line) == ("accepted", "rejected", 6)
    assert "line 6 needs a device" in unknown.message


def test_ttnn_mock_needs_a_descriptor(use, irlint, tmp_path):
    use("ttnn")
    (tmp_path / "t.py").write_text("import ttnn\nttnn.open_device(device_id=0)")
    run = irlint("validate", "t.py")
    assert run.status == 2 and "set `ttnn-cluster.wormhole_b0`" in run.err


def test_onnxruntime_needs_no_configuration(irlint, tmp_path):
    (tmp_path / "m.onnxtxt").write_text(RELU)
    run = irlint("validate", "m.onnxtxt", JSON)
    assert (run.status, run.json) == (0, [])
    [finding] = irlint("validate", "m.onnxtxt", "--run", JSON).json
    assert (finding["rule"], finding["severity"]) == ("onnxruntime/ran", "info")
    assert re.match(r"it ran in [\d.]+ m?s on .+: matched onnxruntime's unopt", finding["message"])


def test_failed_run_of_a_model_with_side_files(irlint, tmp_path):
    import numpy
    import onnx

    model = onnx.parser.parse_model(
        HEADER + "m (float[n] x) => (float[] y) { r = Relu(x)  [shift] y = Add(r, w) }"
    )
    model.graph.initializer.append(onnx.numpy_helper.from_array(numpy.ones(512, "float32"), "w"))
    onnx.save(model, tmp_path / "m.onnx", save_as_external_data=True, location="m.weights")
    assert irlint("validate", "m.onnx", "--run", "--input-shape=x=512").status == 0
    [finding] = irlint("validate", "m.onnx", "--run", "--input-shape=x=3", JSON).json
    assert (finding["node"], finding["line"], finding["severity"]) == ("shift", None, "error")


def test_made_up_inputs_are_not_blamed_on_the_model(irlint, tmp_path):
    body = "m (float[n] x) => (float[7] y) <int64[1] s = {7}> {\n  y = Reshape(x, s)\n}"
    (tmp_path / "m.onnxtxt").write_text(HEADER + body)
    run = irlint("validate", "m.onnxtxt", "--run", JSON)
    assert (run.status, run.json) == (2, [])
    assert "pass `--input-shape x=...`" in run.err


def test_text_that_onnx_cannot_parse(irlint, tmp_path):
    (tmp_path / "m.onnxtxt").write_text(RELU.replace("Relu(x)", "Relu<(x)"))
    run = irlint("validate", "m.onnxtxt", JSON)
    assert (run.status, [(f["rule"], f["line"]) for f in run.json]) == (1, [("onnx/rejected", 3)])


@needs("tpu-mlir")
def test_tpu_mlir(tmp_path):
    floor = RELU.replace("Relu", "Floor")
    texts = [RELU, RELU.replace("  y = Relu(x)", "  r = Relu(x)\n  y = Cos(r)"), floor]
    found = answers(tmp_path, "tpu-mlir", texts, "m.onnxtxt", target="cv181x", run=True)
    expected = [("accepted", None), ("rejected", 4), ("wrong", 3)]
    assert [(answer.verdict, answer.line) for answer in found] == expected


@pytest.mark.parametrize(
    ("behaviour", "status", "words"),
    [
        ("print('MIGraphX verification passed successfully.')", 0, "matched MIGraphX's reference"),
        ("pass", 2, "did not say that the results match"),
        ("print('error: The following required arguments were not provided')", 2, "did not take"),
        ("if verb == 'verify': print('FAILED: m.onnx')", 1, "differ from MIGraphX's reference"),
        ("print('  what():  Unknown operator: Relu', flush=True); os.abort()", 1, "m.onnxtxt:3:7"),
    ],
)
def test_migraphx_with_a_stand_in(configure, irlint, tmp_path, behaviour, status, words):
    program = tmp_path / "migraphx-driver"
    program.write_text(
        f"#!{sys.executable}\nimport os, sys\nverb = sys.argv[1]\n"
        "if verb == '--version': print('MIGraphX Version: 2.15.0.abc', file=sys.stderr); exit()\n"
        f"assert os.path.exists(sys.argv[2])\n{behaviour}\n"
    )
    program.chmod(0o755)
    configure(local={"toolchains": {"migraphx": program}, "device": "gfx942"})
    (tmp_path / "m.onnxtxt").write_text(RELU)
    run = irlint("validate", "m.onnxtxt", "--toolchain=migraphx=2.15", "--run")
    assert run.status == status and words in run.out + run.err


@pytest.mark.parametrize(
    ("behaviour", "device", "status", "words"),
    [
        ("print('&&&& PASSED TensorRT.trtexec')", "sm_90", 0, "built an engine"),
        ("print('[E] No importer registered for op: Relu'); exit(1)", "sm_90", 1, "m.onnxtxt:3:7"),
        ("print('[E] Unknown option: --skipInference'); exit(1)", "sm_90", 2, "did not take"),
        ("print('&&&& PASSED TensorRT.trtexec')", "cpu", 2, "no NVIDIA GPU"),
    ],
)
def test_tensorrt_with_a_stand_in(configure, irlint, tmp_path, behaviour, device, status, words):
    program = tmp_path / "trtexec"
    program.write_text(
        f"#!{sys.executable}\nimport os, sys\nprint('&&&& RUNNING [TensorRT v100100]')\n"
        "if not sys.argv[1].startswith('--onnx='): exit()\n"
        f"assert os.path.exists(sys.argv[1][7:])\n{behaviour}\n"
    )
    program.chmod(0o755)
    configure(local={"toolchains": {"tensorrt": program}, "device": device})
    (tmp_path / "m.onnxtxt").write_text(RELU)
    run = irlint("validate", "m.onnxtxt", "--toolchain=tensorrt=10.1")
    assert run.status == status and words in run.out + run.err


@needs("tvm")
def test_tvm_imports_and_runs_a_model(tmp_path):
    texts = [RELU, RELU.replace("Relu", "Celu")]
    found = answers(tmp_path, "tvm", texts, "m.onnxtxt", run=True)
    assert [(answer.verdict, answer.line) for answer in found] == [
        ("accepted", None),
        ("rejected", 3),
    ]


@needs("rknn")
def test_rknn(tmp_path):
    texts = [RELU, RELU.replace('"": 17', '"": 20')]
    found = answers(tmp_path, "rknn", texts, "m.onnxtxt", target="rk3588")
    assert [answer.verdict for answer in found] == ["accepted", "rejected"]
