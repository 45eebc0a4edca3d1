"""`irlint record`, with the real toolchains."""

import json
import os
import signal
import subprocess
import sys

import pytest

from runner.servers import wait_for
from support.compilers import installed
from support.library import FILES, KERNELS, PARTITION, TESTS, edit, write
from support.paths import RECORDED

RECORD = ("record", "--target=sm_80")
CHECK = ("check", "--toolchain=tilelang=0.1.16", "--target=sm_80", "--output-format=json")
FILE = "irlint-values.jsonl"

SCRIPT = """import base64
import tvm
from tvm.script import tirx as T


def copy(rows, passes):
    @T.prim_func(s_tir=True)
    def main(A: T.Buffer((rows,), "float32"), B: T.Buffer((rows,), "float32")):
        for i in range(passes):
            B[i] = A[i]

    return main


def test_copy():
    tvm.compile(copy(*map(int, base64.b64decode("NCA4").split())))
"""


def rules(run):
    return [(f["file"], f["rule"], f["severity"]) for f in run.json if f["severity"] != "info"]


def origins(folder):
    rows = map(json.loads, (folder / FILE).read_text().splitlines())
    return {row["from"] for row in rows if "from" in row}


def test_the_file_is_the_same_on_each_run_and_has_the_released_format(use, irlint, tmp_path):
    use("tilelang")
    write(tmp_path, FILES)
    run = irlint(*RECORD, "tests")
    assert run.out == f"Recorded 2 calls from 1 run in {FILE}. 1 of 1 kernel fully checked.\n"
    assert (tmp_path / FILE).read_text() == (RECORDED / "format_1.jsonl").read_text()
    assert sorted(each.name for each in tmp_path.rglob("*")) == sorted(
        [FILE, "tests", "test_square.py", "kernels.py", "pyproject.toml"]
    )


def test_it_holds_no_data(use, irlint, tmp_path, monkeypatch):
    use("tilelang")
    monkeypatch.setenv("OWN_TOKEN", "hf_abc123")
    monkeypatch.setenv("OWN_PIN", "778899")
    secrets = "os.environ['OWN_TOKEN'], {os.environ['OWN_TOKEN']: 1}, int(os.environ['OWN_PIN'])"
    note = f"note=[{secrets}, __file__, 'Dear reader', list(range(777, 800))]"
    tests = "import os\n" + TESTS.replace("x.dtype)", f"x.dtype, {note})")
    write(tmp_path, FILES | {"tests/test_square.py": tests})
    assert irlint(*RECORD, "tests").status == 0
    text = (tmp_path / FILE).read_text()
    assert '"note"' in text
    assert [word for word in ("abc123", str(tmp_path), "Dear", "778") if word in text] == []


def test_the_device_is_the_target_at_import_time_too(use, irlint, tmp_path):
    use("tilelang")
    asking = "import torch\nWARPS = torch.cuda.get_device_properties(0).major - 5\n" + KERNELS
    write(tmp_path, FILES | {"kernels.py": asking.replace("128}", "32 * WARPS}")})
    assert irlint(*RECORD, "--target=sm_90", "tests").status == 0
    assert rules(irlint(*CHECK)) == [("kernels.py", PARTITION, "error")]
    assert irlint(*CHECK[:2], "--target=sm_90", CHECK[3]).json == []


def test_the_gpu_that_stands_in_for_an_unnamed_one_brings_no_error(use, irlint, tmp_path):
    use("tilelang")
    write(tmp_path, FILES | {"kernels.py": KERNELS.replace("min(64, self.size)", "320")})
    assert irlint("record", "tests").status == 0
    too_large = ("kernels.py", "tilelang/shared-memory", "error")
    assert too_large in rules(irlint(*CHECK))
    assert too_large not in rules(irlint(*CHECK[:2], CHECK[3]))


def test_a_call_that_is_meant_to_fail_is_not_recorded(use, irlint, tmp_path):
    use("tilelang")
    bad = "kernels.for_problem(SIZE, 'float16')(24, 128)"
    tests = f"""{TESTS}import pytest
def test_raises():
    with pytest.raises(Exception):
        {bad}
@pytest.mark.xfail
def test_xfail():
    {bad}
def test_fallback():
    try:
        {bad}
    except Exception:
        pytest.skip()
"""
    write(tmp_path, FILES | {"tests/test_square.py": tests})
    assert irlint(*RECORD, "tests").status == 0
    assert origins(tmp_path) == {"tests/test_square.py::test_square"}


EAGER = """import os, pathlib, tilelang
import tilelang.language as T

@tilelang.jit
def square(A, threads=128):
    N = T.const("N")
    A: T.Tensor((N, N), T.float16)
    with T.Kernel(1, threads=threads):
        tile = T.alloc_shared((N, N), T.float16)
        total = T.alloc_fragment((N, N), T.float32)
        T.copy(A, tile)
        T.gemm(tile, tile, total, clear_accum=True)

def test_square():
    size = int(pathlib.Path(os.getcwd(), "size.txt").read_text())
    assert square.compile(N=size, ARGUMENTS).params[0].dtype == "float16"
"""


@pytest.mark.parametrize(("given", "after"), [("", ["error"]), ("threads=128", [])])
def test_a_new_default_counts_only_for_callers_that_use_it(use, irlint, tmp_path, given, after):
    use("tilelang")
    kernel, _, test = EAGER.replace("ARGUMENTS", given).partition("def test")
    test = f"import os, pathlib\nfrom k import square\ndef test{test}"
    write(tmp_path, {"pyproject.toml": "", "k.py": kernel, "test_k.py": test, "size.txt": "64"})
    run = irlint(*RECORD, ".")
    assert (run.out.endswith("1 of 1 kernel fully checked.\n"), run.err) == (True, "")
    edit(tmp_path / "k.py", "threads=128", "threads=96")
    assert [severity for file, _, severity in rules(irlint(*CHECK)) if file == "k.py"] == after


def test_values_from_a_data_file_that_has_changed_are_stale(use, irlint, tmp_path):
    use("tilelang")
    test = EAGER.replace("ARGUMENTS", "")
    write(tmp_path, {"pyproject.toml": "", "test_k.py": test, "size.txt": "24"})
    assert irlint(*RECORD, "test_k.py::test_square").status == 0
    assert "error" in {severity for *_, severity in rules(irlint(*CHECK))}
    (tmp_path / "size.txt").write_text("64")
    assert "error" not in {severity for *_, severity in rules(irlint(*CHECK))}
    assert "The recording is older than size.txt" in irlint("coverage").out


def test_a_trial_that_the_tuner_would_skip_is_no_error(use, irlint, tmp_path):
    use("tilelang")
    configs = "[{'block': 64, 'threads': 96}, {'block': 64, 'threads': 128}]"
    jit = "    @tilelang.jit"
    tuned = KERNELS.replace(jit, f"    @tilelang.autotune(configs={configs})\n{jit}")
    tuned = tuned.replace("**self.default_config", "").replace("k, threads)", "k=1, threads=1)")
    write(tmp_path, FILES | {"kernels.py": tuned})
    assert irlint(*RECORD, "tests").status == 0
    assert rules(irlint(*CHECK)) == [("kernels.py", "tilelang/autotune-config", "warning")]


def test_an_environment_variable_that_was_not_set_has_its_default(use, irlint, tmp_path):
    use("tilelang")
    kernels = "import os\n" + KERNELS.replace("128}", "int(os.getenv('OWN_THREADS', 128))}")
    write(tmp_path, FILES | {"kernels.py": kernels})
    assert irlint(*RECORD, "tests").status == 0
    edit(tmp_path / "kernels.py", "128)", "96)")
    assert rules(irlint(*CHECK)) == [("kernels.py", PARTITION, "error")]


def test_a_tvm_script_gets_a_fault_that_it_did_not_without(use, irlint, tmp_path):
    use("tvm")
    write(tmp_path, {"pyproject.toml": "", "test_copy.py": SCRIPT})
    check = ("check", "--toolchain=tvm=0.27", "--output-format=json")
    assert irlint(*check).json == []
    assert irlint("record", "test_copy.py").status == 0
    assert {each["rule"] for each in irlint(*check).json} == {"tvmscript/out-of-bounds"}


def test_a_ttnn_test_gets_a_fault_that_it_did_not_without(use, irlint, tmp_path):
    if not (folder := os.environ.get("IRLINT_TTNN_CLUSTERS")):
        pytest.skip("IRLINT_TTNN_CLUSTERS names no folder")
    use("ttnn", **{"ttnn-cluster": {"wormhole_b0": f"{folder}/t3k_cluster_desc.yaml"}})
    model = "import ttnn\n\ndef layer(x, w):\n    return ttnn.matmul(ttnn.relu(x), w)\n"
    test = """import base64, torch, ttnn, model

def test_layer():
    device = ttnn.open_device(device_id=0)
    sizes = map(int, base64.b64decode("MzIgNjQgOTY=").split())
    x, w = (torch.zeros(n, 64) for n in list(sizes)[::2])
    model.layer(*(ttnn.from_torch(t, layout=ttnn.TILE_LAYOUT, device=device) for t in (x, w)))
"""
    write(tmp_path, {"pyproject.toml": "", "model.py": model, "test_model.py": test})
    check = ("check", "--toolchain=ttnn=0.81.1", "--output-format=json")
    assert irlint(*check).json == []
    assert irlint("record", "test_model.py").status == 0
    assert rules(irlint(*check)) == [("model.py", "ttnn/matmul-shape", "error")]


def test_one_bad_test_costs_only_itself(use, irlint, tmp_path):
    use("tvm", timeout=5)
    bad = {
        "hangs": "import time; time.sleep(600)",
        "crashes": "import os; os.abort()",
        "fails": "raise KeyError('weights')",
    }
    tests = "".join(f"def test_{name}():\n    {body}\n" for name, body in bad.items())
    write(tmp_path, {"pyproject.toml": "", "test_copy.py": tests + SCRIPT})
    run = irlint("record", "test_copy.py")
    assert run.status == 0
    assert origins(tmp_path) == {"test_copy.py::test_copy"}
    for words in ("stopped after 5 s", "it crashed", "KeyError: 'weights'"):
        assert words in run.err


def test_recording_part_of_the_tests_keeps_the_rest(use, irlint, tmp_path):
    use("tvm")
    other = "from test_copy import copy\ndef test_other():\n    copy(16, 16)\n"
    write(tmp_path, {"pyproject.toml": "", "test_copy.py": SCRIPT, "test_other.py": other})
    assert irlint("record", ".", "--", "-k", "other").status == 0
    assert origins(tmp_path) == {"test_other.py::test_other"}
    (tmp_path / FILE).write_text("<<<<<<< HEAD\n" + (tmp_path / FILE).read_text())
    assert irlint("record", "test_copy.py").status == 0
    assert origins(tmp_path) == {"test_other.py::test_other", "test_copy.py::test_copy"}
    (tmp_path / "test_other.py").unlink()
    assert irlint("record", "test_copy.py").status == 0
    assert origins(tmp_path) == {"test_copy.py::test_copy"}


@pytest.mark.parametrize("ending", [None, signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_a_run_that_finds_nothing_or_is_killed_leaves_the_old_file(use, tmp_path, ending):
    use("tvm")
    old = (RECORDED / "format_1.jsonl").read_text()
    wait = "\ndef test_wait():\n    open('started', 'w'); import time; time.sleep(600)"
    tests = SCRIPT + wait if ending else SCRIPT.replace("tvm.compile(", "0 and (")
    write(tmp_path, {"pyproject.toml": "", "test_copy.py": tests, FILE: old})
    process = subprocess.Popen([sys.executable, "-m", "irlint", "record", "."], cwd=tmp_path)
    if ending:
        wait_for((tmp_path / "started").exists, "the test")
        process.send_signal(ending)
    assert process.wait(60) in ((130, -signal.SIGKILL) if ending else (2,))
    assert (tmp_path / FILE).read_text() == old


def test_a_newer_file_is_not_overwritten(use, irlint, tmp_path):
    use("tvm")
    write(tmp_path, {"pyproject.toml": "", "test_copy.py": SCRIPT, FILE: '{"format":2}\n'})
    run = irlint("record", ".")
    assert (run.status, (tmp_path / FILE).read_text()) == (2, '{"format":2}\n')
    assert "needs a newer irlint" in run.err


def test_on_another_machine(remote, irlint, tmp_path):
    if not (prefix := installed("tvm")):
        pytest.skip("tvm is not installed; see scripts/toolchains.py")
    packages = next(prefix.glob("lib/python*/site-packages"))
    # A worker of Dask's has only its own interpreter.
    how = {"dask": {"environment": {"PYTHONPATH": packages}}}
    remote.configure(device="cpu", **how.get(remote.kind, {"toolchains": {"tvm": prefix}}))
    kernels, _, test = SCRIPT.partition("def test_copy")
    tests = f"import base64, tvm\nfrom own.kernels import copy\ndef test_copy{test}"
    files = {"src/own/__init__.py": "", "src/own/kernels.py": kernels, "tests/test_copy.py": tests}
    write(tmp_path, {"pyproject.toml": "", **files})
    run = irlint("record", "tests", "--runner=far")
    assert run.out.endswith("1 of 1 TVMScript function fully checked.\n"), run.err
