"""Half-typed code keeps what is known elsewhere, and invents nothing."""

import pytest

from support.evaluation import UNKNOWN as U
from support.evaluation import seen

BEFORE = "def first():\n    n = 1\n    size = 2\n    see(n)\n"
AFTER = "    see((n, size))\n\n\ndef second():\n    see(3)\n"
TYPED = [
    'size = T.alloc_shared((bm, bk), dtype="float16")  # note',
    "size = {'a': [1,\n            2]}",
    "for size in T.Parallel(4): pass",
    "with T.Kernel(4, threads=64) as size:\n        pass",
    'size = f"{x}" if x else """doc"""[0]',
]


@pytest.mark.parametrize("line", TYPED)
def test_every_prefix_of_a_statement(line):
    for length in range(len(line)):
        first, (n, size), last = seen(f"{BEFORE}    {line[:length]}\n{AFTER}")
        assert (first, n, last) == (1, 1, 3), line[:length]
        if "size =" in line[:length] and "\n" not in line:
            assert size == U, line[:length]


@pytest.mark.parametrize(
    "damage",
    [
        "if x:",
        "else:",
        "try:\n        pass",
        "  y = 1",
        "def g(a,",
        "@decorator",
        ")",
        "\0",
        "é = $",
    ],
)
def test_broken_structure(damage):
    found = seen(f"{BEFORE}    {damage}\n{AFTER}")
    assert found[-1] == 3
    assert (1, 2) in found


def test_a_half_typed_call_does_not_bring_in_the_defaults():
    assert seen("def build(threads=96): see(threads)\nbuild(threads=12") == [U]
