"""What is searched and what counts as ignored, held against git itself."""

import os
import random
import shutil
import subprocess

import pytest

from irlint.project.discovery import discover
from irlint.project.ignores import is_ignored
from irlint.project.settings import Overrides, Settings

pytestmark = pytest.mark.skipif(not shutil.which("git"), reason="needs git")

FOLDERS = ("", "a/", "a/b/", "a/b/a/", "b/", "b/c d/", "é/")
FILES = [folder + name for folder in FOLDERS for name in ("k.py", "a.py", "m.json")]
ENDS = ("\n", "\r\n")
PATTERNS = (
    "*", "*/", "**", "/*", "/*/", "*.py", "*.json", "k.py", "/k.py", "a", "a/", "/a", "a/*", "a/**",
    "a/**/", "a/b", "a/b/", "**/b", "**/b/*.py", "a/**/k.py", "*/k.py", "b/", "b/*/", "[ak].py",
    "[!a].py", "?.py", "k.py/", "c\\ d", "k.py  ", "./a", "é", "# k.py", "a*", "[", "",
)  # fmt: skip


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    for name in ("HOME", "XDG_CONFIG_HOME"):
        monkeypatch.setenv(name, str(tmp_path / "home"))
    return tmp_path / "home"


def git(root, *arguments):
    return subprocess.run(["git", *arguments], cwd=root, check=True, capture_output=True).stdout


def write(root, files):
    for name, text in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(text, encoding="utf-8")


def repository(root, files):
    write(root, files)
    git(root, "init")
    return root


def searched(root, folder=""):
    found = discover([root / folder], Settings(Overrides(isolated=True)))
    return {path.relative_to(root).as_posix() for path in found}


def listed(root):
    names = git(root, "ls-files", "-z", "--cached", "--others", "--exclude-standard")
    return set(os.fsdecode(names).split("\0")) & set(FILES)


def patterns(rng, most):
    lines = rng.sample(PATTERNS, rng.randint(0, most))
    return "".join(f"{rng.choice(['', '!'])}{line}{rng.choice(ENDS)}" for line in lines)


@pytest.mark.parametrize("seed", range(25))
def test_a_search_agrees_with_git(tmp_path, home, seed):
    rng = random.Random(seed)
    root = repository(tmp_path / "project", dict.fromkeys(FILES, ""))
    git(root, "add", "--", *rng.sample(FILES, rng.choice([0, 1, 4])))
    write(home, {"git/ignore": patterns(rng, 1)})
    write(root, {".git/info/exclude": patterns(rng, 1), ".gitignore": patterns(rng, 5)})
    write(root, {f"{rng.choice(FOLDERS[1:])}.gitignore": patterns(rng, 3)})
    expected = listed(root)
    assert searched(root) == expected
    for name in rng.sample(FILES, 3):
        assert is_ignored(root / name) == (name not in expected)
    folder = rng.choice(FOLDERS)
    if inside := {name for name in expected if name.startswith(folder)}:
        assert searched(root, folder) == inside


def test_without_git_the_ignore_files_mean_the_same(tmp_path, monkeypatch):
    rng = random.Random(0)
    root = repository(tmp_path / "project", dict.fromkeys(FILES, ""))
    for _ in range(60):
        files = {name: patterns(rng, 4) for name in (".gitignore", "a/.gitignore")}
        write(root, {**files, ".git/info/exclude": patterns(rng, 1)})
        expected = listed(root)
        with monkeypatch.context() as patch:
            patch.setenv("PATH", "")
            assert searched(root) == expected, files
            assert {name for name in FILES if not is_ignored(root / name)} == expected, files


def test_an_allow_list(tmp_path):
    files = {".gitignore": "*\n!*/\n!*.py\n", "a/k.py": "", "a/m.json": ""}
    write(tmp_path / "archive", files)
    assert searched(tmp_path / "archive") == {"a/k.py"}
    assert searched(repository(tmp_path / "clone", files)) == {"a/k.py"}


def test_a_named_folder_is_searched_though_ignored(tmp_path):
    files = {".gitignore": "out\n", "out/x/k.py": "", "out/x/a.py": "", "out/x/.gitignore": "a.py"}
    root = repository(tmp_path / "project", files)
    assert searched(root) == set()
    assert searched(root, "out") == searched(root, "out/x") == {"out/x/k.py"}


def test_a_repository_inside_another_has_its_own_rules(tmp_path):
    root = repository(tmp_path / "project", {".gitignore": "k.py\n/data\n"})
    repository(root / "inner", {".gitignore": "a.py\n", "k.py": "", "a.py": ""})
    repository(root / "data", {"m.json": ""})
    assert searched(root) == {"inner/k.py"}
    assert not is_ignored(root / "data/m.json")
    assert is_ignored(root / "data/m.json", root)


def test_what_lies_beyond_an_ignored_link_is_ignored(tmp_path):
    root = repository(tmp_path / "project", {".gitignore": "data\n"})
    write(tmp_path, {"disk/m.json": ""})
    (root / "data").symlink_to(tmp_path / "disk")
    assert is_ignored(root / "data/m.json")


def test_the_variables_of_a_hook_do_not_mislead(tmp_path, monkeypatch):
    root = repository(tmp_path / "project", {".gitignore": "*.py\n", "k.py": "", "a.py": ""})
    git(root, "add", "--force", "k.py")
    monkeypatch.setenv("GIT_INDEX_FILE", str(tmp_path / "other"))
    assert searched(root) == {"k.py"}


def test_a_repository_cannot_have_a_program_run(tmp_path, monkeypatch):
    root = repository(tmp_path / "project", {"k.py": "", "git": f"#!/bin/sh\n: >{tmp_path}/ran\n"})
    (root / "git").chmod(0o755)
    git(root, "add", "k.py")
    git(root, "config", "core.fsmonitor", str(root / "git"))
    monkeypatch.chdir(root)
    monkeypatch.setenv("PATH", f".{os.pathsep}{os.environ['PATH']}")
    assert searched(root) == {"k.py"}
    assert not is_ignored(root / "k.py")
    assert not (tmp_path / "ran").exists()
