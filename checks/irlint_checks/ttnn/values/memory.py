"""Memory configurations and grids of cores."""

from __future__ import annotations

from collections.abc import Hashable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

from irlint_checks.core.rule import Setup
from irlint_checks.core.wording import by
from irlint_checks.evaluator.journal import Store
from irlint_checks.evaluator.library import Native
from irlint_checks.evaluator.site import Site
from irlint_checks.evaluator.values import NONE, UNKNOWN, Const, Value
from irlint_checks.tensors.shapes import Shape, volume
from irlint_checks.ttnn.chips import CHIPS


@dataclass(frozen=True, eq=False)
class Cores(Value):
    """A `CoreCoord`, or a `CoreGrid`, `CoreRange` or `CoreRangeSet`, by its sides."""

    kind: str
    x: Value
    y: Value
    total: Value | None = None
    """For a set of which only the number of cores is known."""
    most: tuple[int, int] | None = None
    """For a device's own grid: the sides of the largest chip that it may be."""

    @property
    def count(self) -> Value:
        return self.total or volume((self.x, self.y))

    def key(self) -> Hashable | None:
        """A range is put in a set to make a `CoreRangeSet`."""
        return id(self) if self.kind == "CoreRange" else None

    def attribute(self, name: str, site: Site) -> Value:
        if name == "num_cores" and self.kind == "CoreGrid":
            return self.count
        if name == "num_cores" and self.kind == "CoreRangeSet":
            return Native(lambda call: self.count)
        plain = self.kind in ("CoreGrid", "CoreCoord")
        return {"x": self.x, "y": self.y}.get(name, UNKNOWN) if plain else UNKNOWN


class Shard(NamedTuple):
    """A shard spec: the height and width that each core holds."""

    shape: Shape
    cores: Cores | None
    by_columns: bool | None
    site: Site


class ShardSpec(Value):
    """It is unknown once an attribute has been assigned."""

    def __init__(self, shard: Shard | None) -> None:
        self._shard = shard
        self._store: Store = {"changed": NONE}

    @property
    def shard(self) -> Shard | None:
        return self._shard if self._store["changed"] is NONE else None

    def set_attribute(self, name: str, value: Value, site: Site) -> None:
        site.evaluator.flow.state.write(self._store, "changed", UNKNOWN)


@dataclass(frozen=True, eq=False)
class Memory(Value):
    buffer: str | None
    """`DRAM` or `L1`."""
    strategy: str | None
    """`HEIGHT`, `WIDTH`, `BLOCK`, or `ANY` if the operation chose. None if it is interleaved."""
    shard: Shard | None = None
    specless: bool = False
    """It is sharded, and leaves the shard spec to the operation."""
    guessed: bool = False

    @cached_property
    def _spec(self) -> ShardSpec:
        return ShardSpec(self.shard)

    @property
    def now(self) -> Memory:
        """As a call gets it: its `shard_spec` can be changed in place."""
        return self if self._spec.shard is self.shard else replace(self, shard=None)

    def attribute(self, name: str, site: Site) -> Value:
        if name == "shard_spec" and self.shard:
            return self._spec
        return Native(lambda call: Const(bool(self.strategy))) if name == "is_sharded" else UNKNOWN

    def truth(self) -> bool:
        return True

    def join(self, other: Value) -> Value:
        return UNKNOWN


DRAM = Memory("DRAM", None)
L1 = Memory("L1", None)
ANY = "ANY"
SHARDED = Memory("L1", ANY)
CONFIGS = {
    "DRAM_MEMORY_CONFIG": DRAM,
    "L1_MEMORY_CONFIG": L1,
    **{
        f"L1_{strategy}_SHARDED_MEMORY_CONFIG": Memory("L1", strategy, specless=True)
        for strategy in ("HEIGHT", "WIDTH", "BLOCK")
    },
}


def off_chip(grid: Sequence[int] | None, setup: Setup) -> str | None:
    """What is wrong with a grid of columns and rows that no chip of the target has."""
    if not grid or (grid[0] <= 8 and grid[1] <= 10):
        return None
    columns, rows = CHIPS[setup.target.name].largest_grid
    fits = grid[0] <= columns and grid[1] <= rows
    return None if fits else f"a grid of {by(grid)} cores exceeds a chip's {columns} x {rows}"
