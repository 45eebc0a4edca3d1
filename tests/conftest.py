import json
import signal
import subprocess
import sys
from dataclasses import dataclass

import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")
# A shell's background job ignores Ctrl-C, and so would the programs that the tests start.
signal.signal(signal.SIGINT, signal.default_int_handler)


@dataclass
class Run:
    status: int
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out)


@pytest.fixture(autouse=True)
def _no_outside_settings(monkeypatch):
    of_ci = ("GITHUB_WORKSPACE", "CI_PROJECT_DIR", "PRE_COMMIT")
    for name in ("VIRTUAL_ENV", "CONDA_PREFIX", "FORCE_COLOR", "NO_COLOR", *of_ci):
        monkeypatch.delenv(name, raising=False)


@pytest.fixture(autouse=True, scope="session")
def _own_cache(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("IRLINT_CACHE_DIR", str(tmp_path_factory.mktemp("cache")))
        yield


@pytest.fixture
def irlint(tmp_path):
    """Runs the real program in `tmp_path`, or in a folder of it."""

    def run(*arguments, stdin=b"", cwd=".", **more):
        done = subprocess.run(
            [sys.executable, "-m", "irlint", *map(str, arguments)],
            cwd=tmp_path / cwd,
            input=stdin.encode() if isinstance(stdin, str) else stdin,
            capture_output=True,
            timeout=300,
            **more,
        )
        out, err = (data.decode(errors="surrogateescape") for data in (done.stdout, done.stderr))
        assert "Traceback" not in err
        return Run(done.returncode, out, err)

    return run
