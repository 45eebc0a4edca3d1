"""Runs in TileLang's own interpreter and answers one JSON job a line. It needs no GPU.

`{"call": PATH}` gives the first kernel call that an example makes, with its arguments as source.
`{"judge": PATH, "target": NAME}` lowers each kernel that a file compiles, and holds the lowered
kernel's threads and shared memory against the limits in the job, as the driver would. A kernel
whose digest is among the job's `known` is not lowered again.
"""

import hashlib
import json
import math
import os
import runpy
import sys
import time
import traceback
import types
from contextlib import suppress
from importlib import import_module
from pathlib import Path
from unittest import mock

os.environ["TILELANG_DISABLE_CACHE"] = "1"
sys.dont_write_bytecode = True
TIMEOUT = 60


class Called(BaseException):
    pass


def as_source(value):
    if isinstance(value, torch.Tensor):
        return f"torch.empty({tuple(value.shape)}, dtype={value.dtype}, device='meta')"
    if isinstance(value, tilelang.tvm.DataType):
        return f"T.{value}"
    return str(value) if isinstance(value, torch.dtype) else repr(value)


def first_call(job):
    def record(self, *args, **keywords):
        jit = getattr(self, "jit_impl", self)
        names = jit.signature.parameters
        values = {name: p.default for name, p in names.items() if p.default is not p.empty}
        if jit is not self:
            values |= self.configs[0]
        values |= dict(zip(names, args, strict=False)) | keywords
        raise Called(jit.func.orig_func, {name: as_source(v) for name, v in values.items()})

    from tilelang.autotuner.tuner import AutoTuneImpl

    for kind in (sys.modules["tilelang.jit"].JITImpl, AutoTuneImpl):
        kind.__call__ = kind.compile = record
    try:
        run(job["call"])
    except Called as called:
        function, arguments = called.args
        if function.__code__.co_filename == job["call"]:
            return {"function": function.__name__, "arguments": arguments}
    return {}


def judge(job):
    name = job["target"]
    cuda = {"kind": "cuda", "arch": name + "a" * (name in ("sm_90", "sm_100"))}
    target = tilelang.tvm.target.Target({"kind": "hip", "mcpu": name} if "gfx" in name else cuda)
    launches, digests = [], []

    def lower(func=None, out_idx=None, *args, pass_configs=None, **keywords):
        digests.append(hashlib.sha256(func.script().encode()).hexdigest()[:12])
        if digests[-1] in job["known"]:
            return mock.MagicMock()
        config = {getattr(key, "value", key): value for key, value in (pass_configs or {}).items()}
        with tilelang.tvm.transform.PassContext(opt_level=3, config=config), target:
            artifact = tilelang.lower(func, target=target)
            if job["nvcc"]:
                build = tilelang.tvm.get_global_func("tilelang_callback_cuda_compile")
                build(artifact.kernel_source, target)
        adapter = sys.modules["tilelang.jit.adapter.base"].BaseKernelAdapter
        adapter._legalize_result_idx(types.SimpleNamespace(params=list(func.params)), out_idx)
        for kernel in artifact.device_mod.functions.values():
            extents = kernel.attrs["thread_extent"].items()
            threads = math.prod(int(extent) for tag, extent in extents if "threadIdx" in str(tag))
            shared = int(kernel.attrs.get("dyn_shared_memory_buf", 0))
            launches.append((threads, shared))
            if threads > job["max_threads"] or shared > job["shared_bytes"]:
                raise OverflowError(f"cannot launch {threads} threads with {shared} shared bytes")
        return mock.MagicMock()

    sys.modules["tilelang.jit"].cached = lower
    run(job["judge"], *job["folders"])
    return {"launches": launches, "digests": digests}


def run(path, *folders):
    """Tensors hold no data, and the device is taken to have 108 multiprocessors."""
    from tilelang.carver.arch import driver

    driver.get_num_sms = lambda *args: 108
    for name in ("empty", "zeros", "ones", "rand", "randn", "randint", "full"):
        real = getattr(torch, name)
        setattr(torch, name, lambda *a, real=real, **k: real(*a, **{**k, "device": "meta"}))
    torch.Tensor.cuda = lambda self, *args, **keywords: self
    sys.argv = [path]
    sys.path[:0] = [str(Path(path).parent), *folders]
    runpy.run_path(path, run_name="__main__")


def answer(job):
    start = time.process_time()
    try:
        result = first_call(job) if "call" in job else judge(job)
    except Exception as error:
        result = {"error": f"{type(error).__name__}: {str(error).strip()[:400]}"}
        frames = traceback.extract_tb(error.__traceback__)
        own = [frame.line for frame in frames if frame.filename == job.get("judge")]
        if isinstance(error, AssertionError) and own and own[-1].startswith("assert "):
            result["own_assertion"] = True
    return {**result, "seconds": round(time.process_time() - start, 2)}


if __name__ == "__main__":
    in_child = runpy.run_path(str(Path(__file__).parent.parent / "forking.py"))["in_child"]
    answers = os.fdopen(os.dup(1), "w")
    for stream in (1, 2):
        os.dup2(os.open(os.devnull, os.O_WRONLY), stream)
    import tilelang
    import torch

    torch.randn(2, device="meta").add(1)  # it imports much, which each child would do again
    with suppress(Exception):  # the first error loads the tables for backtraces
        tilelang.tvm.target.Target("none-such")
    for job in map(json.loads, sys.stdin):
        for package in job.get("packages", ()):
            sys.path[:0] = (each for each in job["folders"] if each not in sys.path)
            with suppress(Exception):  # the child reports it
                import_module(package)
        print(in_child(answer, job, TIMEOUT), file=answers, flush=True)
