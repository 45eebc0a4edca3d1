"""How far evaluation goes. Past a limit, values are unknown."""

MAX_STEPS_PER_ENTRY = 150_000
"""Statements and calls, for one top-level statement or one function that nothing calls."""
MAX_STEPS_PER_FILE = 600_000
MAX_STEPS_ELSEWHERE = 4_000
"""In the functions of other files, which have their own check. Past it, calls there are unknown."""
MAX_STEPS_PER_CALLER = 4_000
MAX_CALL_DEPTH = 32
MAX_IMPORT_DEPTH = 8
MAX_CALLERS = 4
"""Other files that are run for the values of functions that their own file does not call."""
MAX_ITERATIONS = 256
"""A longer loop is evaluated once, with an unknown loop variable."""
MAX_REPEATS = 8
"""The same for a loop that ignores its variable, such as a benchmark's."""
MAX_IDLE_STEPS = 1_500
"""In passes of a loop that touch no DSL, such as a reference's. Past it, the rest is one pass."""
ARRAY_ACCESS_STEPS = 40
"""What `a[i, j]` or `a[i:j]` counts as in such a loop: it computes data, which is never known."""
MAX_ITEMS = 2048
MAX_INT_BITS = 1024
MAX_STRING = 10_000
MAX_TEST_CASES = 64
"""Combinations of `pytest.mark.parametrize` values. Past it, each value is still tried once."""
