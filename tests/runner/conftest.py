import json
from dataclasses import dataclass
from pathlib import Path

import pytest

from runner.servers import SSHD, DaskCluster, Sshd, wait_for
from support.compilers import installed

LINGER = '''
def linger():
    """Starts a child and a daemon, and notes every process that must not outlive the job."""
    import json, os, subprocess
    child = subprocess.Popen(["sleep", "600"])
    daemon = subprocess.Popen(["sleep", "600"], start_new_session=True)
    parent = lambda pid: int(open(f"/proc/{pid}/stat").read().rpartition(")")[2].split()[1])
    agent = parent(os.getppid())
    pids = dict(job=os.getpid(), host=os.getppid(), agent=agent, child=child.pid, daemon=daemon.pid)
    with open(os.environ["NOTES"], "a") as notes:
        notes.write(json.dumps({"own": pids, "worker": parent(agent)}) + "\\n")
'''


@pytest.fixture(scope="session")
def sshd(tmp_path_factory):
    if not SSHD:
        pytest.skip("sshd is not installed")
    server = Sshd(tmp_path_factory.mktemp("sshd"))
    yield server
    server.stop()


@pytest.fixture(scope="session")
def dask_cluster(tmp_path_factory):
    for module in ("distributed", "cryptography"):
        pytest.importorskip(module, reason="irlint's `dask` extra is not installed")
    cluster = DaskCluster(tmp_path_factory.mktemp("dask"))
    yield cluster
    cluster.stop()


@pytest.fixture(autouse=True)
def configure(tmp_path_factory, monkeypatch):
    """Writes the user's `runners.toml`, from a table of settings for each name."""
    home = tmp_path_factory.mktemp("home")
    monkeypatch.setenv("XDG_CONFIG_HOME", str(home))
    path = home / "irlint/runners.toml"
    path.parent.mkdir()

    def write(**runners):
        tables = (f"[{name}]\n" + "\n".join(_pairs(table)) for name, table in runners.items())
        path.write_text("\n".join(tables))
        return path

    return write


def _pairs(table, prefix=""):
    for key, value in table.items():
        if isinstance(value, dict):
            yield from _pairs(value, f"{key}.")
        else:
            yield f"{prefix}{key} = {json.dumps(value, default=str)}"


@pytest.fixture
def use(configure):
    """Points the local runner at a real toolchain."""

    def point(toolchain, **settings):
        if not (prefix := installed(toolchain)):
            pytest.skip(f"{toolchain} is not installed; see scripts/toolchains.py")
        configure(local={"toolchains": {toolchain: prefix}, "device": "cpu", **settings})

    return point


@dataclass
class Remote:
    """The runner called `far`. Its ttnn is an empty package, so that a job starts at once."""

    kind: str
    server: object
    scratch: Path
    notes: Path
    base: dict
    _configure: object

    def configure(self, reach=None, **settings):
        reach = reach or (self.server.settings() if self.server else {})
        self._configure(far={**self.base, **reach, **settings})

    def started(self):
        """The notes of the first job that calls `ttnn.linger()`."""
        wait_for(lambda: self.notes.exists() and self.notes.read_text().endswith("\n"), "the job")
        return json.loads(self.notes.read_text().splitlines()[0])

    def assert_clean(self):
        pids = self.started()["own"]
        wait_for(lambda: not any(map(_alive, pids.values())), f"{pids} to end", 30)
        self.assert_no_files()

    def assert_no_files(self):
        wait_for(lambda: not list(self.scratch.iterdir()), "the runner's files to go", 30)


def _alive(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[0] != "Z"
    except OSError:
        return False


@pytest.fixture(params=["local", "ssh", "dask"])
def remote(request, configure, tmp_path_factory, monkeypatch):
    if not Path("/proc/self/stat").exists():
        pytest.skip("processes are watched through /proc")
    kind = request.param
    server = kind != "local" and request.getfixturevalue(
        {"ssh": "sshd", "dask": "dask_cluster"}[kind]
    )
    if kind == "dask":
        server.revive()
    folder = tmp_path_factory.mktemp("far")
    (folder / "ttnn").mkdir()
    (folder / "ttnn/__init__.py").write_text(f'__version__ = "0.81.1"\n{LINGER}')
    scratch = server.scratch if server else tmp_path_factory.mktemp("scratch")
    monkeypatch.setenv("TMPDIR", str(scratch if kind == "local" else folder))
    variables = {"PYTHONPATH": folder, "NOTES": folder / "notes"}
    base = {"device": "wormhole_b0", "environment": variables}
    found = Remote(kind, server, scratch, folder / "notes", base, configure)
    found.configure()
    return found
