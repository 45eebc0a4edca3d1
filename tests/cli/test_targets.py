"""The names by which hardware is asked for."""

import pytest

from irlint_checks.core.hardware import parse_target, parse_targets, products
from irlint_checks.core.selection import Request, Selection
from irlint_checks.core.toolchains import TOOLCHAINS
from irlint_checks.core.wording import UsageError


@pytest.mark.parametrize(
    ("name", "arch"),
    [
        *((name, name) for name in ("sm_61", "sm_101", "sm_100f", "gfx940", "gfx1103", "hexagon")),
        ("SM_90A", "sm_90a"),
        ("gfx942:sramecc+:xnack-", "gfx942"),
        ("H100", "sm_90a"),
        ("NVIDIA H100 80GB HBM3", "sm_90a"),
        ("A100-SXM4-40GB", "sm_80"),
        ("A10", "sm_86"),
        ("rtx4090", "sm_89"),
        ("NVIDIA GeForce RTX 3080 Ti Laptop GPU", "sm_86"),
        ("nvidia/geforce-rtx-3090", "sm_86"),
        ("RTX 6000 Ada Generation", "sm_89"),
        ("AMD Instinct MI300X", "gfx942"),
        ("Radeon RX 7900 XTX", "gfx1100"),
        ("n300", "wormhole_b0"),
    ],
)
def test_a_name_and_its_architecture(name, arch):
    assert parse_target(name).arch == arch


def test_every_product_is_of_the_architecture_that_lists_it():
    for arch, names in products().items():
        assert {parse_target(name).arch for name in names} == {arch}


@pytest.mark.parametrize(
    ("name", "advice"),
    [
        ("sm90", "did you mean `sm_90`"),
        ("compute_80", "did you mean `sm_80`"),
        ("vulcan", "did you mean `vulkan`"),
        *((name, "name an architecture") for name in ("X100", "sm_91", "A1000 8GB", "gfx943")),
    ],
)
def test_an_unknown_name_is_never_taken_for_other_hardware(name, advice):
    with pytest.raises(UsageError, match=advice):
        parse_target(name)


def test_a_list_may_hold_names_with_spaces():
    found = parse_targets("RTX 4090 sm_80,MI300X, A100 80GB")
    assert [target.arch for target in found] == ["sm_89", "sm_80", "gfx942", "sm_80"]


def test_a_makers_name_narrows_any_target():
    request = Request.parse("a test", (), ["cuda"])
    selection = Selection.resolve(TOOLCHAINS["tilelang"], [request])
    assert selection.targets == ()
    assert {target.family for target in selection.possible_targets} == {"cuda"}


def test_a_comment_names_a_product(irlint, tmp_path):
    (tmp_path / "k.py").write_text("# irlint: toolchain target=RTX 4090 tvm=0.27\nimport tvm\n")
    assert "target: sm_89 (from a comment" in irlint("check", "--show-settings", "k.py").out
