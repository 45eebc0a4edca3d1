"""What travels to a runner, and where and when each job runs."""

import os
import zlib

import pytest

from support.compilers import installed, needs
from support.library import write

RUN = ("validate", "--run", "--runner=far", "--output-format=json")
MEET = """import os, pathlib, time, ttnn
notes = pathlib.Path(os.environ["NOTES"])
notes.with_name("{me}").touch()
while not notes.with_name("{other}").exists():
    time.sleep(0.05)
"""


def test_modules_and_data_travel(remote, irlint, tmp_path):
    weights = os.urandom(3 << 20)
    crc = zlib.crc32(weights)
    main = f"""import ttnn, zlib
from pathlib import Path
from kernels.tiles import check
assert zlib.crc32((Path(__file__).parent / "data" / "w.bin").read_bytes()) == {crc}
assert not Path("unrelated" + ".txt").exists()
check(96)
"""
    tiles = "from .limits import MOST\n\ndef check(n):\n    assert n <= MOST, 'too many'\n"
    files = {"main.py": main, "kernels/__init__.py": "", "kernels/tiles.py": tiles}
    write(
        tmp_path, files | {"kernels/limits.py": "MOST = 64", "data/w.bin": "", "unrelated.txt": ""}
    )
    (tmp_path / "data/w.bin").write_bytes(weights)
    [finding] = irlint(*RUN, "main.py").json
    assert (finding["file"], finding["line"]) == ("main.py", 6)
    assert finding["message"].startswith("AssertionError: too many (ttnn 0.81.1")
    assert [(r["file"], r["line"]) for r in finding["related"]] == [("kernels/tiles.py", 4)]


def test_file_names_are_never_code(remote, irlint, tmp_path):
    name = "-a b'\"; touch $NOTES $(touch $NOTES) `touch $NOTES`\n\u00e9*.py"
    write(tmp_path, {name: "import ttnn\nraise ValueError('reached')\n"})
    run = irlint(*RUN, "--", name)
    assert [(finding["file"], finding["line"]) for finding in run.json] == [(name, 2)]
    assert not remote.notes.exists()


@pytest.mark.parametrize("remote", ["ssh"], indirect=True)
def test_interpreter_path_is_never_code(remote, irlint, tmp_path):
    witness = tmp_path / "witness"
    remote.configure(python=f"touch {witness}; python3")
    assert irlint("runners").status == 2
    assert not witness.exists()


def test_one_job_at_a_time_on_a_device(remote, irlint, tmp_path):
    remote.configure(jobs=3)
    script = """import os, time, ttnn
os.mkdir(os.environ["NOTES"])
time.sleep(0.5)
os.rmdir(os.environ["NOTES"])
"""
    write(tmp_path, {f"{name}.py": script for name in "abc"})
    run = irlint(*RUN, ".", "--target=wormhole_b0")
    assert (run.status, len(run.json)) == (0, 3)
    assert [line[:5] for line in run.err.splitlines()[:3]] == ["[1/3]", "[2/3]", "[3/3]"]
    remote.assert_no_files()


@pytest.mark.parametrize("remote", ["dask"], indirect=True)
def test_jobs_go_to_their_devices_and_run_side_by_side(remote, irlint, tmp_path):
    remote.configure(timeout=60)
    for me, other in (("wormhole_b0", "blackhole"), ("blackhole", "wormhole_b0")):
        script = f"# irlint: target {me}\n{MEET.format(me=me, other=other)}"
        script += f"assert os.environ['XDG_CONFIG_HOME'].endswith('{me}')\n"
        write(tmp_path, {f"{me}.py": script})
    run = irlint(*RUN, ".")
    assert run.status == 0, run.err
    assert all(f" on {f['file'][:-3]}: " in f["message"] for f in run.json) and len(run.json) == 2


def test_missing_device(remote, irlint, tmp_path):
    (remote.notes.parent / "tilelang").mkdir()
    (remote.notes.parent / "tilelang/__init__.py").write_text("__version__ = '0.1.16'")
    write(tmp_path, {"k.py": "import tilelang\n"})
    run = irlint(*RUN, "k.py", "--target=sm_90")
    assert (run.status, run.json) == (2, [])
    assert "it has no sm_90 to run on" in run.err


@needs("tvm")
@pytest.mark.parametrize("remote", ["ssh"], indirect=True)
def test_targets_share_a_real_toolchain(remote, irlint, tmp_path):
    remote.configure(toolchains={"tvm": installed("tvm")}, jobs=2)
    kernel = """from tvm.script import tirx as T

@T.prim_func(s_tir=True)
def fill(a: T.Buffer(({0},), "float32")):
    for i in T.thread_binding({0}, thread="threadIdx.x"):
        a[i] = 1.0
"""
    write(tmp_path, {"wide.py": kernel.format(2048)})
    run = irlint(
        "validate", "wide.py", "--runner=far", "--target=sm_80,sm_90", "--output-format=json"
    )
    assert run.status == 1
    assert all(f"for {target} on `far`" in run.out for target in ("sm_80", "sm_90"))
    assert {finding["line"] for finding in run.json} == {5}


def test_runners_lists_what_each_has(remote, irlint):
    run = irlint("runners")
    listed = [line.split() for line in run.out.partition("far: ")[2].splitlines()]
    assert run.status == 0
    assert run.out.startswith("local: this machine (default)\n")
    assert ["ttnn", "0.81.1"] in [words[:2] for words in listed]
    assert ["device", "wormhole_b0"] in [words[:2] for words in listed]
    assert sum(words[0] == "worker" for words in listed) == 2 * (remote.kind == "dask")
