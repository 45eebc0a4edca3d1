"""The digits of a layout, against tables of which threads hold each element."""

from hypothesis import assume, given
from hypothesis import strategies as st

from irlint_checks.tilelang.passes.thread_maps import COPIES, Digit, Piece, joined, renamed, serves

BITS = 5


@st.composite
def thread_maps(draw):
    """Of 32 elements on 8 threads."""
    strides = draw(st.permutations([*(1 << bit for bit in range(BITS)), COPIES, COPIES]))
    return joined(Digit(2, stride) for stride in strides[:3])


def holders(digits, element):
    threads, weight = {0}, 1
    for extent, stride in digits:
        values = range(extent) if stride == COPIES else [element // stride % extent]
        threads = {thread + value * weight for thread in threads for value in values}
        weight *= extent
    return threads


@given(thread_maps(), thread_maps())
def test_a_fragment_serves_a_loop_whose_threads_all_hold_their_elements(fragment, loop):
    expected = all(holders(loop, each) <= holders(fragment, each) for each in range(1 << BITS))
    assert serves(fragment, loop) == expected


@given(thread_maps(), st.integers(0, BITS))
def test_a_reduced_row_is_on_the_threads_that_held_any_of_it(digits, bits):
    columns, rows = 1 << bits, 1 << (BITS - bits)
    assume(rows > 1)
    reduced = renamed(digits, [Piece(columns, rows, 1)])
    for row in range(rows):
        held = set().union(*(holders(digits, row * columns + each) for each in range(columns)))
        assert holders(reduced, row) == held
