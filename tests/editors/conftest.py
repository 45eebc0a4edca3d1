"""Finds the real editors, which `scripts/editors.sh install` provides."""

import json
import os
import shutil
import signal
import subprocess
import sys
from contextlib import contextmanager, suppress
from pathlib import Path

import pytest

from support.compilers import installed
from support.paths import ROOT
from support.samples import GEMM, KERNEL, MODEL, UNSORTED, binary_model, record


class Machine:
    """A user's machine with nothing set up but a project, and irlint on PATH."""

    def __init__(self, folder):
        self.folder = folder
        self.project = folder / "project"
        self.project.mkdir()
        config = 'target = ["sm_80", "cv181x"]\ntoolchain = { tilelang = "0.1.10", tvm = "0.19" }'
        (self.project / "irlint.toml").write_text(config)
        # The emoji moves the columns of the fix in every encoding.
        kernel = KERNEL.replace("kernel = ", 'print("😋", ').removesuffix("\n") + ")\n"
        (self.project / "kernel.py").write_text(kernel, encoding="utf-8")
        (self.project / "text.onnxtxt").write_text(MODEL)
        (self.project / "model.onnx").write_bytes(binary_model())
        (self.project / "unsorted.onnx").write_bytes(binary_model(UNSORTED))
        (self.project / "gemm.py").write_text(GEMM)
        (self.project / "closed.py").write_text(GEMM.replace("1024, 32", "1024, 256"))
        cell = {"cell_type": "code", "metadata": {}, "outputs": [], "execution_count": None}
        cells = [{**cell, "source": part} for part in KERNEL.split("\n\n\n")]
        notebook = {"cells": cells, "metadata": {}, "nbformat": 4, "nbformat_minor": 4}
        (self.project / "cells.ipynb").write_text(json.dumps(notebook, indent=1))
        (self.project / "database_tuning_record.json").write_text(record() * 2)
        folders = [
            Path(sys.executable).parent,
            ROOT / ".toolchains/editors/bin",
            os.environ["PATH"],
        ]
        self.env = {
            **{k: v for k, v in os.environ.items() if k not in ("VIRTUAL_ENV", "CONDA_PREFIX")},
            **{
                f"XDG_{kind}_HOME": str(folder / kind)
                for kind in ("CONFIG", "DATA", "CACHE", "STATE")
            },
            "PATH": os.pathsep.join(map(str, folders)),
        }

    def give_runner(self):
        """The user's local runner gets TileLang, if that is installed. Says whether it is."""
        if prefix := installed("tilelang"):
            (self.folder / "CONFIG/irlint").mkdir(parents=True)
            config = f"[local.toolchains]\ntilelang = {json.dumps(str(prefix))}\n"
            (self.folder / "CONFIG/irlint/runners.toml").write_text(config)
        return bool(prefix)

    def take_irlint_away(self):
        folders = self.env["PATH"].split(os.pathsep)
        kept = (folder for folder in folders if not shutil.which("irlint", path=folder))
        self.env["PATH"] = os.pathsep.join(kept)

    def program(self, name, folder=None):
        if found := shutil.which(name, path=folder or self.env["PATH"]):
            return found
        reason = f"{name} is not installed; run `scripts/editors.sh install`"
        return (pytest.fail if os.environ.get("IRLINT_REQUIRE_EDITORS") else pytest.skip)(reason)

    @contextmanager
    def start(self, *command):
        """A process that is ended with its children."""
        with subprocess.Popen(
            command,
            cwd=self.project,
            env=self.env,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            start_new_session=True,
        ) as process:
            try:
                yield process
            finally:
                with suppress(ProcessLookupError):
                    os.killpg(process.pid, signal.SIGKILL)

    def run(self, *command):
        with self.start(*command) as process:
            output = process.communicate(timeout=600)[0]
        assert process.returncode == 0, output
        return output


@pytest.fixture
def machine(tmp_path):
    return Machine(tmp_path)
