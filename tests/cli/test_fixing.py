"""Fixes change the value where it was written, and no other byte."""

import json
import os
import resource
import subprocess

import pytest

from irlint.cli import fix_files
from irlint.cli.main import main
from support.kernels import FACTORY, LOOP, OLD, THREADS_RULE

FIX = ("check", OLD, "--select", THREADS_RULE, "--fix", "--unsafe-fixes")
FIXED = LOOP.replace("stage(96)", "stage(128)")
NOTED = 'é = "naïve"; program = stage({})  # größe\n'

FORMS = {
    "plain": lambda text: text.encode(),
    "bom": lambda text: text.encode("utf-8-sig"),
    "crlf": lambda text: text.replace("\n", "\r\n").encode(),
    "cr": lambda text: text.replace("\n", "\r").encode(),
    "latin-1": lambda text: f"# -*- coding: latin-1 -*-\n{text}".encode("latin-1"),
    "stray byte": lambda text: b"# \xff\n" + text.encode(),
    "tabs": lambda text: text.replace("    ", "\t").encode(),
    "form feed": lambda text: f"\f\n# \u2028\n{text}".encode(),
    "no final line feed": lambda text: text.rstrip().encode(),
}


@pytest.mark.parametrize("save", FORMS.values(), ids=FORMS)
def test_a_file_keeps_its_form(irlint, tmp_path, save):
    path = tmp_path / "my ядро.py"
    path.write_bytes(save(FACTORY + NOTED.format(96)))
    path.chmod(0o750)
    assert irlint(*FIX, "--ignore", "irlint/unreadable-file").status == 0
    assert path.read_bytes() == save(FACTORY + NOTED.format(128))
    assert (path.stat().st_mode & 0o777, list(tmp_path.iterdir())) == (0o750, [path])


def test_unsafe_fixes_wait_to_be_asked_for(irlint, tmp_path):
    (tmp_path / "k.py").write_text(LOOP)
    result = irlint(*FIX[:-1])
    assert (result.status, (tmp_path / "k.py").read_text()) == (1, LOOP)
    assert "`--fix --unsafe-fixes` would fix 1." in result.out


def test_diff_writes_nothing_and_applies(irlint, tmp_path):
    (tmp_path / "k.py").write_text(LOOP)
    result = irlint(*FIX, "--diff")
    assert (result.status, (tmp_path / "k.py").read_text()) == (1, LOOP)
    subprocess.run(["git", "apply", "-p0"], input=result.out, text=True, cwd=tmp_path, check=True)
    assert (tmp_path / "k.py").read_text() == FIXED


def test_standard_input_is_fixed_to_standard_output(irlint):
    assert irlint(*FIX, "--stdin-filename", "k.py", stdin=LOOP).out == FIXED


def test_a_link_stays_a_link(irlint, tmp_path):
    (tmp_path / "real.txt").write_text(LOOP)
    (tmp_path / "k.py").symlink_to("real.txt")
    irlint(*FIX)
    assert ((tmp_path / "k.py").is_symlink(), (tmp_path / "real.txt").read_text()) == (True, FIXED)


def test_a_read_only_file_is_reported_and_left(irlint, tmp_path):
    (tmp_path / "k.py").write_text(LOOP)
    (tmp_path / "k.py").chmod(0o444)
    result = irlint(*FIX)
    assert (result.status, result.err) == (2, "irlint: k.py: the file is read-only\n")
    assert THREADS_RULE in result.out
    assert (tmp_path / "k.py").read_text() == LOOP


def test_a_value_in_another_module_is_fixed_there(irlint, tmp_path):
    (tmp_path / "sizes.py").write_text("THREADS = 96\n")
    (tmp_path / "k.py").write_text(f"{FACTORY}from sizes import THREADS\nstage(THREADS)\n")
    [finding] = irlint(*FIX[:-2], "k.py", "--output-format=json").json
    assert finding["fixes"][0]["title"] == "Use 128 threads (in `sizes.py`)"
    result = irlint(*FIX, "k.py")
    assert (result.status, result.err) == (0, "irlint: sizes.py: fixes applied\n")
    assert (tmp_path / "sizes.py").read_text() == "THREADS = 128\n"


@pytest.mark.parametrize(
    ("folder", "mark", "reason"),
    [
        ("outside", None, "outside the project"),
        ("project/env", "pyvenv.cfg", "in an environment"),
        ("project/vendor", None, "under `exclude`"),
        ("project/submodule", ".git", "in another repository"),
    ],
)
def test_other_peoples_files_are_left_alone(irlint, tmp_path, folder, mark, reason):
    project, foreign = tmp_path / "project", tmp_path / folder
    (project / ".git").mkdir(parents=True)
    foreign.mkdir()
    if mark:
        (foreign / mark).touch()
    (project / "irlint.toml").write_text('exclude = ["vendor"]\n')
    (foreign / "sizes.py").write_text("THREADS = 96\n")
    (project / "sizes.py").symlink_to(foreign / "sizes.py")
    (project / "k.py").write_text(f"{FACTORY}from sizes import THREADS\nstage(THREADS)\n")
    result = irlint(*FIX, "k.py", cwd="project")
    assert (result.status, (foreign / "sizes.py").read_text()) == (1, "THREADS = 96\n")
    assert reason in result.err


def test_a_file_that_is_saved_meanwhile_is_left_alone(tmp_path, monkeypatch, capsys):
    path, saved = tmp_path / "k.py", f"# saved\n{LOOP}"
    path.write_text(LOOP)
    fix = fix_files.fix

    def fix_and_save(*arguments, **keywords):
        fixed = fix(*arguments, **keywords)
        path.write_text(saved)
        return fixed

    monkeypatch.setattr(fix_files, "fix", fix_and_save)
    assert main([*FIX, str(path)]) == 2
    assert "the file changed while irlint worked on it" in capsys.readouterr().err
    assert (path.read_text(), list(tmp_path.iterdir())) == (saved, [path])


@pytest.mark.parametrize("command", [FIX, (*FIX[:-2], "--baseline=b.json", "--update-baseline")])
def test_a_full_disk_leaves_nothing_partial(irlint, tmp_path, command):
    path = tmp_path / "k.py"
    path.write_text(LOOP)
    result = irlint(*command, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (9, 9)))
    assert (result.status, "File too large" in result.err) == (2, True)
    assert (path.read_text(), list(tmp_path.iterdir())) == (LOOP, [path])


@pytest.mark.skipif(os.geteuid() != 0, reason="only root can give a file away")
def test_the_owner_stays(irlint, tmp_path):
    path = tmp_path / "k.py"
    path.write_text(LOOP)
    os.chown(path, 1234, 4321)
    irlint(*FIX)
    assert (path.read_text(), path.stat().st_uid, path.stat().st_gid) == (FIXED, 1234, 4321)


def test_a_fix_that_breaks_another_kernel_is_not_offered(irlint, tmp_path):
    other = FACTORY.replace("stage", "wide").replace("(16, 128)", "(3, 96)")
    filler = "".join(f"unrelated_{n} = {n}\n" for n in range(20))

    def offered(calls):
        (tmp_path / "k.py").write_text(f"{FACTORY}{other}{filler}N = 96\n{calls}")
        [finding] = irlint(*FIX[:-2], "--output-format=json").json
        return [fix["title"] for fix in finding["fixes"]]

    assert "Use 128 threads" in offered("stage(N)\nwide(96)\n")
    assert "Use 128 threads" not in offered("stage(N)\nwide(N)\n")


def notebook(text):
    cells = [
        {"cell_type": "markdown", "source": ["stage(96)"]},
        {"source": "%%bash\nls (", "cell_type": "code", "outputs": [{"source": ["x"]}]},
        {"cell_type": "code", "source": ["%pip install tilelang\n", *FACTORY.splitlines(True)]},
        {"cell_type": "code", "source": [f'"😋"; {text}'], "metadata": {}},
    ]
    return json.dumps({"cells": cells, "nbformat": 4}, indent=1)


def test_notebooks_are_checked_and_fixed_in_place(irlint, tmp_path):
    path = tmp_path / "k.ipynb"
    path.write_text(notebook("stage(96)"))
    [finding] = irlint(*FIX[:-2], "--output-format=json").json
    line = path.read_text().splitlines()[finding["line"] - 1]
    assert line[finding["column"] - 1 : finding["end_column"] - 1] == "T.Parallel(16, 128)"
    assert irlint(*FIX).status == 0
    assert path.read_text() == notebook("stage(128)")
