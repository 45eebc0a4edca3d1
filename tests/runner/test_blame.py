"""A run that did not happen is no pass, and what a runner lacks is no rejection."""

import pytest

from runner.test_drivers import JSON, RELU, answers
from support.compilers import needs

ADD = """from tvm.script import tirx as T

@T.prim_func(s_tir=True)
def add(a: T.Buffer((16,), "float32"), b: T.Buffer((16,), "float32")):
    for i in {}:
        b[i] = a[i] + T.float32(1)
"""
ON_THREADS = ADD.format('T.thread_binding(16, thread="threadIdx.x")')
TIRX = """from tvm.script import tirx as T

@T.prim_func
def fill(b: T.Buffer((32,), "float32")):
    T.device_entry()
    block = T.cta_id([1])
    thread = T.thread_id([32])
    b[thread] = T.float32(1)
"""
TILELANG = """import tilelang, torch
import tilelang.language as T

@T.prim_func
def add(a: T.Tensor((16,), "float32"), b: T.Tensor((16,), "float32")):
    with T.Kernel(1):
        for i in T.serial(16):
            b[i] = a[i] + 1

kernel = tilelang.compile(add, out_idx=[1])
"""
# onnxruntime's own Python, over a session that claims a GPU.
PRETENDING = """import onnxruntime
from onnxruntime.capi import _pybind_state as native
CUDA, CPU, Real = "CUDAExecutionProvider", "CPUExecutionProvider", native.InferenceSession
onnxruntime.get_available_providers = native.get_available_providers = lambda: [CUDA, CPU]

class Session:
    def __init__(self, *arguments):
        self.real, self.providers = Real(*arguments), [CPU]
    def __getattr__(self, name):
        return getattr(self.real, name)
    def initialize_session(self, providers, options, disabled):
        self.providers = [CPU] if {silent} else providers
        self.real.initialize_session([CPU], [{{}}], disabled)
    def get_providers(self):
        return self.providers
    def run(self, *arguments):
        if {fails} and CUDA in self.providers:
            raise native.EPFail("the provider gave up")
        return self.real.run(*arguments)

native.InferenceSession = Session
"""


@needs("tvm")
def test_a_gpu_kernel_is_built_for_a_gpu_with_its_own_pipeline(tmp_path):
    found = answers(tmp_path, "tvmscript", [ON_THREADS, TIRX])
    assert [answer.verdict for answer in found] == ["accepted", "accepted"], found


@needs("tvm")
@pytest.mark.parametrize("target", ["gfx942", "vulkan"])
def test_a_back_end_that_tvm_lacks(tmp_path, target):
    [answer] = answers(tmp_path, "tvmscript", [ON_THREADS], target=target)
    assert answer.verdict == "unable", answer


def test_a_run_on_the_cpu_is_not_credited_to_the_gpu(use, irlint, tmp_path):
    use("tvm", device="sm_90")
    (tmp_path / "k.py").write_text(ADD.format("range(16)"))
    run = irlint("validate", "k.py", "--run", JSON)
    assert " on sm_90" not in run.json[0]["message"]
    assert "it ran only on the CPU" in run.err


def test_a_launch_through_the_profiler_counts(use, irlint, tmp_path):
    use("tilelang")
    (tmp_path / "k.py").write_text(
        f"{TILELANG}kernel.get_profiler().assert_allclose(lambda a: a + 1)"
    )
    [finding] = irlint("validate", "k.py", "--run", JSON).json
    assert "launched 1" in finding["message"]


def test_a_gpu_that_cannot_be_used_is_not_passed_over(use, irlint, tmp_path):
    use("tilelang", device="sm_61", environment={"CUDA_VISIBLE_DEVICES": "-1"})
    (tmp_path / "k.py").write_text(f"{TILELANG}kernel(torch.ones(16))")
    run = irlint("validate", "k.py", "--run")
    assert (run.status, "cannot use its sm_61" in run.err) == (2, True)


def test_definitions_alone_are_no_run(use, irlint, tmp_path):
    use("ttnn", device="wormhole_b0")
    (tmp_path / "t.py").write_text("import ttnn\nprint(ttnn.bfloat16)\ndef f(a):\n    ttnn.relu(a)")
    run = irlint("validate", "t.py", "--run")
    assert (run.status, "nothing to run" in run.err) == (2, True)


@pytest.mark.parametrize(
    ("silent", "fails", "status", "words"),
    [
        (False, True, 1, "the provider gave up"),
        (True, False, 2, "does not start"),
        (False, False, 2, "left every node to the CPU"),
    ],
)
def test_onnxruntime_may_not_fall_back(use, irlint, tmp_path, silent, fails, status, words):
    (tmp_path / "sitecustomize.py").write_text(PRETENDING.format(silent=silent, fails=fails))
    use("onnxruntime", device="sm_90", environment={"PYTHONPATH": tmp_path})
    (tmp_path / "m.onnxtxt").write_text(RELU)
    run = irlint("validate", "m.onnxtxt", "--run")
    assert (run.status, words in run.out + run.err) == (status, True), run
