"""MetaSchedule databases: loads and replays every record. A run builds each workload's best."""

from __future__ import annotations

import json
import os
import tempfile
from bisect import bisect_left
from collections.abc import Callable
from contextlib import suppress
from importlib import import_module
from pathlib import Path
from typing import Any

from ..attempt import Attempt, Empty
from ..lacks import text_of
from ..messages import counted
from . import tvm as shared

warm_up = shared.warm_up


def prepare(attempt: Attempt) -> None:
    shared.prepare(attempt)
    _meta_schedule()


def validate(attempt: Attempt) -> str:
    names = attempt.task.options["workloads"], attempt.task.file
    workloads, records = (attempt.files / name for name in names)
    nothing = _written([])
    _load_or_locate(attempt, names[0], lambda path: _load(path, nothing))
    database = _load_or_locate(attempt, names[1], lambda path: _load(workloads, path))
    loaded = list(database.get_all_tuning_records())
    attempt.enter("replay")
    for record in loaded:
        _schedule(record)
    if attempt.task.run:
        return _run(attempt, loaded, records)
    return f"replayed {counted(len(loaded), 'record')}"


def _meta_schedule() -> Any:
    package = shared.s_tir().__name__
    return import_module(
        "tvm.meta_schedule" if package == "tvm.tir" else f"{package}.meta_schedule"
    )


def _load(workloads: Path, records: Path) -> Any:
    def load() -> Any:
        database = _meta_schedule().database.JSONDatabase
        return database(str(workloads), str(records), allow_missing=False)

    try:
        return load()
    except Exception as error:
        if "TensorIntrin" not in text_of(error):
            raise
    # The script that uses such records imports the intrinsics, which is too slow to do always.
    for family in ("cuda", "rocm", "x86", "arm_cpu", "metal", "hexagon"):
        with suppress(Exception):
            import_module(f"{shared.s_tir().__name__}.tensor_intrin.{family}")
    return load()


def _load_or_locate(attempt: Attempt, name: str, load: Callable[[Path], Any]) -> Any:
    """Loads a file, or fails as its first bad line does. TVM may crash, and rarely names one."""
    path = attempt.files / name
    if _fails(lambda: load(path)):
        lines = _lines(path)

        class Prefixes:
            def __getitem__(self, index: int) -> bool:
                return _fails(lambda: load(_written(lines[: index + 1])))

        bad = bisect_left(Prefixes(), True, 0, max(len(lines) - 1, 0))
        attempt.tell(frames=[(name, bad + 1)])
        try:
            load(_written(lines[: bad + 1]))
        except Exception as error:
            if "(not rendered)" in text_of(error):
                _explain(attempt, json.loads(lines[bad]))
            raise
    return load(path)


def _explain(attempt: Attempt, record: Any) -> None:
    """Raises the reason for a schedule error, which a database keeps to itself."""
    line = _lines(attempt.files / attempt.task.options["workloads"])[record[0]]
    module = _meta_schedule().database.Workload.from_json(json.loads(line)).mod
    schedule = shared.s_tir().Schedule(module)
    shared.s_tir().schedule.Trace.apply_json_to_schedule(record[1][0], schedule)


def _fails(work: Callable[[], object]) -> bool:
    pid = os.fork()
    if pid == 0:
        status = 1
        try:
            os.dup2(os.open(os.devnull, os.O_WRONLY), 2)
            work()
            status = 0
        finally:
            os._exit(status)
    return os.waitpid(pid, 0)[1] != 0


def _lines(path: Path) -> list[bytes]:
    with path.open("rb") as stream:
        return list(stream)


def _written(lines: list[bytes]) -> Path:
    path = Path(tempfile.gettempdir(), "part.json" if lines else "empty.json")
    path.write_bytes(b"".join(lines))
    return path


def _schedule(record: Any) -> Any:
    schedule = shared.s_tir().Schedule(record.workload.mod)
    record.trace.apply_to_schedule(schedule, remove_postproc=False)
    return schedule


def _run(attempt: Attempt, loaded: list[Any], records: Path) -> str:
    """Runs what a look-up would give: the fastest record of each workload."""
    best: list[Any] = []
    for record in loaded:  # they come fastest first
        measured = record.run_secs and min(map(float, record.run_secs)) < 1e10
        if measured and not any(record.workload.same_as(other.workload) for other in best):
            best.append(record)
    ran = compared = 0
    for record in best:
        target = record.target or shared.make_target(attempt.task.target or "llvm")
        device = shared.device_for(target)
        if device is None:
            attempt.note(f"records for {shared.target_name(target)} were not run: no such device")
            continue
        attempt.tell(target=shared.target_name(target), frames=_place(attempt, record, records))
        attempt.enter("compile")
        module = _schedule(record).mod
        func = module["main"].with_attr("global_symbol", "main")
        library = shared.builder().build(func, target=target)
        if results := shared.run_function(attempt, "main", func, library, device):
            ran += 1
            compared += shared.compare_unscheduled(results, "main", record.workload.mod["main"])
    if not ran:
        raise Empty("none of its records can be run on this runner")
    return f"ran {counted(ran, 'record')}, of which {compared} matched the unscheduled function"


def _place(attempt: Attempt, record: Any, records: Path) -> list[tuple[str, int]]:
    """A record's line, known by its times, since the database does not keep its order."""
    times = [float(seconds) for seconds in record.run_secs]
    for number, line in enumerate(_lines(records), 1):
        with suppress(ValueError, TypeError, LookupError):
            if json.loads(line)[1][1] == times:
                return [(attempt.task.file, number)]
    return []
