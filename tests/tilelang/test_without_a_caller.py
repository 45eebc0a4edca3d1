"""Values that irlint finds in a library whose callers are out of sight."""

import pytest

from irlint_checks.core.finding import Severity
from support.tilelang import check, kernels

RULE = "tilelang/gemm-warp-partition"
FACTORY = """
import torch

@tilelang.jit
def matmul(block, threads, dtype="float16"):
    @T.prim_func
    def main(A: T.Tensor((1024, 1024), dtype)):
        with T.Kernel(1, threads=threads):
            tile = T.alloc_shared((block, block), dtype)
            acc = T.alloc_fragment((block, block), "float32")
            T.clear(acc)
            T.copy(A[0, 0], tile)
            T.gemm(tile, tile, acc)
    return main
"""
BASE = """
class Base:
    def __init__(self, config=None):
        self.config = config or self.default_config

    def __call__(self, x):
        return self.forward(x)
"""
# With 96 for THREADS, a 64 x 64 product cannot be shared among the warps.
IDIOMS = {
    "default configuration": BASE
    + """
class Op(Base):
    @property
    def default_config(self):
        return {"block": 64, "threads": THREADS}

    def forward(self, x):
        return matmul(**self.config)(x)
""",
    "attribute that is set lazily": """
class Op:
    def forward(self, x):
        if not hasattr(self, "built"):
            self.built = matmul(64, THREADS)
        return self.built(x)
""",
    "assertion of a size": "def run(n):\n    assert n == 64\n    return matmul(n, THREADS)",
    "assertion of a few": "def run(n):\n    assert n in (128, THREADS)\n    return matmul(64, n)",
    "guard": "def run(n):\n    if n != 64:\n        raise ValueError(n)\n    matmul(n, THREADS)",
    "choice": "def run(n):\n    return matmul(64, THREADS if n > 4096 else 128)",
    "device": """
def run():
    major, _ = torch.cuda.get_device_capability()
    return matmul(64, THREADS if major == 8 else 160)
""",
    "custom operator": """
@torch.library.custom_op("own::product", mutates_args=())
def product(threads: int, x: torch.Tensor) -> torch.Tensor:
    return matmul(64, threads)(x)

def run(x):
    return product(THREADS, x)
""",
    "autograd function": """
class Product(torch.autograd.Function):
    @staticmethod
    def forward(ctx, x, threads):
        return matmul(64, threads)(x)

def run(x):
    return Product.apply(x, THREADS)
""",
    "list of unknown length": """
def run(sizes):
    for config in [{"block": 64, "threads": THREADS} for _ in sizes]:
        matmul(**config)
""",
}


def found(text, threads, target="sm_80"):
    checked = check(FACTORY + text.replace("THREADS", str(threads)), "0.1.16", target)
    return [each for each in checked.findings if each.severity > Severity.INFO]


@pytest.mark.parametrize("text", IDIOMS.values(), ids=IDIOMS)
def test_the_fault_is_found_and_its_twin_is_clean(text):
    assert {each.rule for each in found(text, 96)} == {RULE}
    assert found(text, 128) == []


def test_the_list_that_a_class_is_tuned_with_is_judged():
    text = """
class Op:
    def __init__(self):
        self.kernel = matmul

    @property
    def autotune_configs(self):
        return [{"block": 64, "threads": each} for each in (128, THREADS, 256)]

    def forward(self, x, config):
        return self.kernel(**config)(x)
"""
    [finding] = found(text, 96)
    assert (finding.rule, finding.message[:6]) == ("tilelang/autotune-config", "1 of 3")
    assert found(text, 64) == []


def test_one_branch_of_an_unknown_choice_is_only_a_warning():
    assert [each.severity for each in found(IDIOMS["choice"], 96)] == [Severity.WARNING]


def test_the_branch_for_another_device_is_not_tried():
    text = IDIOMS["device"].replace("160", "128")
    assert found(text, 96, "sm_90") == []


def test_two_unknown_conditions_are_not_combined():
    text = "def run(a, b):\n    matmul(16 if a else 128, 32 if b else 256)"
    assert found(text, 0) == []


def test_a_rule_needs_only_its_own_values():
    text = FACTORY.replace("(block, block), dtype", "(64, block), dtype")
    text = text.replace("(block, block)", "(64, 64)").replace(
        "acc)\n    r", "acc, False, True)\n    r"
    )
    checked = check(text + "def run(k):\n    matmul(k, 96)")
    assert [each.rule for each in checked.findings] == [RULE]


@pytest.mark.parametrize(
    ("depth", "rules"),
    [
        ("2 * k", ["tilelang/copy-shape", "tilelang/gemm-shape"]),
        ("k + 16", ["tilelang/copy-shape", "tilelang/gemm-shape"]),
        *((each, []) for each in ("k", "1 * k", "n", "k + n", "32", "k * n")),
    ],
)
def test_sizes_that_are_known_only_to_differ(depth, rules):
    checked = check(f"""
        def matmul(n, k):
            @T.prim_func
            def main():
                with T.Kernel(1, threads=128):
                    a = T.alloc_shared((n, k), "float16")
                    b = T.alloc_shared((n, {depth}), "float16")
                    T.clear(a)
                    T.copy(a, b)
                    T.gemm(a, b, T.alloc_fragment((n, n), "float32"), False, True, clear_accum=True)
        """)
    assert [each.rule for each in checked.findings] == rules


@pytest.mark.parametrize(
    "patch",
    [
        "def test(monkeypatch):\n    monkeypatch.setattr('own.f', str)\n    matmul(64, 96)",
        "from unittest import mock\nwith mock.patch('own.compile'):\n    matmul(64, 96)",
    ],
)
def test_nothing_is_reported_under_a_patch(patch):
    assert found(patch, 0) == []


def test_a_plain_helper_that_chooses_how_to_lower_is_not_blamed():
    helper = """
import os
def product(a, b, c):
    if hasattr(a, "access_ptr") and os.getpid():
        return T.call_extern("handle", "own", a.access_ptr("r"))
    if os.getpid():
        return T.call_extern("handle", "own", T.address_of(a[0, 0]))
    return T.gemm(a, b, c)
"""
    text = helper + FACTORY.replace("T.gemm(tile,", "product(tile[:, :],")
    assert check(text + "matmul(64, 128)").findings == []
    assert RULE in [each.rule for each in check(text + "matmul(64, 96)").findings]


NESTED = """
{above}
def for_problem(size, dtype):
    block = pick(size)

    @tilelang.jit
    def for_tiling(threads):
        @T.prim_func
        def main(A: T.Tensor((size, size), dtype)):
            with T.Kernel(1, threads=threads):
                tile = T.alloc_shared((block, block), dtype)
                T.copy(A[0, 0], tile)
        return main
    return for_tiling
"""
METHOD = """
{above}
class Op:
    def __init__(self, size, dtype):
        self.size, self.dtype, self.block = size, dtype, pick(size)

    def build(self, threads):
        @T.prim_func
        def main(A: T.Tensor((self.size, self.size), self.dtype)):
            with T.Kernel(1, threads=threads):
                tile = T.alloc_shared((self.block, self.block), self.dtype)
                T.copy(A[0, 0], tile)
        return main
"""
STATED = '# irlint: values size=1024, dtype="float16", block=512, threads=128'


@pytest.mark.parametrize("text", [NESTED, METHOD], ids=["factory", "class"])
def test_a_comment_works_above_any_enclosing_definition(text):
    checked = check(text.format(above=STATED))
    assert [each.rule for each in checked.findings] == ["tilelang/shared-memory"]
    assert kernels(checked)
    assert checked.notices == []


def test_each_comment_counts_although_there_is_a_caller():
    comments = f"{STATED.replace('512', '64')}\n{STATED}"
    checked = check(NESTED.format(above=comments) + "def run(n):\n    for_problem(n, n)(n)")
    assert [each.rule for each in checked.findings] == ["tilelang/shared-memory"]
    assert not [each for each in checked.notices if "no effect" in each.message]


def test_a_name_with_no_effect_is_reported():
    [notice] = check(NESTED.format(above=f"{STATED}, stages=2")).notices
    assert "has no effect" in notice.message
    assert "`stages`" in notice.message
