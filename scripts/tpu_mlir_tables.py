"""Regenerates TPU-MLIR's tables by compiling the models in `tpu_mlir_probes.txt`.

usage: python scripts/tpu_mlir_tables.py CACHE PYTHON RELEASE=FOLDER...

PYTHON is a Python 3.10 with what TPU-MLIR needs for ONNX, and each FOLDER holds one release's
`tpu_mlir` package, oldest first. Verdicts are kept in the file CACHE, since a full run takes half
an hour. The releases between the two ends are run only on the probes where the ends differ.
With the same releases as before, only the probes that the table lacks are run.
"""

import json
import os
import re
import shelve
import subprocess
import sys
import tempfile
from functools import cache
from pathlib import Path

import numpy
import onnx
from onnx_probes import feed, probes

HERE = Path(__file__).parent
DATA = HERE.parent / "checks/irlint_checks/onnx/back_ends/tpu_mlir/data"
NOTE = "# Written by scripts/tpu_mlir_tables.py.\n"
CHIPS = ("cv181x", "bm1684x")
NEWEST_ONLY = ("cv184x", "cv186x", "bm1684", "bm1688", "bm1690")
WRONG = 0.1
"""A relative error far beyond the rounding of BF16."""


class Oracle:
    """One release, behind `tpu_mlir_oracle.py`."""

    def __init__(self, python, folder=None):
        self._command = [python, HERE / "tpu_mlir_oracle.py"]
        self._environment = {**os.environ, "PYTHONPATH": folder or ""}
        self._scratch = tempfile.TemporaryDirectory()
        self._paths = {}
        self._process = None

    def ask(self, proto, chip, *, simulate=False):
        pipe = subprocess.PIPE
        self._process = self._process or subprocess.Popen(
            self._command, stdin=pipe, stdout=pipe, env=self._environment, text=True
        )
        data = proto.SerializeToString()
        path = self._paths.setdefault(data, f"{self._scratch.name}/{len(self._paths)}.onnx")
        Path(path).write_bytes(data)
        if simulate:
            numpy.savez(f"{path}.npz", **feed(proto))
        job = {"model": path, "chip": chip, "feed": f"{path}.npz" if simulate else None}
        print(json.dumps(job), file=self._process.stdin, flush=True)
        return json.loads(self._process.stdout.readline())

    def close(self):
        if self._process:
            self._process.communicate()
        self._scratch.cleanup()


def outcome(answer, chip):
    said = answer["said"]
    if answer["stage"] == "model_transform":
        return "unknown" if "Op not support" in said else "import"
    if answer["stage"]:
        explained = chip == "cv181x" or re.search("unimplemented tpu dialect|Not Implemented", said)
        return "lowering" if explained else "other"
    return "wrong" if (answer["error"] or 0) > WRONG else "ok"


def write_outcomes(kept, oracles):
    models = probes("tpu_mlir_probes.txt")

    @cache
    def measure(name, release, chip):
        proto, simulate = models[name]
        key = f"{release} {chip} {simulate} {onnx.printer.to_text(proto)}"
        if key not in kept:
            kept[key] = oracles[release].ask(proto, chip, simulate=simulate)
            print(name, release, chip, kept[key], flush=True)
        return outcome(kept[key], chip)

    oldest, *between, newest = oracles
    columns = [(r, chip) for chip in CHIPS for r in oracles] + [(newest, c) for c in NEWEST_ONLY]
    heading = ["probe", *map(":".join, columns)]
    _, written, *old = (
        line.split("\t") for line in (DATA / "outcomes.tsv").read_text().splitlines()
    )
    kept_rows = [row for row in old if row[0] in models and written == heading]
    rows = {name: {} for name in models if name not in {row[0] for row in kept_rows}}
    for release in (newest, oldest, *between):
        for name, row in rows.items():
            for chip in CHIPS:
                same = release in between and row[oldest, chip] == row[newest, chip]
                row[release, chip] = row[newest, chip] if same else measure(name, release, chip)
    for name, row in rows.items():
        for chip in NEWEST_ONLY:
            imported = row[newest, "bm1684x"] not in ("unknown", "import")
            row[newest, chip] = measure(name, newest, chip) if imported else row[newest, "bm1684x"]
    made = [[name, *(row[column] for column in columns)] for name, row in rows.items()]
    lines = [heading, *sorted([*kept_rows, *made])]
    (DATA / "outcomes.tsv").write_text(NOTE + "".join("\t".join(line) + "\n" for line in lines))


def write_first_releases(name, folders, names_in):
    first = {}
    for release, folder in folders.items():
        for found in names_in(Path(folder, "tpu_mlir")):
            first.setdefault(found, release)
    lines = [f"{found}\t{release}\n" for found, release in sorted(first.items())]
    (DATA / name).write_text(f"{NOTE}# Each with the first release that has it.\n{''.join(lines)}")


def converters(package):
    source = (package / "python/transform/OnnxConverter.py").read_text()
    return re.findall(r'(?m)^\s*"(\w+)":\s*lambda node', source)


def equations(package):
    """They are listed in the message with which the compiler refuses any other."""
    listed = rb"[a-z]+(?:,[a-z]+)+->[a-z]+"
    binary = (package / "bin/tpuc-opt").read_bytes()
    message = max(re.findall(rb"whose value is %s[ -~]*" % listed, binary), key=len, default=b"")
    return [equation.decode() for equation in re.findall(listed, message)]


def main(cache_path, python, *pairs):
    folders = dict(pair.split("=", 1) for pair in pairs)
    write_first_releases("converters.tsv", folders, converters)
    write_first_releases("equations.tsv", folders, equations)
    oracles = {release: Oracle(python, folder) for release, folder in folders.items()}
    with shelve.open(cache_path) as kept:
        write_outcomes(kept, oracles)
    for oracle in oracles.values():
        oracle.close()


if __name__ == "__main__":
    main(*sys.argv[1:])
