"""Regenerates onnxruntime's tables of operators and CPU kernels.

usage: python scripts/onnxruntime_tables.py PYTHON...

Each PYTHON is an interpreter with one release of onnxruntime, and together they cover every release
in `toolchains.json`, oldest first. The limits on IR versions and opsets are found by loading
models.
"""

import json
import re
import subprocess
import sys
import tempfile
from itertools import groupby
from pathlib import Path

from onnx import parser

DATA = Path(__file__).parents[1] / "checks/irlint_checks/onnx/back_ends/onnxruntime/data"
NOTE = "# Written by scripts/onnxruntime_tables.py. Releases are given as first and last.\n"
PROBES = {
    "ir": '<ir_version: {}, opset_import: ["" : 13]>',
    "": '<ir_version: 8, opset_import: ["" : {}]>',
    "ai.onnx.ml": '<ir_version: 8, opset_import: ["" : 13, "ai.onnx.ml" : {}]>',
}
DUMP = """
import glob, json, os, sys
import onnxruntime
from onnxruntime.capi import onnxruntime_pybind11_state as state

def loads(path):
    try:
        return bool(onnxruntime.InferenceSession(path, providers=["CPUExecutionProvider"]))
    except Exception:
        return False

def formals(side):
    return [[p.name, p.typeStr, " ".join(sorted(p.types)), p.option.name, p.isHomogeneous]
            for p in side]

OWN = (("", "LayerNormalization", 1), ("", "SimplifiedLayerNormalization", 1))
onnxruntime.set_default_logger_severity(4)
listed = hasattr(state, "get_all_opkernel_def")
json.dump({
    "version": onnxruntime.__version__,
    "loads": [os.path.basename(p) for p in glob.glob(sys.argv[1] + "/*") if loads(p)],
    "schemas": listed and [
        [s.domain, s.name, s.since_version, s.deprecated] for s in state.get_all_operator_schema()
    ],
    "own": listed and [
        [s.domain, s.name, formals(s.inputs), formals(s.outputs),
         [[name, int(a.type), a.required] for name, a in sorted(s.attributes.items())]]
        for s in sorted(state.get_all_operator_schema(), key=lambda s: s.since_version)
        if not s.deprecated
        and (s.domain == "com.microsoft" or (s.domain, s.name, s.since_version) in OWN)
    ],
    "kernels": listed and [
        [k.domain, k.op_name, *k.version_range, k.type_constraints]
        for k in state.get_all_opkernel_def() if k.provider == "CPUExecutionProvider"
    ],
}, sys.stdout)
"""


def main(pythons):
    with tempfile.TemporaryDirectory() as folder:
        for name, header in PROBES.items():
            for number in range(1, 60):
                text = header.format(number) + "g (float[1] x) => (float[1] y) { y = Relu(x) }"
                Path(folder, f"{name}={number}").write_bytes(
                    parser.parse_model(text).SerializeToString()
                )
        dumps = [json.loads(subprocess.check_output([p, "-c", DUMP, folder])) for p in pythons]
    dumps = {dump["version"].rpartition(".")[0]: dump for dump in dumps}
    write_limits(dumps)
    write_signatures(list(dumps.values())[-1])
    # Releases before 1.16 do not list what they have. The first that does stands in for them.
    first = next(dump for dump in dumps.values() if dump["kernels"])
    dumps = {release: dump if dump["kernels"] else first for release, dump in dumps.items()}
    write("operators.tsv", "operator, first opset, withdrawn from opset", dumps, operator_rows)
    write("kernels.tsv", "operator, first and last opset, types", dumps, kernel_rows)


def write_signatures(newest):
    """Later releases only add operands, attributes and types, so the newest allows the most."""
    rows = {full_name(domain, name): rest for domain, name, *rest in newest["own"]}
    lines = ",\n".join(json.dumps([op, *rest]) for op, rest in sorted(rows.items()))
    source = '"source": "Written by scripts/onnxruntime_tables.py."'
    (DATA / "signatures.json").write_text(f'{{{source}, "operators": [\n{lines}\n]}}\n')


def write_limits(dumps):
    lines = ["# Written by scripts/onnxruntime_tables.py.", "# release, IR, opset, ai.onnx.ml"]
    for release, dump in dumps.items():
        loaded = [name.split("=") for name in dump["loads"]]
        highest = [max(int(n) for name, n in loaded if name == probe) for probe in PROBES]
        lines.append("\t".join(map(str, (release, *highest))))
    (DATA / "limits.tsv").write_text("\n".join(lines) + "\n")


def operator_rows(dump):
    for op, schemas in groupby(sorted(dump["schemas"]), lambda schema: full_name(*schema[:2])):
        schemas = list(schemas)
        live = [since for _, _, since, deprecated in schemas if not deprecated]
        gone = [since for _, _, since, deprecated in schemas if deprecated]
        if live:
            yield op, min(live), min((since for since in gone if since > max(live)), default="-")


def kernel_rows(dump):
    """Kernels that differ in the types of one variable become one row."""
    merged = {}
    for domain, name, first, last, constraints in dump["kernels"]:
        types = {key: frozenset(map(short, value)) for key, value in constraints.items()}
        merged.setdefault((full_name(domain, name), first, min(last, 99)), []).append(types)
    for (op, first, last), kernels in merged.items():
        if op.startswith("com.") and op.rpartition(".")[0] != "com.microsoft":
            continue  # these are for the optimiser alone
        for types in merge(kernels):
            listed = (f"{key}={'|'.join(sorted(value))}" for key, value in sorted(types.items()))
            yield op, first, last, " ".join(listed)


def merge(kernels):
    kept = []
    for types in sorted(kernels, key=lambda t: sorted((k, sorted(v)) for k, v in t.items())):
        for other in kept:
            differing = [key for key in types if types[key] != other.get(key)]
            if types.keys() == other.keys() and len(differing) <= 1:
                other.update({key: other[key] | types[key] for key in differing})
                break
        else:
            kept.append(dict(types))
    return kept


def write(name, columns, dumps, rows_of):
    rows = {release: set(rows_of(dump)) for release, dump in dumps.items()}
    lines = []
    for row in set().union(*rows.values()):
        for present, run in groupby(rows, lambda release, row=row: row in rows[release]):
            if present:
                run = list(run)
                lines.append("\t".join(map(str, (row[0], run[0], run[-1], *row[1:]))) + "\n")
    first, _, rest = columns.partition(", ")
    (DATA / name).write_text(f"{NOTE}# {first}, releases, {rest}\n" + "".join(sorted(lines)))


def full_name(domain, name):
    return f"{domain}.{name}" if domain not in ("", "ai.onnx") else name


def short(type_name):
    """`tensor(float)` is `float`, and `seq(tensor(float))` is `seq(float)`."""
    return re.sub(r"\btensor\((\w+)\)", r"\1", type_name)


if __name__ == "__main__":
    main(sys.argv[1:])
