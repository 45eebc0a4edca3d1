"""A toolchain's answers about scripts, kept on disk because each takes seconds."""

import hashlib
import json
import subprocess
from pathlib import Path


class Oracle:
    def __init__(self, command, package, folder):
        """`command` starts a worker in an interpreter that has `package`."""
        self.command, self.package = command, package
        self.folder = Path(folder)
        self.folder.mkdir(parents=True, exist_ok=True)
        script = f"import importlib.metadata as m; print(m.version({package!r}))"
        self.version = subprocess.check_output([command[0], "-c", script], text=True).strip()
        self.worker = None

    def judge(self, script, *others):
        """Has `error` if the script fails. `others` are the files that it depends on."""
        digest = hashlib.sha256(b"".join(path.read_bytes() for path in (script, *others)))
        kept = self.folder / f"{digest.hexdigest()[:20]}-{self.version}.json"
        if not kept.exists():
            pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
            self.worker = self.worker or subprocess.Popen(self.command, text=True, **pipes)
            print(script.resolve(), file=self.worker.stdin, flush=True)
            if not (answer := self.worker.stdout.readline()):
                raise SystemExit(f"the worker for {self.package} did not start: check --python")
            kept.write_text(answer)
        return json.loads(kept.read_text())
