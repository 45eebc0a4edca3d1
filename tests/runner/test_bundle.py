"""Which files travel with a script."""

import subprocess

import pytest

from irlint.engine import Engine
from irlint.project.files import file_source
from irlint.project.settings import Overrides
from irlint.runner.data_files import named_files
from irlint.runner.jobs import prepare

FILES = (
    "pyproject.toml", ".env", "conftest.py", "configs/a.json", "src/lib/__init__.py",
    "src/lib/tiles.py", "src/lib/unused.py", "tvm/__init__.py", "run/data/w.npy", "run/data/b.npy",
)  # fmt: skip


@pytest.fixture
def job(tmp_path):
    for name in FILES:
        (tmp_path / "project" / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / "project" / name).touch()
    (tmp_path / "private").touch()
    (tmp_path / "project/run/link").symlink_to(tmp_path / "private")

    def make(text, *send):
        (path := tmp_path / "project/run/main.py").write_text(text)
        named = [tmp_path / "project" / name for name in send]
        return prepare(Engine(Overrides()), file_source(path), None, send=named)

    return make


@pytest.mark.parametrize(
    ("text", "sent"),
    [
        ("import numpy, tvm", ""),
        ("from lib import tiles", "__init__.py tiles.py"),
        ("def f():\n    importlib.import_module('lib.tiles')", "__init__.py tiles.py"),
        ("load('data/w.npy')", "w.npy"),
        ("load(HERE / 'data' / 'w.npy')", "w.npy"),
        ("load(os.path.join(HERE, 'data', name))", "b.npy w.npy"),
        ("load(f'data/{name}.npy')", "b.npy w.npy"),
        ("load('configs/a.json')", "a.json"),
        ("options = {'data': 1, 'configs': 2}; print('run')", ""),
        ("load(Path('data')); load(HERE / 'configs')", "a.json b.npy w.npy"),
        ("def test_it(): pass", "conftest.py"),
        ("load('../../private', '../.env', 'link', '..', '/', '\\0', 'a' * 9 / 2)", ""),
    ],
)
def test_what_travels(job, text, sent):
    names = [path.rpartition("/")[2] for path in job(text).bundle.files]
    assert sorted(names[1:]) == sent.split()


@pytest.mark.parametrize("is_repository", [True, False])
@pytest.mark.parametrize(
    ("text", "send", "sent"),
    [
        ("load('configs/a.json'); load(HERE / 'data'); load('data/w.npy')", "", "b.npy"),
        ("load('alias.json')", "", ""),
        ("load('configs/a.json')", "configs/a.json", "a.json"),
        ("", ".env", ".env"),
    ],
)
def test_what_git_ignores_travels_only_by_name(job, tmp_path, is_repository, text, send, sent):
    project = tmp_path / "project"
    (project / ".gitignore").write_text("configs/\nw.npy\n")
    (project / "run/alias.json").symlink_to(project / "configs/a.json")
    if is_repository:
        subprocess.run(["git", "init", "-q"], cwd=project, check=True)
    names = [path.rpartition("/")[2] for path in job(text, *send.split()).bundle.files]
    assert names[1:] == sent.split()


def test_a_job_says_what_it_got_and_what_it_lacks(remote, irlint, tmp_path):
    (tmp_path / ".gitignore").write_text("w.npy\n")
    (tmp_path / "w.npy").touch()
    (tmp_path / "sizes.py").touch()
    (tmp_path / "t.py").write_text("import sizes, ttnn\nopen('w.npy')\n")
    run = irlint("validate", "t.py", "--runner=far", "--run")
    assert (run.status, "pass `--send w.npy`" in run.err) == (2, True)
    run = irlint("validate", "t.py", "--runner=far", "--run", "--send=w.npy")
    assert run.status == 0
    assert ("sent to `far`: sizes.py, t.py and w.npy" in run.err) == (remote.kind != "local")


@pytest.mark.parametrize(
    ("code", "status"),
    [("import os; os.path.exists('w.txt')", 0), ("raise OSError('w.txt' + ' not found')", 2)],
)
def test_a_file_that_stayed_behind_is_named(remote, irlint, tmp_path, code, status):
    (tmp_path / ".gitignore").write_text("w.txt\n")
    (tmp_path / "w.txt").touch()
    (tmp_path / "t.py").write_text(f"import ttnn\n{code}\n")
    run = irlint("validate", "t.py", "--runner=far", "--run")
    assert (run.status, "pass `--send w.txt`" in run.err) == (status, True)


@pytest.mark.usefixtures("job")
@pytest.mark.parametrize(("folder", "sent"), [("run", "b.npy"), ("configs", "a.json")])
def test_a_named_folder_keeps_its_secrets(tmp_path, folder, sent):
    project = tmp_path / "project"
    (project / ".gitignore").write_text("configs/\nw.npy\n")
    (project / folder / ".env").touch()
    subprocess.run(["git", "init", "-q"], cwd=project, check=True)
    assert [path.name for path in named_files(project / folder)] == [sent]


def test_working_folder_is_where_the_data_is_found_from(job):
    assert job("load('data/w.npy')").bundle.folder is None
    assert job("load('configs/a.json')").bundle.folder.name == "project"


@pytest.mark.parametrize(
    ("text", "domain"),
    [
        ("import tvm, tilelang.language as T", "tilelang"),
        ("from tvm.script import tirx as T\ndef broken(:", "tvmscript"),
        ("# from tvm.script import ir as I\n@I.ir_module\nclass Module: pass", "tvmscript"),
        ("print('import ttnn')", ""),
    ],
)
def test_toolchain_is_known_by_imports(job, text, domain):
    assert job(text).domain == domain
