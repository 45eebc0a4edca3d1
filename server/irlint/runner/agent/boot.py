"""The first thing that a runner executes: it unpacks the agent into a folder that it removes."""

import json
import os
import shutil
import signal
import sys
import tempfile
from importlib import import_module
from pathlib import Path


def boot() -> None:
    if os.name != "posix" or sys.version_info < (3, 8):
        sys.exit("a runner needs Linux or macOS, and Python 3.8 or later")
    sources = json.loads(sys.stdin.buffer.readline())
    for number in (signal.SIGTERM, signal.SIGHUP, signal.SIGINT):
        signal.signal(number, lambda *_: sys.exit(1))
    root = Path(tempfile.mkdtemp(prefix="irlint-")).resolve()
    try:
        for name, text in sources.items():
            path = root / "irlint_agent" / name
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(text, encoding="utf-8")
        sys.path.insert(0, str(root))
        import_module("irlint_agent.main").serve(root)
    except Exception as error:
        sys.stderr.write("the agent failed: " + repr(error) + "\n")
        sys.stderr.flush()
    finally:
        shutil.rmtree(root, ignore_errors=True)
        os._exit(0)  # a thread may still be reading standard input


if __name__ == "__main__":
    boot()
