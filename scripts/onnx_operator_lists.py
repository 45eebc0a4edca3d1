"""Regenerates the lists of the operators that TVM's importer and TensorRT's parser have code for.

usage: python scripts/onnx_operator_lists.py tvm RELEASE=PYTHON...
       python scripts/onnx_operator_lists.py tensorrt RELEASE=FOLDER...

The releases come oldest first. A FOLDER is a copy of onnx/onnx-tensorrt at that release.
"""

import re
import subprocess
import sys
from pathlib import Path

from irlint_checks.core.releases import Measured

BACK_ENDS = Path(__file__).parents[1] / "checks/irlint_checks/onnx/back_ends"
LISTED = "from tvm.relax.frontend.onnx import onnx_frontend as f; print(*f._get_convert_map())"


def tvm(python):
    """It deals with `If` before it looks at its list."""
    return {"If", *subprocess.check_output([python, "-c", LISTED], text=True).split()}


def tensorrt(folder):
    text = "".join(path.read_text(errors="replace") for path in Path(folder).glob("*.cpp"))
    refused = re.findall(r"DEFINE_OP_CHECKER\((\w+)\)\s*\{\s*STATIC_CHECK\(\s*false", text)
    return set(re.findall(r"(?m)^DEFINE_BUILTIN_OP_IMPORTER\((\w+)\)", text)) - set(refused)


def main(name, *pairs):
    read = {"tvm": tvm, "tensorrt": tensorrt}[name]
    found = {release: read(place) for release, place in (pair.split("=", 1) for pair in pairs)}
    releases = Measured(list(found))
    lines = ["# Written by scripts/onnx_operator_lists.py.", f"operator\t{' '.join(found)}"]
    for op in sorted(set().union(*found.values())):
        lines.append(f"{op}\t{releases.write([each for each in found if op in found[each]])}")
    (BACK_ENDS / name / "data").mkdir(exist_ok=True)
    (BACK_ENDS / name / "data/operators.tsv").write_text("\n".join(lines) + "\n")


if __name__ == "__main__":
    main(*sys.argv[1:])
