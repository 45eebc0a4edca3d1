import codecs
import copy
import json
import os
import re
import shutil
from contextlib import redirect_stderr

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from irlint.cli import progress
from irlint.cli.main import main
from irlint.engine import Engine
from irlint.project.files import file_source
from irlint.project.settings import Overrides
from irlint_checks.tuning.files import RECORD_FILE, WORKLOAD_FILE
from irlint_grammars.source import Source
from support.paths import EXAMPLES, PUBLISHED, needs_published

EXAMPLE = EXAMPLES / "tuning_split"
RECORDS = (EXAMPLE / RECORD_FILE).read_bytes().replace(b'"v6"],[1]', b'"v6"],[1,0]')
WORKLOADS = (EXAMPLE / WORKLOAD_FILE).read_bytes()


def check(records, workloads=WORKLOADS, name=RECORD_FILE, release="0.19"):
    """Checks the file of that name, with the other beside it."""
    contents = {WORKLOAD_FILE: workloads, RECORD_FILE: records}
    contents.setdefault(name, records)
    files = {f"/db/{key}": Source.from_bytes(f"/db/{key}", data) for key, data in contents.items()}
    overrides = Overrides.parse("the test", toolchains=[f"tvm={release}"], isolated=True)
    checked = Engine(overrides, files).check(files[f"/db/{name}"])
    checked.findings = [checked.with_fixes(finding) for finding in checked.findings]
    assert checked.notices == []
    return checked


def rules(checked):
    return [finding.rule.removeprefix("tuning/") for finding in checked.findings]


def test_fix_repairs_the_example_and_keeps_its_line_ends(irlint, tmp_path):
    records = shutil.copytree(EXAMPLE, tmp_path / "db") / RECORD_FILE
    records.write_bytes(records.read_bytes().replace(b"\n", b"\r\n"))
    assert irlint("check").status == 1
    assert irlint("check", "--fix").status == 0
    assert records.read_bytes() == RECORDS.replace(b"\n", b"\r\n")


@pytest.mark.parametrize(
    "flags", [(), ("--unsafe-fixes",), ("--ignore=tuning/unusable-workload-file",)]
)
def test_fix_never_leaves_half_a_migration(irlint, tmp_path, flags):
    (tmp_path / RECORD_FILE).write_bytes(RECORDS)
    (tmp_path / WORKLOAD_FILE).write_bytes(WORKLOADS)
    assert irlint("check", "--toolchain=tvm=0.19").status == 0
    result = irlint("check", "--toolchain=tvm=0.27", "--fix", *flags)
    assert (result.status, (tmp_path / RECORD_FILE).read_bytes()) == (1, RECORDS)
    assert "`irlint migrate`" in result.out
    assert ("would then load on no release" in result.err) == ("--unsafe-fixes" in flags)


@needs_published
def test_the_database_of_the_stable_diffusion_report(irlint, tmp_path):
    shutil.copyfile(
        PUBLISHED / "tuning/data/web-stable-diffusion" / RECORD_FILE, tmp_path / RECORD_FILE
    )
    found = irlint("check", "--toolchain=tvm=0.17", "--output-format=json").json
    lines = [finding["line"] for finding in found if finding["severity"] == "error"]
    assert (len(lines), set(lines)) == (1129, set(range(1, 293)))
    assert irlint("check", "--toolchain=tvm=0.17", "--fix").status == 0


@pytest.mark.parametrize(
    ("records", "expected"),
    [
        (b"", []),
        (RECORDS.replace(b",", b", \t"), []),
        (RECORDS.replace(b"\n", b"\r\r\n"), []),
        (RECORDS.replace(b"\n", b"\r"), ["lost-record", "missing-newline"]),
        (RECORDS + b"\n", ["line-syntax"]),
        (codecs.BOM_UTF8 + RECORDS, ["unreadable-file"]),
        (RECORDS.decode().encode("utf-16"), ["unreadable-file"]),
        (RECORDS + b"\0" * 512, ["line-syntax"]),
        (WORKLOADS, ["malformed-record"]),
    ],
    ids=range(9),
)
def test_files_as_tools_save_them(records, expected):
    assert rules(check(records)) == expected


def test_a_damaged_workload_file_is_not_blamed_on_the_records():
    checked = check(RECORDS.replace(b"[0,[[[", b"[1,[[["), b"<<<<<<< HEAD\n" + WORKLOADS)
    assert rules(checked) == ["unusable-workload-file"]


@pytest.mark.parametrize(
    "text",
    [
        b"[0,[[[1.5,2.5],[3,4]]]]\n",
        b'{"input": ["What is 2 + 2?"], "output": "4"}\n',
        b'["key","' + b"QUJD" * 40 + b'"]\n',
    ],
)
def test_other_json_is_not_a_database(text):
    assert check(text, name="data.jsonl").report is None


def test_a_database_is_recognised_under_any_name():
    assert rules(check(RECORDS, name="best.log", release="0.27"))[0] == "unknown-instruction"
    assert rules(check(WORKLOADS, name="modules.log", release="0.27")) == ["workload-format"]


def test_hover_names_the_workload_the_target_the_time_and_the_attributes():
    checked = check(RECORDS)
    column = RECORDS.index(b'"Split"')
    (text,) = (
        note.text
        for note in checked.report.notes()
        if note.location.span.start <= (1, column) < note.location.span.end
    )
    assert text.splitlines() == [
        "Instruction 4: l7, l8 = Split(l5, None, v6, preserve_unit_iters=1, disable_predication=0)",
        "",
        "Workload 0: main(latents: float32[1, 4, 64, 64], scaled: float32[1, 4, 64, 64]), "
        "with the block scaled",
        "Target: metal",
        "Time: 31 µs",
    ]


ANYTHING = st.sampled_from(
    [None, True, -1, 0, 2**70, 10**400, 0.5, "", "l1", "b0", "v6", "None", "{}", [], [[]], {}, [1]]
)


@settings(max_examples=300)
@given(st.lists(st.tuples(st.lists(st.integers(0, 50), max_size=5), ANYTHING), max_size=3))
def test_no_record_crashes_a_rule_a_fix_or_hover(changes):
    record = json.loads(RECORDS.splitlines()[0])
    for way, value in changes:
        # A short way leads into the time, the target or the arguments; a long one, the trace.
        holder, key = record[1], max(3 - len(way), 0)
        for turn in way:
            if isinstance(holder[key], list) and holder[key]:
                holder, key = holder[key], turn % len(holder[key])
        holder[key] = copy.deepcopy(value)
    list(check(json.dumps(record).encode() + b"\n").report.notes())


def test_a_file_is_read_without_being_held(tmp_path):
    path = tmp_path / RECORD_FILE
    path.write_bytes(RECORDS * 50)
    source = file_source(path)
    checked = Engine(Overrides.parse("the test", toolchains=["tvm=0.27"])).check(source)
    assert checked.with_fixes(checked.findings[-1]).fixes
    assert "data" not in vars(source)


def test_a_terminal_shows_the_progress_of_a_large_file(tmp_path, monkeypatch):
    path = tmp_path / RECORD_FILE
    path.write_bytes(RECORDS * 100)
    monkeypatch.setattr(progress, "MIN_BYTES", 0)
    monkeypatch.setattr(progress, "INTERVAL_SECONDS", 0)
    screen, device = os.openpty()
    with os.fdopen(device, "w") as terminal, redirect_stderr(terminal):
        assert main(["check", str(path), "--toolchain=tvm=0.19"]) == 0
        os.write(device, b"end")
        shown = b""
        while not shown.endswith(b"end"):
            shown += os.read(screen, 4096)
    os.close(screen)
    percents = [int(number) for number in re.findall(rb"(\d+)% of", shown)]
    assert percents == sorted(percents)
    assert percents[0] < 50 < percents[-1]
    assert shown.endswith(b"\r\x1b[Kend")
