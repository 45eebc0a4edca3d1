"""How a tensor is spread over a mesh, and the mappers and composers that say so."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from irlint_checks.core.finding import Related
from irlint_checks.evaluator.site import Call, Site
from irlint_checks.evaluator.values import UNKNOWN, Value
from irlint_checks.tensors.shapes import Shape
from irlint_checks.ttnn.values.devices import Device

MAPPER = "TensorToMesh"
COMPOSER = "MeshToTensor"


@dataclass(frozen=True, eq=False)
class Mapping(Value):
    """A mapper or a composer: a grid of chips, and a tensor dim or None for each of its axes."""

    kind: str
    made: Call
    device: Device | None
    grid: Shape | None
    dims: Shape | None

    def truth(self) -> bool:
        return True

    def join(self, other: Value) -> Value:
        return UNKNOWN


class Split(NamedTuple):
    """What differs between the chips along one axis of a mesh."""

    axis: int | None
    """None for all the chips, in order."""
    chips: int | None
    dim: int | None
    """The dim of which each holds a part, counted from the end. None for partial sums."""
    site: Site

    def text(self, rank: int | None) -> str:
        chips = f"{self.chips or 'the'} chips"
        chips += "" if self.axis is None else f" of mesh axis {self.axis}"
        if self.dim is None:
            return f"partial sums on {chips}"
        return f"dim {self.dim + (rank or 0)} over {chips}"


@dataclass(frozen=True)
class Spread:
    shards: int | None = None
    splits: tuple[Split, ...] | None = None
    """Empty if every chip holds the same. None if that is unknown."""
    untouched: bool = False
    """Only elementwise operations lie between it and its mapper."""

    def moved(self, place: Callable[[int], int | None]) -> Spread:
        """After an operation that moves dims. If a split dim has no place, nothing is known."""
        splits = []
        for split in self.splits or ():
            dim = None if split.dim is None else place(split.dim)
            if dim is None and split.dim is not None:
                return Spread(self.shards)
            splits.append(split._replace(dim=dim))
        return Spread(self.shards, None if self.splits is None else tuple(splits))

    def related(self, rank: int | None) -> list[Related]:
        return [
            Related(split.site.location, f"split here: {split.text(rank)}")
            for split in self.splits or ()
            if split.dim is not None
        ]

    def join(self, other: Spread) -> Spread:
        if self == other:
            return self
        return Spread(self.shards if self.shards == other.shards else None)


def combined(spreads: Sequence[Spread]) -> Spread:
    """Of an elementwise result. An operation runs on the chips that hold all its operands."""
    counts = {spread.shards for spread in spreads}
    known = [count for count in counts if count is not None]
    result = Spread(min(known) if len(known) == len(counts) else None)
    if len(counts) > 1 or any(spread.splits is None for spread in spreads):
        return result
    splits: dict[int | None, Split] = {}
    for split in (split for spread in spreads for split in spread.splits or ()):
        if splits.setdefault(split.axis, split).dim != split.dim:
            return result
    if None in splits and len(splits) > 1:
        return result
    untouched = all(spread.untouched or not spread.splits for spread in spreads)
    return replace(result, splits=tuple(splits.values()), untouched=untouched)
