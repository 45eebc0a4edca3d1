"""The mock cluster's answers, kept on disk because each takes seconds."""

import hashlib
import json
import subprocess
from pathlib import Path


class Mock:
    def __init__(self, python, cluster, folder):
        self.command = [python, Path(__file__).with_name("worker.py"), Path(cluster).resolve()]
        self.folder = Path(folder)
        self.folder.mkdir(parents=True, exist_ok=True)
        script = "import importlib.metadata as m; print(m.version('ttnn'))"
        self.version = subprocess.check_output([python, "-c", script], text=True).strip()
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
                raise SystemExit(f"{self.command[0]} could not import ttnn and transformers")
            kept.write_text(answer)
        return json.loads(kept.read_text())
