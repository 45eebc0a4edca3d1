"""What the replay of a trace comes across, for the rules to judge."""

from __future__ import annotations

from dataclasses import dataclass, field
from math import prod
from typing import Any, NamedTuple

from irlint_checks.tuning.operands import Use
from irlint_checks.tuning.schedule import Number
from irlint_checks.tuning.steps import Keys, Step


class Mistyped(NamedTuple):
    step: Step
    part: int
    """Whether it is among the inputs or the attributes."""
    position: int
    wanted: str
    operand: Any


class Count(NamedTuple):
    """How many outputs an instruction produces, where it names another number."""

    step: Step
    produced: int
    reason: str
    guessed: bool = False


class Lookup(NamedTuple):
    """A block's name that does not lead to exactly one block."""

    step: Step
    matches: int
    present: list[str]


class Refusal(NamedTuple):
    """An instruction that cannot be applied to the loop or block that it is given."""

    step: Step
    keys: Keys
    reason: str


class Tile(NamedTuple):
    """A decision on how to tile a loop."""

    step: Step
    factors: list[int]
    extent: int | None
    constant: bool
    """The extent is known to be a constant, so that TVM uses the decision."""

    @property
    def repaired(self) -> list[int] | None:
        """The factors that TVM puts in the place of those written."""
        if not self.extent or len(self.factors) < 2 or 0 in self.factors[1:]:
            return None
        left, inner = self.extent, []
        for factor in reversed(self.factors[1:]):
            inner.append(left if left % factor else factor)
            left //= inner[-1]
        return [left, *reversed(inner)]


class Split(NamedTuple):
    step: Step
    extent: Number
    factors: list[Number | None]
    """None stands for the factor that TVM works out."""

    @property
    def product(self) -> int | None:
        """Of the factors that are given, if they are all known and positive."""
        values = [factor.value or 0 for factor in self.factors if factor]
        return prod(values) if min(values, default=1) > 0 else None

    @property
    def certain(self) -> bool:
        return self.extent.certain and all(factor.certain for factor in self.factors if factor)


class Binding(NamedTuple):
    step: Step
    nest: object
    axis: str
    extent: int


@dataclass
class Replay:
    undefined: list[Use] = field(default_factory=list)
    stale: list[tuple[Use, Step]] = field(default_factory=list)
    """Each with the instruction that did away with what it names."""
    mistyped: list[Mistyped] = field(default_factory=list)
    counts: list[Count] = field(default_factory=list)
    lookups: list[Lookup] = field(default_factory=list)
    absent_keys: list[Step] = field(default_factory=list)
    refusals: list[Refusal] = field(default_factory=list)
    tiles: list[Tile] = field(default_factory=list)
    splits: list[Split] = field(default_factory=list)
    bindings: list[Binding] = field(default_factory=list)
