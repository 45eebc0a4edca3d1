"""Asks a real TVM, from 0.19 on. It runs in that TVM's own interpreter.

usage: main.py write|tune|find|apply|replay|load FOLDER...

Its last line is a JSON list, with an answer for each folder.
"""

import json
import os
import signal
import sys
from contextlib import suppress
from pathlib import Path

os.environ["TVM_NUM_THREADS"] = "1"

import functions
import numpy as np
import tvm

if functions.MINOR >= 24:
    from tvm.s_tir import Schedule
    from tvm.s_tir import meta_schedule as ms
else:
    from tvm import meta_schedule as ms
    from tvm.tir import Schedule

CPU = tvm.target.Target({"kind": "llvm", "num-cores": 1})
TUNED = ("matmul", "convolution")


def database(folder, *, create=False):
    return ms.database.JSONDatabase(work_dir=str(folder), allow_missing=create)


def write(folder):
    """One record for each function, scheduled by hand."""
    db = database(folder, create=True)
    for name, build in functions.modules():
        module = build()
        schedule = Schedule(module)
        fetch = getattr(schedule, "get_sblock", None) or schedule.get_block
        block = schedule.get_child_blocks(fetch("root"))[-1]
        if name == "matmul":
            cache = schedule.cache_read(block, 0, "local")
            schedule.transform_layout(cache, ("write", 0), lambda i, k: (k // 8, i, k % 8))
            schedule.transform_block_layout(block, lambda i, j, k: (j, i, k))
        schedule.split(schedule.get_loops(block)[0], [None, 4])
        workload = db.commit_workload(module)
        db.commit_tuning_record(ms.database.TuningRecord(schedule.trace, workload, [1e-5], CPU))
    return len(db)


def tune(folder):
    """Real tuning runs, and what the best schedules compute."""
    modules = dict(functions.modules())
    for name in TUNED:
        ms.tune_tir(
            modules[name](),
            CPU,
            str(folder),
            max_trials_global=2,
            builder=ms.builder.LocalBuilder(max_workers=1, timeout_sec=300),
            runner=ms.runner.LocalRunner(timeout_sec=300),
            cost_model="random",
            strategy="replay-trace",
            seed=1,
            num_tuning_cores=1,
        )
    return find(folder, TUNED)


def find(folder, names=None):
    """For each function built afresh: None if it has no record, else what its schedule computes."""
    db, found = database(folder), {}
    for name, build in functions.modules():
        if names is None or name in names:
            schedule = db.query_schedule(build(), CPU, "main")
            found[name] = schedule and (compute(schedule.mod) if name in TUNED else [])
    return found


def compute(module):
    random = np.random.RandomState(0)
    tensor = getattr(tvm.runtime, "tensor", None) or tvm.nd.array
    shapes = [list(map(int, a.shape)) for a in ms.arg_info.ArgInfo.from_entry_func(module)]
    arguments = [tensor(random.rand(*shape).astype("float32")) for shape in shapes]
    build = tvm.tirx.build if functions.MINOR >= 24 else tvm.build
    build(module, target="llvm")["main"](*arguments)
    return arguments[-1].numpy().ravel().tolist()


def apply(folder):
    """Whether Relax's own pass schedules `matmul` from the database."""
    from tvm import relax

    function = dict(functions.modules())["matmul"]()["main"].without_attr("global_symbol")
    with CPU, database(folder):
        module = relax.transform.MetaScheduleApplyDatabase()(tvm.IRModule({"matmul": function}))
    return bool(module["matmul"].attrs.get("tirx.is_scheduled"))


def replay(folder):
    """How many records load, replay, and are answered for."""
    db = database(folder)
    records = db.get_all_tuning_records()
    for record in records:
        record.trace.apply_to_schedule(Schedule(record.workload.mod), remove_postproc=False)
    answers = [db.query_schedule(r.workload.mod, r.target or CPU, "main") for r in records]
    return {"records": len(records), "answered": sum(answer is not None for answer in answers)}


def load(folder):
    """Why the database does not load, or None. A child tries, as some faults end the process."""
    reader, writer = os.pipe()
    if not (child := os.fork()):
        os.dup2(os.open(os.devnull, os.O_WRONLY), 2)
        signal.signal(signal.SIGSEGV, signal.SIG_DFL)
        signal.alarm(60)
        try:
            database(folder)
        except Exception as error:
            os.write(writer, repr(error)[-300:].encode(errors="replace"))
        os._exit(0)
    os.close(writer)
    with os.fdopen(reader, errors="replace") as pipe:
        message = pipe.read()
    status = os.waitpid(child, 0)[1]
    return f"signal {os.WTERMSIG(status)}" if os.WIFSIGNALED(status) else message or None


if __name__ == "__main__":
    action = {f.__name__: f for f in (write, tune, find, apply, replay, load)}[sys.argv[1]]
    if action is load:
        with suppress(Exception):  # the first error is slow, so have it before forking
            tvm.target.Target({"kind": "none"})
    answers = [action(Path(folder)) for folder in sys.argv[2:]]
    print("\n" + json.dumps(answers))
