"""The cores and memories of each kind of chip.

Source: the allocator of ttnn 0.81.1 on the mock clusters, and the chips' published floor plans.
"""

from typing import NamedTuple


class Chip(NamedTuple):
    grids: tuple[tuple[int, int], ...]
    """The columns and rows of cores that a program gets on each card. The first is the usual."""
    largest_grid: tuple[int, int]
    """Those of a chip that has lost none to harvesting or dispatch."""
    l1_bytes: int
    """Of each core."""
    reserved_bytes: int
    """What the firmware of ttnn 0.81 takes of that."""
    dram_bytes: int


WORMHOLE = Chip(((8, 8), (8, 7), (8, 9)), (8, 10), 1464 << 10, 105_824, 12 << 30)
CHIPS = {
    "wormhole_b0": WORMHOLE,
    "blackhole": Chip(((13, 10), (12, 10), (11, 10)), (14, 10), 1536 << 10, 111_744, 32 << 30),
}
