"""The ways in that build irlint afresh: a wheel, git, pre-commit and the GitHub Action.

They need a package index and a git checkout, so they run only with IRLINT_TEST_INSTALLS=1.
"""

import os
import shutil
import subprocess
import sys

import pytest
import yaml

from support.kernels import LOOP, THREADS_RULE
from support.paths import EXAMPLES, ROOT

pytestmark = pytest.mark.skipif(
    not os.environ.get("IRLINT_TEST_INSTALLS"), reason="IRLINT_TEST_INSTALLS is unset"
)
FAULTY = f"{LOOP}# irlint: toolchain tilelang=0.1.10\n"


def run(*command, cwd, status=0, **variables):
    environment = {**os.environ, **variables}
    done = subprocess.run(command, cwd=cwd, env=environment, capture_output=True, text=True)
    assert done.returncode == status, done.stdout + done.stderr
    return done.stdout


@pytest.mark.parametrize("route", ["wheel", "git"])
def test_an_install_outside_the_checkout_checks_the_examples(tmp_path, route):
    requirement = f"git+{ROOT.as_uri()}"
    if route == "wheel":
        run(sys.executable, "-m", "pip", "wheel", "--no-deps", ROOT, cwd=tmp_path)
        [requirement] = tmp_path.glob("irlint-*.whl")
    run(sys.executable, "-m", "venv", "env", cwd=tmp_path)
    run("env/bin/pip", "install", "--no-compile", requirement, cwd=tmp_path)
    shutil.copytree(EXAMPLES, tmp_path / "examples")
    check = ("check", "examples", "--output-format=concise")
    found = run("env/bin/irlint", *check, cwd=tmp_path, status=1)
    assert found == run(sys.executable, "-m", "irlint", *check, cwd=tmp_path, status=1)


def test_the_pre_commit_hook(tmp_path):
    project = tmp_path / "project"
    (project / "vendor").mkdir(parents=True)
    (project / "irlint.toml").write_text('exclude = ["vendor"]')
    for name in ("k.py", "vendor/k.py"):
        (project / name).write_text(FAULTY)
    run("git", "init", cwd=project)
    run("git", "add", ".", cwd=project)
    command = (sys.executable, "-m", "pre_commit", "try-repo", ROOT, "irlint")
    out = run(*command, cwd=project, status=1, PRE_COMMIT_HOME=str(tmp_path / "cache"))
    assert THREADS_RULE in out
    assert "vendor" not in out


def test_the_github_actions_script(tmp_path):
    (tmp_path / "my $(kernels)").mkdir()
    (tmp_path / "my $(kernels)" / "k.py").write_text(FAULTY)
    step = yaml.safe_load((ROOT / "action.yml").read_text())["runs"]["steps"][-1]
    variables = {
        "PYTHON": sys.executable,
        "RUNNER_TEMP": str(tmp_path / "temp"),
        "GITHUB_ACTION_PATH": str(ROOT),
        "INPUT_PATHS": "my $(kernels)\n",
        "INPUT_ARGS": "--target sm_80\n--fail-on warning",
    }
    out = run("bash", "-eo", "pipefail", "-c", step["run"], cwd=tmp_path, status=1, **variables)
    assert f"::error title={THREADS_RULE},file=my $(kernels)/k.py,line=9" in out
