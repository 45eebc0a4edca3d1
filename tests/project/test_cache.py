"""The cache changes how long a check takes, and nothing else."""

import json
import os
import random
import resource
import sqlite3
from pathlib import Path

import pytest

from irlint.project import cache
from irlint.project.files import file_source
from irlint.project.result import Result
from irlint_checks.core.analysis import Cancelled
from support.kernels import FACTORY, LOOP, OLD

MODULES = ("a", "b", "c", "d", "pkg/__init__", "pkg/a", "pkg/b", "src/a")


def some_module(choose):
    other = choose.choice(["a", "b", "c", "d", "pkg", "pkg.a", "pkg.b"])
    threads = choose.choice([96, 128, 160])
    return choose.choice(
        [
            FACTORY,
            f"{FACTORY}stage({threads})\n",
            f"from {other} import N\n{FACTORY}stage(N)\n",
            f"N = {threads}\n",
            f"from {other} import *\n",
            f"from {other} import stage\nstage({threads})\n",
            f"import {other}\ndef stage(n):\n    return {other}.stage(n + 32)\n",
            f"from . import a\nN = {threads}\na.stage(N)\n",
            f"from {other} import stage, N\nstage(N\n",
            "import tilelang.language as T\nT.Parallel = print\n",
        ]
    )


def change(root, choose):
    path, other = (root / f"{name}.py" for name in choose.sample(MODULES, 2))
    action = choose.random()
    for folder in (path.parent, other.parent):
        folder.mkdir(exist_ok=True)
    if action < 0.1:
        path.unlink(missing_ok=True)
    elif action < 0.25 and path.exists():
        path.replace(other)
    elif action < 0.3:
        (root / "irlint.toml").write_text(
            choose.choice(["", 'exclude = ["b.py"]', 'src = ["pkg"]'])
        )
    else:
        path.write_text("\n" * choose.randrange(2) + some_module(choose))


@pytest.mark.parametrize("seed", range(8))
def test_cold_cached_and_incremental_runs_agree(project, seed):
    choose, found = random.Random(seed), 0
    for _ in range(12):
        change(project.root, choose)
    for _ in range(30):
        change(project.root, choose)
        cold = project.output(cache=False)
        assert project.output(order=lambda paths: choose.sample(paths, len(paths))) == cold
        assert project.output() == cold
        assert project.evaluated == []
        found += sum(len(findings) for findings, _ in cold.values())
    assert found


def test_only_what_an_edit_reaches_is_checked_again(project):
    caller = "from k import stage\nstage(128)\n"
    project.write(k=FACTORY, run=caller, other=LOOP, plain="import os")
    project.check()
    assert sorted(project.evaluated) == ["k.py", "other.py", "run.py"]
    project.write(run=f"{caller}x = 1", plain="import sys")
    project.check()
    assert project.evaluated == ["run.py"]
    project.write(run=caller.replace("128", "64"))
    project.check()
    assert project.evaluated == ["run.py", "k.py"]


def test_a_result_survives_json(project):
    project.write(k=FACTORY, run="import k\nk.stage(96)")
    for result in project.check().values():
        copy = Result.from_json(json.loads(json.dumps(result.to_json())))
        assert copy._replace(reads=()) == result._replace(reads=())
        assert [f.fixes for f in copy.findings] == [f.fixes for f in result.findings] != []


def test_the_number_of_workers_changes_nothing(project, irlint):
    project.write(
        k=FACTORY, **{f"run{n}": f"import k\nk.stage({32 * (n % 9 + 1)})" for n in range(70)}
    )
    command = "check", OLD, "--no-cache", "--output-format=json"
    alone = irlint(
        *command, preexec_fn=lambda: os.sched_setaffinity(0, [min(os.sched_getaffinity(0))])
    )
    assert irlint(*command).json == alone.json != []


def database():
    return Path(os.environ["IRLINT_CACHE_DIR"], "results.sqlite")


def scrambled(data):
    choose, data = random.Random(0), bytearray(data)
    for position in choose.sample(range(100, len(data)), len(data) // 50):
        data[position] ^= 0x55
    return data


@pytest.mark.parametrize(
    "damage", [lambda data: b"", lambda data: data[:5000], lambda data: b"x" * len(data), scrambled]
)
def test_a_damaged_cache_costs_only_time(project, damage):
    project.write(k=FACTORY, run="import k\nk.stage(96)")
    expected = project.output()
    database().write_bytes(damage(database().read_bytes()))
    assert [project.output() for _ in range(3)] == [expected] * 3
    assert project.evaluated == []


@pytest.mark.parametrize("trouble", ["full", "no folder", "read-only", "locked"])
def test_a_cache_that_cannot_be_written_costs_only_time(project, irlint, monkeypatch, trouble):
    project.write(k=LOOP)
    expected, limit = irlint("check", OLD), resource.RLIM_INFINITY
    project.write(plain="")
    (project.root / "k.py").write_text(f"{LOOP}# edited\n")
    other = sqlite3.connect(database())
    if trouble == "full":
        limit = 1
    elif trouble == "no folder":
        monkeypatch.setenv("IRLINT_CACHE_DIR", str(project.root / "plain.py/cache"))
    elif trouble == "locked":
        other.execute("BEGIN IMMEDIATE")
    else:
        # Permissions do not stop root, but this byte of the header does.
        with database().open("r+b") as file:
            file.seek(18)
            file.write(b"\x09")
    run = irlint(
        "check", OLD, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (limit, limit))
    )
    other.close()
    assert run == expected


def test_the_cache_is_bounded(project, monkeypatch):
    monkeypatch.setattr(cache, "MAX_BYTES", 200_000)
    store = cache.Cache(on_disk=True)
    for number in range(200):
        store.put(random.Random(number).randbytes(5000).hex(), number)
        store.save()
    assert database().stat().st_size < 300_000
    assert (store.get(0), bool(store.get(199))) == (None, True)


def test_no_cache_writes_none(project, irlint):
    project.write(k=LOOP)
    assert irlint("check", OLD, "--no-cache").status == 1
    assert not database().parent.exists()


def test_a_check_is_cancelled_in_mid_evaluation(project):
    project.write(k=f"{FACTORY}for n in range(200):\n    stage(32 * n)\n")
    looks = iter([False, False, True])
    with pytest.raises(Cancelled):
        project.engine().check(file_source(project.root / "k.py"), (), lambda: next(looks))
