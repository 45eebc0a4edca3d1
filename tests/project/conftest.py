import json

import pytest

from irlint.engine import Engine
from irlint.project.discovery import discover
from irlint.project.schedule import Schedule, run_job
from irlint.project.settings import Overrides


class Project:
    """A repository that is checked in this process, for TileLang 0.1.10."""

    def __init__(self, root):
        self.root = root
        self.evaluated = []
        """The files that the last check had to evaluate."""
        (root / ".git").mkdir(parents=True)

    def write(self, **files):
        for name, text in files.items():
            (self.root / f"{name}.py").write_text(text)

    def engine(self, *, cache=True):
        return Engine(Overrides.parse("the test", toolchains=["tilelang=0.1.10"], cache=cache))

    def check(self, *names, cache=True, order=sorted):
        """Each file's result, with its fixes."""
        engine = self.engine(cache=cache)
        modules, self.evaluated = engine.modules(), []

        def run(jobs):
            self.evaluated += (job.path.removeprefix(f"{self.root}/") for job in jobs)
            return [run_job(job, modules) for job in jobs]

        named = [self.root / f"{name}.py" for name in names] or [self.root]
        paths = order(list(map(str, discover(named, engine.settings))))
        results = Schedule(modules, run).results(paths, fixes_of=100)
        return {p.removeprefix(f"{self.root}/"): r for p, r in zip(paths, results, strict=True)}

    def output(self, **options):
        """All that a user would see, as plain data."""
        results = self.check(**options).items()
        return {name: json.loads(json.dumps(result.to_json()[:2])) for name, result in results}


@pytest.fixture
def project(tmp_path, monkeypatch):
    monkeypatch.setenv("IRLINT_CACHE_DIR", str(tmp_path / "cache"))
    return Project(tmp_path / "project")
