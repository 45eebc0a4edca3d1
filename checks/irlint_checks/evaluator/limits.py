"""How far evaluation goes. Past a limit, values are unknown."""

MAX_STEPS_PER_ENTRY = 150_000
"""Statements and calls, for one top-level statement or one function that nothing calls."""
MAX_STEPS_PER_FILE = 600_000
MAX_STEPS_ELSEWHERE = 4_000
"""In the functions of other files, which have their own check. Past it, calls there are unknown."""
MAX_STEPS_FOR_SEEDS = 600_000
"""For the calls from other files, besides the file's own."""
MAX_CALL_DEPTH = 32
MAX_IMPORT_DEPTH = 8
MAX_SEEDS_PER_CALL = 256
"""How often one call into another file is noted, as it runs with other values."""
MAX_CALLS_PER_SEED = 32
"""An object that has been through more calls is handed on by its attributes."""
MAX_SEED_TERMS = 4_000
MAX_SEED_DEPTH = 12
STEPS_BETWEEN_LOOKS = 200
"""How often evaluation asks whether it is still wanted."""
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
MAX_DATA_BYTES = 1 << 20
MAX_DATA_VALUES = 10_000
"""Of a JSON, TOML or YAML file that the code loads."""
