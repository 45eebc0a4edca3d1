"""A trial that is derived from another must be judged as if it had been traced."""

import re

import pytest

from irlint_checks.tilelang.ir.kernel import Tuning
from support.tilelang import check

TUNED = """
configs = [
    dict(block=block, stages=stages, threads=threads)
    for block in (32, 128)
    for stages in (0, 1, 6)
    for threads in (96, 128, 256, 1024)
]

@tilelang.autotune(configs=configs)
@tilelang.jit
def matmul(block, stages, threads):
    {before}
    @T.prim_func
    def main(A: T.Tensor((1024, 1024), "float16")):
        with T.Kernel(1, threads=threads):
            tile = T.alloc_shared((block, block), "float16")
            acc = T.alloc_fragment((block, block), "float32")
            row = T.alloc_fragment((block, 8), "float16")
            T.clear(acc)
            for k in T.Pipelined(8, num_stages=stages):
                T.copy(A[0, k * block], tile)
                T.gemm(tile, tile, acc)
            {inside}
                T.copy(A[0, 0], row)
                T.copy(row, A[0, 0])
    return main

matmul()
"""
VARIANTS = {
    "both handed on": ("pass", "if True:", 2),
    "threads computed with": ("assert threads <= 4 * block", "if True:", 5),
    "stages bound again": ("stages = max(stages, 1)", "if True:", 4),
    "threads told apart": ("pass", "if T.get_thread_binding() < 160:", 8),
    "warp groups": ("pass", "with T.ws(1):", 8),
    "threads asked for": ("pass", "if T.get_thread_extent() == 128:", 8),
}


def verdicts(text, target):
    """The findings, and how many times the kernel was traced."""
    checked = check(text, "0.1.16", target)
    [tuning] = (fact for fact in checked.report.analysis.facts() if isinstance(fact, Tuning))
    [finding] = checked.findings
    reasons = [(each.location.span.line, each.message) for each in finding.related]
    return (finding.message, reasons), len({trial.kernels[0].buffers[0] for trial in tuning.trials})


@pytest.mark.parametrize("target", ["sm_80", "sm_90"])
@pytest.mark.parametrize(("before", "inside", "traces"), VARIANTS.values(), ids=VARIANTS)
def test_derived_trials_agree_with_traced_ones(before, inside, traces, target):
    text = TUNED.format(before=before, inside=inside)
    derived, count = verdicts(text, target)
    traced, full_count = verdicts(re.sub(r"=(threads|stages)\):", r"=\1 + 0):", text), target)
    assert derived == traced
    assert count == traces < full_count
