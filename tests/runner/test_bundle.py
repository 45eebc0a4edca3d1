"""Which files travel with a script."""

import pytest

from irlint.engine import Engine
from irlint.project.files import file_source
from irlint.project.settings import Overrides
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

    def make(text):
        (path := tmp_path / "project/run/main.py").write_text(text)
        return prepare(Engine(Overrides()), file_source(path), None)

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
        ("def test_it(): pass", "conftest.py"),
        ("load('../../private', '../.env', 'link', '..', '/', '\\0', 'a' * 9 / 2)", ""),
    ],
)
def test_what_travels(job, text, sent):
    names = [path.rpartition("/")[2] for path in job(text).bundle.files]
    assert sorted(names[1:]) == sent.split()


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
