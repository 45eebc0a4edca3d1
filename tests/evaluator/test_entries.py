"""Where values come from when no call is in sight, and how certain each finding would be."""

import pytest

from irlint_checks.core.facts import Reach
from irlint_checks.core.finding import Level, Location
from irlint_checks.evaluator.values.provenance import is_guessed, origins, rewrites
from support.evaluation import UNKNOWN as U
from support.evaluation import evaluate, seen


@pytest.mark.parametrize(
    ("text", "reach"),
    [
        ("if __name__ == '__main__': see(1)", Reach.SURE),
        ("def main(): see(1)", Reach.SURE),
        ("if u: raise SystemExit\nsee(1)", Reach.SURE),
        ("try: see(1)\nfinally: pass", Reach.SURE),
        ("try: see(1)\nexcept KeyboardInterrupt: pass", Reach.SURE),
        ("try: see(1)\nexcept Exception:\n print(); raise", Reach.SURE),
        ("def f():\n if u: return\nf(); see(1)", Reach.SURE),
        ("if u: see(1)", Reach.MAYBE),
        ("def f():\n if u: return\n see(1)", Reach.MAYBE),
        ("for n in [1]:\n if u(n): continue\n see(1)", Reach.MAYBE),
        ("def f(big=True):\n if big: see(1)", Reach.MAYBE),
        ("import pytest\ndef test():\n if u: pytest.skip()\n see(1)", Reach.MAYBE),
        ("try: see(1)\nexcept RuntimeError: pass", Reach.GUARDED),
        ("from pytest import raises as r\nwith r(Exception): see(1)", Reach.GUARDED),
        ("if not hasattr(u, 'x'): see(1)", Reach.GUARDED),
        ("import pytest\n@pytest.mark.xfail(reason='')\ndef test(): see(1)", Reach.GUARDED),
        (
            "import unittest\nclass T(unittest.TestCase):\n def test(self):\n"
            "  with self.assertRaises(Exception): see(1)",
            Reach.GUARDED,
        ),
    ],
)
def test_reach(text, reach):
    assert [fact.trail.reach for fact in evaluate(text)] == [reach]


def test_defaults_are_guesses_only_when_nothing_calls():
    factory = "def build(rows, threads=96): see((rows, threads))\n"
    [alone] = evaluate(factory)
    [called] = evaluate(factory + "def main(): build(4)")
    assert (alone.plain, is_guessed(alone.value)) == ((U, 96), True)
    assert (called.plain, is_guessed(called.value)) == ((4, 96), False)


@pytest.mark.parametrize(
    ("name", "member", "guessed"),
    [
        ("TestRows", "pass", False),
        ("RowsMixin", "pass", True),
        ("TestRows", "def setup_class(cls):\n  cls.ROWS = u", True),
    ],
)
def test_constants_of_a_test_class_are_no_guesses(name, member, guessed):
    [fact] = evaluate(f"class {name}:\n ROWS = 4\n {member}\n def test(self): see(self.ROWS)")
    assert is_guessed(fact.value) is guessed


def test_what_another_method_may_change_is_a_guess():
    [fact] = evaluate("""
        class Layer:
            def __init__(self):
                self.a = self.b = 1
                self.c = None
            def tune(self):
                self.b = self.c = 2
            def run(self):
                see((self.a, self.b, self.c))
    """)
    assert fact.plain == (1, 1, U)
    assert [is_guessed(each) for each in fact.value.values] == [False, True, False]


def test_functions_that_nothing_calls_do_not_affect_each_other():
    assert seen("xs = []\ndef a(): xs.append(1); see(xs)\ndef b(): see(xs)") == [[1], []]


def test_stated_values():
    assert seen("""
        WARP = 32
        # irlint: values m=1024, threads=3 * WARP
        # <typecheck> m=8, target=c
        def build(m, threads=128): see((m, threads))
    """) == [(1024, 96), (8, 128)]


def test_malformed_stated_values_are_reported():
    notice, _ = evaluate("# irlint: values 1024\ndef build(m): see(m)")
    assert (notice.level, notice.location.span.line) == (Level.FAILURE, 1)


def test_parametrize_and_fixtures():
    assert seen("""
        import pytest
        @pytest.fixture
        def size(request):
            yield request.param * 2
            see("teardown")
        @pytest.mark.parametrize("a, size", [(1, 2), pytest.param(3, 4)], indirect=["size"])
        @pytest.mark.parametrize("b", ["x"])
        def test_it(a, b, size): see((a, b, size))
    """) == [(1, "x", 4), (3, "x", 8)]


def test_argparse_defaults():
    assert seen("""
        import argparse
        parser = argparse.ArgumentParser()
        parser.add_argument("-m", "--block-m", type=int, default="64")
        parser.add_argument("--causal", action="store_true")
        parser.add_argument("path")
        args = parser.parse_args()
        see((args.block_m, args.causal, args.path))
    """) == [(64, False, U)]


def test_project_modules(tmp_path):
    (tmp_path / "pkg").mkdir()
    (tmp_path / "pkg" / "__init__.py").write_text("from .sizes import *\nfrom . import cycle")
    (tmp_path / "pkg" / "sizes.py").write_text("WARP = 32\nif __name__ == '__main__': WARP = 0")
    (tmp_path / "pkg" / "cycle.py").write_text("from pkg import WARP, cycle\nN = 3 * WARP")
    text = "import pkg.cycle\nfrom pkg import WARP, absent\nsee((WARP, pkg.cycle.N, absent))"
    assert seen(text, tmp_path) == [(32, 96, U)]


def test_a_value_is_traced_to_where_it_was_written_and_changed_there():
    [fact] = evaluate("WARP = 32\ndef build(warps): see(WARP * warps + 0)\nbuild(warps=3)")
    assert [(r.location.span.start, r.message) for r in origins([fact.value], Location(""))] == [
        ((3, 12), "`warps` is 3 here"),
        ((1, 7), "`WARP` is 32 here"),
        ((2, 37), "0 is set here"),
    ]
    literal, edit = next(rewrites(fact.value, 128))
    assert (literal.name, edit.span.start, edit.text) == ("warps", (3, 12), "4")


def test_code_out_of_sight_may_replace_a_class_attribute_that_methods_set():
    assert seen("""
        class Kernel:
            dtype = None
            rank = 2
            def configure(self, dtype):
                self.dtype = dtype
        kernel = Kernel()
        see((kernel.dtype, kernel.rank))
        prepare(kernel)
        see((kernel.dtype, kernel.rank))
    """) == [(None, 2), (U, 2)]
