"""The rules agree with what was measured, row by row."""

import csv
import json
import re
import runpy

import onnx
import pytest

from irlint_checks.core.finding import Severity
from irlint_checks.core.toolchains import TOOLCHAINS
from irlint_checks.onnx.back_ends.migraphx.reductions import Reduction, limits
from irlint_checks.onnx.back_ends.onnxruntime import tables as onnxruntime
from irlint_checks.onnx.back_ends.tpu_mlir import tables as tpu_mlir
from irlint_grammars.source import Source
from support.models import engine, model
from support.paths import REFERENCE, ROOT

SWEEPS = REFERENCE / "onnx/sweeps"
PROBES = runpy.run_path(str(ROOT / "scripts/onnx_probes.py"))["probes"]("tpu_mlir_probes.txt")
TPU_RULES = {
    "unknown": "tpu-mlir/unknown-operator",
    "import": "tpu-mlir/unsupported-form",
    "lowering": "tpu-mlir/missing-lowering",
    "other": "tpu-mlir/missing-lowering",
    "wrong": "tpu-mlir/wrong-result",
}


def rules(checker, proto):
    found = checker.check(Source.from_bytes("/net.onnx", proto.SerializeToString())).findings
    return {finding.rule for finding in found if finding.severity > Severity.INFO}


def sweep(name):
    with (SWEEPS / name).open() as stream:
        return list(csv.DictReader(stream, delimiter="\t"))


@pytest.mark.parametrize(
    ("release", "chip"),
    [
        *((r, c) for r in ("1.6", "1.15", "1.30.2") for c in ("cv181x", "bm1684x")),
        ("1.30.2", "bm1684"),
    ],
)
def test_tpu_probes(release, chip):
    """Each probe is taken for the form that it stands for."""
    checker = engine(f"tpu-mlir={release}", chip)
    for name, (proto, _) in PROBES.items():
        expected = TPU_RULES.get(tpu_mlir.outcome(name, release, chip))
        found = rules(checker, proto)
        if expected is None:
            assert (name, found) == (name, set())
        elif "~" not in name:
            assert expected in found, name


def test_tpu_sweep():
    other_names = {
        "Conv-no-kernel_shape": "Conv/no-kernel_shape",
        "Div-scalar-numerator": "Div/scalar-numerator",
        "Einsum": "Einsum/other-equation", "Erf-in-GELU": "Erf/~gelu", "Gather-embedding": "Gather",
        "Gather-const-indices": "Gather/not-embedding", "Pow": "Pow/tensor-exponent",
        "Pow-scalar": "Pow", "Pow-scalar-base": "Pow/scalar-base",
        "ReduceLogSumExp": "ReduceLogSumExp/keepdims",
    }  # fmt: skip
    for row in sweep("tpu_mlir_ops.tsv"):
        name = row.pop("probe")
        probe = other_names.get(name) or name.replace("-", "/")
        op = name.partition("-")[0]
        for column, said in list(row.items())[:4]:
            chip, release = re.fullmatch(r"(\w+)_\w+@([\d.]+)(?:b0)?", column).groups()
            assert tpu_mlir.has("converters.tsv", op, release) == (said != "no-converter"), name
            unexplained = (
                said == "codegen-fails" or tpu_mlir.outcome(probe, release, chip) == "other"
            )
            if said != "no-converter" and not unexplained:
                found = (
                    rules(engine(f"tpu-mlir={release}", chip), PROBES[probe][0])
                    if probe in PROBES
                    else set()
                )
                assert bool(found - {TPU_RULES["wrong"]}) == (said != "ok"), (name, column)


def test_tpu_lists():
    for row in sweep("tpu_mlir_converters.tsv"):
        for release in tpu_mlir.KNOWN:
            assert tpu_mlir.has("converters.tsv", row["op"], release) == (row[release] == "yes")
    equations = (SWEEPS / "tpu_mlir_einsum_equations_1.30.2.txt").read_text().split()
    assert set(tpu_mlir.first_releases("equations.tsv")) == set(equations)


def test_migraphx_reductions():
    for row in sweep("migraphx_reduce_sum_f32.tsv"):
        sizes, axes = row["shape"].replace("x", ","), row["axes"]
        graph = f"net (float[{sizes}] x) => (y) {{ y = ReduceSum<axes = [{axes}]>(x) }}"
        found = Reduction(tuple(json.loads(f"[{sizes}]")), tuple(json.loads(f"[{axes}]")), True)
        for column in ("2.11", "2.12-2.14", "2.15", "2.16"):
            release = column[:4]
            groups = found.groups(limits(TOOLCHAINS["migraphx"].release(release)))
            assert row[column].split()[0] == (f"n={groups}" if groups else "unsplit")
            said = rules(engine(f"migraphx={release}"), model(graph, 11))
            assert ("migraphx/single-split-group" in said) == ("ASSERT" in row[column])
            assert ("migraphx/unroll-limit" in said) == ("UNROLL" in row[column])


def test_migraphx_parsers():
    rows = sweep("migraphx_onnx_parsers.tsv")
    nodes = " ".join(f"y{index} = {row['op']}(x)" for index, row in enumerate(rows))
    source = Source.from_bytes(
        "/net.onnx", model(f"net (x) => (x) {{ {nodes} }}", 99).SerializeToString()
    )
    for release in list(rows[0])[1:]:
        found = engine(f"migraphx={release}").check(source).findings
        named = {f.message.split("`")[1] for f in found if f.rule == "migraphx/unknown-operator"}
        assert named == {row["op"] for row in rows if row[release] == "no"}


def test_onnxruntime_limits():
    for release, *highest in (row.values() for row in sweep("ort_version_limits.tsv")):
        ours = onnxruntime.limits(release.rpartition(".")[0])
        assert [ours.ir_version, ours.opsets[""], ours.opsets["ai.onnx.ml"]] == list(
            map(int, highest)
        )


def test_onnxruntime_kernels():
    rows = sweep("ort_cpu_kernel_probe_opset17.tsv")
    checkers = {release: engine(f"onnxruntime={release}") for release in list(rows[0])[2:]}
    for row in rows:
        op, element = row["op"], row["dtype"]
        operands = "cxx" if op == "Where" else "x" * onnx.defs.get_schema(op, 17).min_input
        graph = f"net (bool[] c, {element}[] x) => (y) {{ y = {op}({', '.join(operands)}) }}"
        for release, checker in checkers.items():
            missing = "onnxruntime/missing-kernel" in rules(checker, model(graph))
            assert missing == (row[release] == "no"), (op, element, release, row[release])
