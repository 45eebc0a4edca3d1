import base64
import json
import shutil

import pytest

from irlint_checks.tuning.files import RECORD_FILE, WORKLOAD_FILE
from irlint_checks.tuning.graph import pack
from support.paths import EXAMPLES, ROOT

EXAMPLE = EXAMPLES / "tuning_split"
FIRST, SECOND = (EXAMPLE / RECORD_FILE).read_text().splitlines(keepends=True)
WORKLOAD = (EXAMPLE / WORKLOAD_FILE).read_text()


@pytest.fixture
def db(tmp_path):
    return shutil.copytree(EXAMPLE, tmp_path / "db", ignore=shutil.ignore_patterns("*.toml"))


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


def records(folder):
    return [json.loads(line) for line in (folder / RECORD_FILE).read_text().splitlines()]


def altered(old, new):
    """The example's workload line with some text of its graph replaced."""
    shash, blob = json.loads(WORKLOAD)
    text = base64.b64decode(blob)[8:].decode()
    assert old in text
    return json.dumps([shash, pack(text.replace(old, new))]) + "\n"


def of_workload(index, record):
    return record.replace("[0,", f"[{index},", 1)


@pytest.mark.parametrize("release", ["0.25", "0.26.0", "0.27.0.post1"])
def test_in_place_keeps_the_originals_checks_clean_and_settles(irlint, db, release):
    before = contents(db)
    assert irlint("migrate", db, f"--to=tvm={release}").status == 0
    after = contents(db)
    assert {name: after[f"{name}.bak"] for name in before} == before
    assert irlint("check", f"--toolchain=tvm={release}", "--output-format=json").json == []
    assert "Nothing to change" in irlint("migrate", db, f"--to=tvm={release}").out
    assert contents(db) == after


def test_output_and_diff_leave_the_source_alone(irlint, db, tmp_path):
    before = contents(db)
    diff = irlint("migrate", db / RECORD_FILE, "--to=tvm=0.27", "--diff")
    assert (diff.status, diff.out.count("\n+++ ")) == (1, 2)
    for _ in range(2):
        assert irlint("migrate", ".", "--to=tvm=0.27", "--output=new").status == 0
    assert contents(db) == before
    assert [path.name for path in (tmp_path / "new").iterdir()] == ["db"]
    assert contents(tmp_path / "new/db").keys() == before.keys()


def test_what_cannot_be_migrated_is_listed_and_the_rest_is_renumbered(irlint, db):
    (db / WORKLOAD_FILE).write_text(altered('"tir.Mul"', '"tir.Prefetch"') + WORKLOAD + WORKLOAD)
    separated = SECOND.replace(
        '["EnterPostproc",[],[],[]]', '["SetAxisSeparator",["b0"],[0,0,[1]],[]]'
    )
    lines = [FIRST, of_workload(1, FIRST), of_workload(1, separated), of_workload(2, SECOND)]
    (db / RECORD_FILE).write_text("".join(lines) + FIRST[:40])
    run = irlint("migrate", db, "--to=tvm=0.27")
    assert run.status == 1
    assert [line for line in run.out.splitlines() if "left out" in line] == [
        f"db/{WORKLOAD_FILE}:1:1: left out: this workload has a node of type `Prefetch`, "
        "which has no counterpart in TVM 0.27",
        f"db/{RECORD_FILE}:1:1: left out: its workload, 0, is left out",
        f"db/{RECORD_FILE}:3:1: left out: `SetAxisSeparator` was removed after 0.25 "
        "and does not exist on TVM 0.27",
        f"db/{RECORD_FILE}:5:1: left out: this record is cut off after 40 characters",
    ]
    assert [record[0] for record in records(db)] == [0, 0]
    assert irlint("check", "--toolchain=tvm=0.27", "--output-format=json").json == []


def test_damage_that_loses_nothing_is_mended(irlint, db):
    old_target = FIRST.replace('"kind"', '"runtime":"c","system-lib":true,"kind"')
    text = "\ufeff" + old_target + "\n" + FIRST.rstrip() + SECOND.rstrip() + " # best"
    (db / RECORD_FILE).write_text(text, encoding="utf-8")
    assert irlint("migrate", db, "--to=tvm=0.27").status == 0
    first, second, third = (db / RECORD_FILE).read_text().splitlines(keepends=True)
    assert first == second
    assert third.endswith(" # best\n")


@pytest.mark.parametrize(
    ("workloads", "reason"),
    [
        ("version https://git-lfs.github.com/spec/v1\n", "Git LFS pointer"),
        ("<<<<<<< HEAD\n" + WORKLOAD, "indexes are in doubt"),
        (WORKLOAD[:500], "is cut off"),
        ((ROOT / "tests/tuning/data/sum-0.27.txt").read_text(), "only goes forward"),
        (altered("scaled", "other"), "no record can be kept"),
    ],
    ids=["pointer", "conflict", "cut off", "newer", "another workload"],
)
def test_nothing_is_written_where_nothing_can_be_done(irlint, db, workloads, reason):
    (db / WORKLOAD_FILE).write_text(workloads)
    before = contents(db)
    run = irlint("migrate", db, "--to=tvm=0.26")
    assert (run.status, contents(db)) == (2, before)
    assert reason in run.err


def test_records_alone_are_migrated_with_a_word_about_their_workloads(irlint, db):
    (db / WORKLOAD_FILE).unlink()
    run = irlint("migrate", db, "--to=tvm=0.27")
    assert (run.status, records(db)[0][1][0][0][0][0]) == (1, "GetSBlock")
    assert "must be migrated too" in run.out


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["db", "--to=tvm=0.19"], "choose `tvm=0.25`, `tvm=0.26` or `tvm=0.27`"),
        (["db", "--to=0.27"], "cannot migrate to `0.27`"),
        (["db", "--to=tvm=0.27", "--output=db"], "the folder of the originals"),
        (["nowhere", "--to=tvm=0.27"], "No such file"),
        (["empty", "--to=tvm=0.27"], "no tuning database or TVMScript"),
    ],
)
def test_bad_usage(irlint, db, tmp_path, arguments, message):
    (tmp_path / "empty").mkdir()
    run = irlint("migrate", *arguments)
    assert run.status == 2
    assert message in run.err
