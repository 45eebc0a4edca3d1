"""Migrates what older TVM releases wrote, and asks a real newer one about the result."""

import json
import shutil
import subprocess

import pytest

from irlint import migration
from irlint.engine import Engine
from irlint.project.files import file_source
from irlint.project.settings import Overrides
from irlint_checks.core.finding import Severity
from irlint_checks.tuning.files import RECORD_FILE, WORKLOAD_FILE
from support.compilers import installed, needs
from support.paths import PUBLISHED, REFERENCE, ROOT, needs_published

DESTINATIONS = [pytest.param(r, marks=needs("tvm", r)) for r in ("0.25", "0.26", "0.27")]
FUNCTIONS = 23


@pytest.fixture(scope="module")
def old(tmp_path_factory):
    folder = tmp_path_factory.mktemp("old")
    shutil.unpack_archive(ROOT / "tests/tuning/data/databases.tar.xz", folder, filter="data")
    return folder


def migrated(source, release, parent):
    """A new folder with the whole database, in which irlint finds nothing."""
    output = parent / source.name
    engine = Engine(Overrides.parse("the test", toolchains=[f"tvm={release}"], isolated=True))
    destination = migration.destination(f"tvm={release}")
    rewrites = migration.plan(engine, file_source(source / RECORD_FILE), destination)
    done = migration.write(rewrites, lambda path: output / path.rpartition("/")[2])
    assert done.leftovers == []
    for name in (RECORD_FILE, WORKLOAD_FILE):
        checked = engine.check(file_source(output / name))
        assert [f for f in checked.findings if f.severity > Severity.INFO] + checked.notices == []
    return output


def ask(release, action, folders):
    python = installed("tvm", release) / "bin/python"
    command = [python, ROOT / "tests/tuning/tvm_side/main.py", action, *folders]
    done = subprocess.run(command, capture_output=True, text=True, timeout=900)
    assert done.returncode == 0, done.stderr[-2000:]
    return json.loads(done.stdout.splitlines()[-1])


def test_every_old_format_migrates_whole(old, tmp_path):
    for source in (old / "write").iterdir():
        records = migrated(source, "0.27", tmp_path) / RECORD_FILE
        assert len(records.read_text().splitlines()) == FUNCTIONS


@pytest.mark.parametrize("release", DESTINATIONS)
def test_every_function_built_afresh_is_found(old, tmp_path, release):
    sources = sorted(source for source in (old / "write").iterdir() if source.name < release)
    for found in ask(release, "find", [migrated(s, release, tmp_path) for s in sources]):
        assert len(found) == FUNCTIONS
        assert [name for name, schedule in found.items() if schedule is None] == []


@needs("tvm", "0.27")
def test_tuned_schedules_compute_what_they_did(old, tmp_path):
    sources = sorted((old / "tune").iterdir())
    folders = [migrated(source, "0.27", tmp_path) for source in sources]
    for source, found in zip(sources, ask("0.27", "find", folders), strict=True):
        (before,) = json.loads((source / "results.txt").read_text())
        assert before.keys() == {"matmul", "convolution"}
        for name, numbers in before.items():
            assert found[name] == pytest.approx(numbers, rel=1e-6)
    assert ask("0.27", "apply", folders) == [True, True]


@needs_published
@needs("tvm", "0.27")
def test_published_databases_load_replay_and_answer(tmp_path):
    sources = [path.parent for path in sorted(PUBLISHED.glob(f"tuning/data/**/{WORKLOAD_FILE}"))]
    sources.append(REFERENCE / "tuning/cases/attr_count_05")  # from TVM 0.9
    counts = [len((source / RECORD_FILE).read_bytes().splitlines()) for source in sources]
    answers = ask("0.27", "replay", [migrated(source, "0.27", tmp_path) for source in sources])
    assert answers == [{"records": count, "answered": count} for count in counts]
