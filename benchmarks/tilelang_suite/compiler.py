"""The real compiler's answers, kept on disk because each takes seconds."""

import hashlib
import json
import subprocess
from pathlib import Path

from irlint_checks.core.hardware import parse_target


class Compiler:
    def __init__(self, python, folder):
        """`python` is an interpreter that has TileLang. Answers are kept under `folder`."""
        self.python = python
        self.folder = Path(folder)
        self.folder.mkdir(parents=True, exist_ok=True)
        script = "import importlib.metadata as m; print(m.version('tilelang').split('+')[0])"
        self.version = subprocess.check_output([python, "-c", script], text=True).strip()
        self.worker = None

    def first_call(self, path):
        return self._ask(path, "call", {"call": str(path)})

    def judge(self, path, name, *, nvcc=False, folders=(), known=()):
        """Has `error` if the file's kernels do not compile, or could not be launched."""
        target = parse_target(name)
        limits = {"max_threads": target.max_threads, "shared_bytes": target.shared_bytes}
        job = {"judge": str(path), "target": name, "nvcc": nvcc, "folders": list(map(str, folders))}
        # A project's packages are imported once, and not for each answer.
        packages = [each.parent.name for folder in folders for each in folder.glob("*/__init__.py")]
        used = [each for each in packages if f"from {each}" in Path(path).read_text()]
        job |= {"known": known, "packages": used}
        return self._ask(path, name + "-nvcc" * nvcc, job | limits)

    def _ask(self, path, question, job):
        digest = hashlib.sha256(Path(path).read_bytes()).hexdigest()[:20]
        kept = self.folder / f"{digest}-{self.version}-{question}.json"
        if not kept.exists():
            self.worker = self.worker or subprocess.Popen(
                [self.python, Path(__file__).with_name("worker.py")],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                text=True,
            )
            print(json.dumps(job), file=self.worker.stdin, flush=True)
            if not (answer := self.worker.stdout.readline()):
                raise SystemExit(f"{self.python} could not import torch and tilelang")
            kept.write_text(answer)
        return json.loads(kept.read_text())
