"""Past a limit comes "unknown" or a notice, within a cap on memory and time."""

import subprocess
import sys

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from support.evaluation import UNKNOWN, seen

CAPPED = """
import resource, sys
resource.setrlimit(resource.RLIMIT_AS, (1 << 30, 1 << 30))
resource.setrlimit(resource.RLIMIT_CPU, (30, 30))
from irlint.cli.main import main
sys.exit(main(["check", "--isolated", "-"]))
"""
HOSTILE = {
    "power": ("n = 10**10**10; m = 1 << 10**12; r = round(1, -10**9)", ""),
    "repeat": (
        "a = [0] * 10**12; b = 'x' * 10**12; c = list(range(10**30)); d = f'{1:999999999999}'",
        "",
    ),
    "doubling": ("a = (1,)\nfor i in range(200): a = (a, a, i)\nprint(a == a, {a: 1})", ""),
    "shared lists": ("a = [1]\nfor i in range(200): a = [a, a, i]\nb = a == a\nu(a)", "steps"),
    "recursion": ("def f(n): return f(n + 1)\nf(0)", ""),
    "branching recursion": ("def f(n): return f(n + 1) + f(n + 2)\nf(0)", "steps"),
    "endless loop": ("n = 0\nwhile True: n += 1", ""),
    "nested loops": (
        "r = range(200)\nx = [a + b + c + d for a in r for b in r for c in r for d in r]",
        "steps",
    ),
    "brackets": ("x = " + "(" * 10_000 + ")" * 10_000, "too deeply for Python"),
    "long sum": ("x = " + "+".join(["1"] * 900), "nested too deeply"),
    "longer sum": ("x = " + "+".join(["1"] * 50_000), "too deeply for Python"),
    "size": ("x = 1\n" * 1_500_000, "larger than 8 MiB"),
    "not python": ("$ $\n" * 1000, "does not parse"),
}
UNREAD = ("too deeply for Python", "larger than 8 MiB", "does not parse")
"""These are errors."""


@pytest.mark.skipif(sys.platform != "linux", reason="needs resource limits")
@pytest.mark.parametrize(("text", "notice"), HOSTILE.values(), ids=HOSTILE)
def test_hostile_code(text, notice):
    done = subprocess.run(
        [sys.executable, "-c", CAPPED],
        input=f"import ttnn\n{text}\n",
        text=True,
        capture_output=True,
    )
    unread = notice in UNREAD
    assert done.returncode == unread, done.stderr
    assert notice in (done.stdout if unread else done.stderr) if notice else done.stderr == ""


LONG_LOOP = """
total = 0
for i in range(100):
    for j in range(100):
        total += j
    {}
see(total)
"""


def test_a_long_loop_that_touches_no_dsl_is_finished_in_one_pass():
    assert seen(LONG_LOOP.format("total += i")) == [UNKNOWN]


def test_a_long_loop_that_gives_facts_is_followed_to_its_end():
    assert seen(LONG_LOOP.format("see(i)")) == [*range(100), 495_000]


def test_a_loop_over_an_arrays_elements_is_cut_sooner():
    loop = "total = 0\nfor i in range(100):\n    total += i\n    {}\nsee(total)"
    assert seen(loop.format("name = weights[i]")) == [4950]
    assert seen(loop.format("element = weights[i, 0]")) == [UNKNOWN]


def test_idle_work_inside_a_busy_pass_does_not_cut_the_loop():
    text = "for i in range(3):\n    see(i)\n    for j in range(200): element = weights[i, j]"
    assert seen(text) == [0, 1, 2]


def test_a_long_comprehension_is_kept_only_if_it_holds_more_than_plain_values():
    assert seen("for n in (256, 257): see(len([i for i in range(n)]))") == [256, UNKNOWN]
    assert seen("see(len([dict(threads=i) for i in range(600)]))") == [600]


def test_recursion_that_learns_nothing_is_not_followed():
    walk = "def walk(node, depth={}):\n    see(depth)\n    if node.left: walk(node.left, {})\n"
    assert seen(walk.format(0, "depth + 1") + "walk(tree)") == [0, 1]
    assert seen(walk.format(0, "node.depth") + "walk(tree)") == [0]


_atoms = st.sampled_from(
    ["0", "1", "-3", "7", "64", "2.5", "True", "None", "'ab'", "''", "()", "[1]"]
)
_operators = "+ - * / // % & | ^ >> < <= == != and or in".split()  # noqa: SIM905
_forms = [
    *(f"({{}} {op} {{}})" for op in _operators),
    *(
        "(-{})",
        "(not {})",
        "({} is None)",
        "({} ** 2)",
        "({}, {})",
        "[{}, {}]",
        "{}[{}]",
        "{}[{}:]",
    ),
    *(
        "({} if {} else {})",
        "({} < {} <= {})",
        "{{1: {}, 'ab': {}}}.get({})",
        "[x for x in {} if {}]",
    ),
    *(
        f"{name}({{}})"
        for name in ("len", "abs", "int", "bool", "str", "sum", "tuple", "sorted", "all")
    ),
    *("min({}, {})", "max({})", "divmod({}, {})", "list(range({}))", "isinstance({}, int)"),
]
_expressions = st.recursive(
    _atoms,
    lambda inner: st.builds(str.format, st.sampled_from(_forms), inner, inner, inner),
    max_leaves=12,
)


def agrees(ours, real):
    if isinstance(ours, str) and ours == UNKNOWN:
        return True
    if type(ours) is not type(real):
        return False
    if isinstance(ours, list | tuple):
        return len(ours) == len(real) and all(map(agrees, ours, real))
    return ours == real


@pytest.mark.filterwarnings("ignore::SyntaxWarning")
@settings(max_examples=600)
@given(_expressions)
def test_what_it_claims_to_know_is_what_python_computes(expression):
    found = seen(f"see({expression})")
    try:
        real = eval(expression)
    except Exception:
        return
    assert agrees(found[0], real)
