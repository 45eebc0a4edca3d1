"""How kernels get their values, what an editor shows of them, and where fixes land."""

import pytest

from irlint_checks.core.facts import NoteKind
from irlint_checks.core.finding import Severity
from irlint_checks.overview import overviews
from irlint_grammars.edits import apply_edits
from support.tilelang import check, errors, kernels

FACTORY = """
def matmul(block=64, stages=2, threads=128):
    @T.prim_func
    def main(A: T.Tensor((1024, 1024), "float16")):
        with T.Kernel(1, threads=threads):
            tile = T.alloc_shared((block, block), "float16")
            acc = T.alloc_fragment((block, block), "float32")
            T.clear(acc)
            for k in T.Pipelined(8, num_stages=stages):
                T.copy(A[0, k * block], tile)
                T.gemm(tile, tile, acc)
    return main
"""
EAGER = """
@tilelang.jit
def restage(X, threads=128):
    N = T.const("N")
    X: T.Tensor[[N], T.float32]
    with T.Kernel(1, threads=threads):
        values = T.alloc_fragment((N,), T.float32)
        T.copy(X, values)
        T.copy(values, X)
"""


def notes(checked, kind):
    return [note.text for note in checked.report.notes() if note.kind is kind]


def first_fixed(checked):
    return apply_edits(checked.source, checked.with_fixes(errors(checked)[0]).fixes[0].edits).text


@pytest.mark.parametrize(
    "call",
    [
        "matmul(**{'threads': 96})",
        "import functools\nfunctools.partial(matmul, threads=96)()",
        "import pytest\n@pytest.mark.parametrize('n', [96, 128])\ndef test(n): matmul(threads=n)",
        "import argparse\np = argparse.ArgumentParser()\np.add_argument('--n', default=96)\n"
        "matmul(threads=p.parse_args().n)",
        "class Op:\n    def __init__(self): self.n = 96\n    def run(self): matmul(threads=self.n)"
        "\nOp().run()",
    ],
)
def test_a_value_is_followed_and_fixed_where_it_was_written(call):
    checked = check(FACTORY + call)
    assert [error.rule for error in errors(checked)] == ["tilelang/gemm-warp-partition"]
    assert first_fixed(checked).endswith(call.replace("96", "128"))


@pytest.mark.parametrize("comment", ["# irlint: values N=200", "# <typecheck> N=200"])
def test_a_comment_states_a_constant(comment):
    (finding,) = check(comment + EAGER.replace("threads=128", "threads=64")).findings
    assert "200 elements" in finding.message


def test_defaults_are_only_a_guess():
    findings = check(FACTORY.replace("threads=128", "threads=96")).findings
    assert max(finding.severity for finding in findings) is Severity.WARNING


def test_equal_calls_are_traced_once_and_fixed_together():
    checked = check(FACTORY + "matmul(threads=96)\nmatmul(threads=96)\nmatmul(threads=64)\n")
    assert len(kernels(checked)) == 2
    assert first_fixed(checked).count("matmul(threads=128)") == 2


def test_a_fix_satisfies_every_rule_at_once():
    checked = check(FACTORY + "matmul(block=128, stages=6, threads=96)\n")
    assert len(errors(checked)) == 2
    assert first_fixed(checked).endswith("matmul(block=96, stages=6, threads=96)\n")


def test_a_target_in_the_code_wins():
    call = "tilelang.compile(matmul(128, 6), target={'kind': 'cuda', 'arch': 'sm_90a'})"
    assert check(FACTORY + call).findings == []
    assert errors(check(FACTORY + "tilelang.compile(matmul(128, 6))"))


def test_a_test_for_another_target_or_one_that_expects_the_failure_is_silent():
    skipped = "@tilelang.testing.requires_cuda_compute_version(9)\ndef test(): matmul(128, 6)"
    expected = (
        "import pytest\nf = matmul(threads=96)\nwith pytest.raises(Exception): tilelang.compile(f)"
    )
    assert check(FACTORY + skipped).findings == []
    assert check(FACTORY + expected).findings == []


def test_autotuner_objects_are_followed():
    tuner = (
        "from tilelang.autotuner import AutoTuner\n"
        "AutoTuner.from_kernel(matmul, [{'threads': n} for n in (64, 96)]).set_profile_args().run()"
    )
    (finding,) = check(FACTORY + tuner).findings
    assert finding.message.startswith("1 of 2 configurations")
    assert "`threads=96`: 64 x 64 on 3 warps" in finding.related[0].message


def test_notes_of_a_resolved_kernel():
    checked = check(FACTORY + "matmul(stages=3)")
    (overview,) = overviews(checked.report, checked.findings)
    figures = ("float16, block=64, stages=3", "128 threads · 24 KiB of 163 KiB shared · 32+ regs")
    assert [each.figures[:2] for each in overview.instances] == [figures]
    assert {"= 128", "64 x 64 float16, shared.dyn, 8 KiB", "M=64 N=64 K=64, 2 x 2 warps"} <= set(
        notes(checked, NoteKind.HINT)
    )
    assert "acc: 64 x 64 float32, local.fragment, 16 KiB" in notes(checked, NoteKind.HOVER)


def test_unknown_values_are_named():
    checked = check(EAGER)
    advice = (
        "no value for `N`, so the checks that need one are skipped; put `# irlint: values N=...`"
    )
    assert any(advice in notice.message for notice in checked.notices)


def test_half_typed_code_gives_no_error():
    text = FACTORY + "matmul()\n"
    for end in range(0, len(text), 7):
        line_end = text.index("\n", end)
        found = errors(check(text[:end] + "(" + text[line_end:]))
        assert {finding.rule for finding in found} <= {"irlint/syntax-error"}, text[:end]
