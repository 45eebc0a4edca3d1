"""The rules against the compiler's recorded verdicts on sweeps of small kernels."""

import csv
from textwrap import indent

import pytest

from irlint_checks.core.hardware import parse_target
from irlint_checks.tilelang.passes.memory import dynamic_shares, total
from support.paths import REFERENCE
from support.tilelang import check, errors, kernels

SWEEPS = REFERENCE / "tilelang/sweeps"
BODIES = {
    "shared": """
s = T.alloc_shared(({M}, {N}), "{dtype}")
if "{op}" == "copy":
    T.copy(A, s)
else:
    for i, j in T.Parallel({M}, {N}):
        s[i, j] = A[i, j]
""",
    "fragment": """
f = T.alloc_fragment(({M}, {N}), "{dtype}")
T.copy(A, f)
for i, j in T.Parallel({M}, {N}):
    f[i, j] = f[i, j] + f[i, j]
T.copy(f, A)
""",
    "reduce": """
f = T.alloc_fragment(({M}, {N}), "{dtype}")
r = T.alloc_fragment(({M} if {dim} else {N},), "{dtype}")
T.copy(A, f)
T.reduce_sum(f, r, dim={dim})
T.copy(r, A[0, 0])
""",
    "gemm": """
x = T.alloc_shared(({M}, {K}), "{a}")
y = T.alloc_shared(({N}, {K}) if {tb} else ({K}, {N}), "{b}")
z = T.alloc_fragment(({M}, {N}), "{c}")
T.gemm(x, y, z, transpose_B={tb}, policy=T.GemmWarpPolicy.{policy}, clear_accum=True)
""",
    "chain": """
q, k = T.alloc_shared(({M}, 32), "float16"), T.alloc_shared((32, {N}), "float16")
v = T.alloc_shared(({N}, {D}), "float16")
s, p = T.alloc_fragment(({M}, {N}), "float32"), T.alloc_fragment(({M}, {N}), "float16")
o = T.alloc_fragment(({M}, {D}), "float32")
T.gemm(q, k, s, policy=T.GemmWarpPolicy.{policy}, clear_accum=True)
T.copy(s, p)
T.gemm(p, v, o, policy=T.GemmWarpPolicy.{policy}, clear_accum=True)
""",
    "smem": """
x, y = T.alloc_shared((64, 32), "float16"), T.alloc_shared((32, 64), "float16")
o, z = T.alloc_shared((64, 64), "float32"), T.alloc_fragment((64, 64), "float32")
for k in T.Pipelined({trips}, num_stages={stages}):
    T.copy(A[0, k * 32], x)
    T.copy(A[k * 32, 0], y)
    T.gemm(x, y, z)
if {epilogue}:
    T.copy(z, o)
    T.copy(o, A[0, 0])
""",
}
KERNEL = """
@T.prim_func
def main(A: T.Buffer(({M}, {N}), "{dtype}")):
    with T.Kernel(1, threads={threads}):
"""
DEFAULTS = {"M": 64, "N": 64, "threads": 128, "tb": 0, "c": "float32"}
DEFAULTS |= dict.fromkeys(("dtype", "a", "b"), "float16")
SAME_KERNEL = {"reduce2": "reduce", "gemmk": "gemm"}


def checked_rows(name):
    kind, release, target = name.split("_", 2)
    template = KERNEL + indent(BODIES[SAME_KERNEL.get(kind, kind)], " " * 8)
    with (SWEEPS / f"{name}.csv").open() as file:
        for row in csv.DictReader(file):
            yield row, check(template.format(**DEFAULTS | row), release, target)


@pytest.mark.parametrize(
    "name",
    [
        *(f"shared_{release}_sm_80" for release in ("0.1.0", "0.1.10", "0.1.11", "0.1.16")),
        *(f"{kind}_0.1.16_sm_80" for kind in ("fragment", "reduce", "reduce2", "chain", "gemmk")),
        *(f"gemm_0.1.16_{target}" for target in ("sm_80", "sm_90", "gfx942")),
        "gemm_0.1.12_sm_80",
    ],
)
def test_an_error_exactly_where_the_compiler_rejects(name):
    rows = checked_rows(name)
    assert [
        row for row, found in rows if bool(errors(found)) != (row["verdict"] != "accepts")
    ] == []


def test_older_reductions_fail_or_give_wrong_sums():
    for row, found in checked_rows("reduce_0.1.12_sm_80"):
        rejected = [error for error in errors(found) if "power of two" not in error.message]
        assert bool(rejected) == (row["verdict"] != "accepts"), row


@pytest.mark.parametrize("target", ["sm_80", "sm_90"])
def test_shared_memory_is_that_of_the_lowered_kernel(target):
    for row, found in checked_rows(f"smem_0.1.16_{target}"):
        (kernel,) = kernels(found)
        assert total(dynamic_shares(kernel, parse_target(target))) == int(row["smem"]), row
