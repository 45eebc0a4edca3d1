"""Runs a project's tests in TileLang's own interpreter, with no GPU, and lowers what they build.

A job is a JSON line: `{"tests": [...], "file": PATH, "known": [...], "lower": 3}`. Of the kernels
in `file` whose digests are not `known`, the first few are lowered. The answer has all the digests,
and the first refusal with the test that met it. With `anywhere`, other files' kernels count too.
"""

import hashlib
import json
import os
import signal
import sys
import traceback
from collections import Counter
from contextlib import suppress
from pathlib import Path
from types import SimpleNamespace
from unittest import mock

sys.path.insert(0, str(Path(__file__).parents[2] / "server/irlint/runner"))
os.environ.update(TILELANG_DISABLE_CACHE="1", TORCHDYNAMO_DISABLE="1")
sys.dont_write_bytecode = True
TIMEOUT = 240


class Judge:
    """Also the plug-in for pytest."""

    def __init__(self, job, tell):
        self.job, self.tell = job, tell
        self.seen, self.cases, self.test = set(job["known"]), Counter(), None
        self.left, self.operations = job["lower"], 0
        self.recorder = SimpleNamespace(note_operation=self.note_operation, made_up=False)

    def note_operation(self, made_up):
        self.recorder.made_up |= made_up
        self.operations += 1
        if self.operations > 20_000:
            raise TimeoutError

    def pytest_collection_modifyitems(self, items):
        def is_wanted(item):
            self.cases[item.originalname] += 1
            return self.cases[item.originalname] <= self.job["cases"]

        items[:] = filter(is_wanted, items[:])

    def pytest_runtest_setup(self, item):
        self.test, self.operations, self.recorder.made_up = item.nodeid, 0, False

    def pytest_exception_interact(self, call):
        error = call.excinfo.value
        files = [frame.filename for frame in traceback.extract_tb(error.__traceback__)]
        is_traced = any("/tilelang/language/" in each for each in files)
        is_own_check = files[-1] == self.job["file"] and type(error) in (ValueError, AssertionError)
        if is_traced and self.job["file"] in files and not is_own_check and self.is_certain:
            self.refuse(error)

    @property
    def is_certain(self):
        return not (self.recorder.made_up or getattr(self.recorder, "tuned", None))

    def refuse(self, error):
        self.tell(error=f"{type(error).__name__}: {str(error).strip()[:300]}", test=self.test)
        os._exit(0)

    def compile(self, func=None, out_idx=None, *_, pass_configs=None, **__):
        place = getattr(getattr(func, "orig_func", None), "__code__", None)
        is_ours = place is None or place.co_filename == self.job["file"] or self.job["anywhere"]
        digest = is_ours and hashlib.sha256(func.script().encode()).hexdigest()[:12]
        if is_ours and self.is_certain and digest not in self.seen:
            self.seen.add(digest)
            self.tell(digest=digest)
            if self.job["lower"]:
                self.lower(func, pass_configs or {})
        return self.stand_in(func, out_idx)

    def lower(self, func, passes):
        config = {getattr(key, "value", key): value for key, value in passes.items()}
        self.tell(error="it crashed", test=self.test)
        try:
            with tilelang.tvm.transform.PassContext(opt_level=3, config=config):
                artifact = tilelang.lower(func, target=self.target)
            for kernel in artifact.device_mod.functions.values():
                threads, shared = launch_needs(kernel)
                if threads > self.job["max_threads"] or shared > self.job["shared_bytes"]:
                    raise OverflowError(f"cannot launch {threads} threads with {shared} bytes")
        except Exception as error:
            self.refuse(error)
        self.tell(error=None)
        self.left -= 1
        if not self.left:
            os._exit(0)

    def run(self):
        self.target = driver.target_named(self.job["target"])
        attempt = mock.Mock(task=SimpleNamespace(run=False, options=self.job))
        os.chdir(self.job["root"])
        sys.path[:0] = [self.job["root"], f"{self.job['root']}/src"]
        with driver.recording(attempt, self.target, self.recorder):
            jit = sys.modules["tilelang.jit"]
            self.stand_in, jit.cached = jit.cached, self.compile
            flags = ["-qs", "--tb=no", "--assert=plain", "-p", "no:cacheprovider", "-o", "addopts="]
            pytest.main([*flags, *self.job["tests"]], plugins=[self])


def in_child(job):
    reader, writer = os.pipe()
    if not (child := os.fork()):
        try:
            signal.alarm(TIMEOUT)
            Judge(job, lambda **event: os.write(writer, f"{json.dumps(event)}\n".encode())).run()
        finally:
            os._exit(0)
    os.close(writer)
    answer = {"digests": [], "error": None}
    with os.fdopen(reader) as pipe:
        for event in map(json.loads, pipe):
            answer["digests"] += filter(None, [event.pop("digest", None)])
            answer |= event
    timed_out = os.waitpid(child, 0)[1] & 127 == signal.SIGALRM
    return {"digests": [], "error": None} if timed_out else answer


if __name__ == "__main__":
    answers = os.fdopen(os.dup(1), "w")
    for stream in (1, 2):
        os.dup2(os.open(os.devnull, os.O_WRONLY), stream)
    import pytest
    import tilelang
    import torch._dynamo  # noqa: F401  (custom operators would import it in every child)
    from agent.drivers import tilelang as driver
    from agent.drivers.tilelang_lowering import launch_needs

    with suppress(ValueError):
        driver.warm_up()
    for line in sys.stdin:
        print(json.dumps(in_child(json.loads(line))), file=answers, flush=True)
