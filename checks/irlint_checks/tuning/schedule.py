"""What is known of a workload's blocks and loops while a trace rewrites them."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import ClassVar

from irlint_checks.tuning.outline import BlockShape, Outline
from irlint_checks.tuning.steps import Step


@dataclass(slots=True, eq=False)
class Number:
    """A sampled value, or a loop's extent."""

    type: ClassVar[str] = "expr"
    ended_by: ClassVar[None] = None
    value: int | None = None
    certain: bool = True
    """False if it rests on a decision that TVM replaces when the loop's extent calls for it."""


@dataclass(slots=True, eq=False)
class Loop:
    type: ClassVar[str] = "loop"
    nest: object
    """The same for loops that are known to be in one kernel."""
    extent: Number = field(default_factory=Number)
    tracked: bool = False
    """No other object stands for the same loop."""
    annotations: frozenset[str] = frozenset()
    thread: bool = False
    reduces: bool = False
    ended_by: Step | None = None


@dataclass(slots=True, eq=False)
class Block:
    type: ClassVar[str] = "block"
    tracked: bool = False
    """No other object stands for the same block."""
    shape: BlockShape | None = None
    name: str | None = None
    loops: list[Loop] | None = None
    annotations: frozenset[str] = frozenset()
    ended_by: Step | None = None


Variable = Number | Loop | Block

_KEYS_OF_PRIMITIVES = (
    "buffer_dim_align",
    "explicit_read_region",
    "explicit_write_region",
    "auto_copy",
)


class Schedule:
    """It errs on the side of knowing nothing: each flag, once lowered, stays so."""

    def __init__(self, outline: Outline | None) -> None:
        self.outline = outline
        self.exact = outline is not None
        """Every change so far was to a tracked block or loop, and is modelled."""
        self.as_written = self.exact
        """No block was added, moved or removed."""
        self.named = self.exact
        """No block was added."""
        self.keyed = self.exact
        """`keys` has every annotation key that may be present."""
        self.blocks: list[Block] = []
        self.loops: list[Loop] = []
        self.keys = set(_KEYS_OF_PRIMITIVES)
        if outline:
            self.loops = [
                Loop(
                    None, Number(shape.extent), True, shape.annotations, shape.thread, shape.reduces
                )
                for shape in outline.loops
            ]
            self.blocks = [self._block(shape) for shape in outline.blocks]
            self.keys.update(*(item.annotations for item in self.loops))
            self.keys.update(*(item.annotations for item in self.blocks))

    def _block(self, shape: BlockShape) -> Block:
        loops = [self.loops[position] for position in shape.loops]
        for loop in loops:
            loop.nest = shape.loops[0]
        return Block(True, shape, shape.name, loops, shape.annotations)

    def find(self, name: str, function: str) -> list[Block]:
        return [
            block
            for block in self.blocks
            if block.name == name and block.shape and block.shape.function == function
        ]

    def children(self, parent: Block) -> list[Block] | None:
        if not (self.as_written and self.exact and parent.shape):
            return None
        position = self.blocks.index(parent)
        return [block for block in self.blocks if block.shape and block.shape.parent == position]

    def touch(self, *changed: Loop | Block) -> None:
        if not all(item.tracked for item in changed):
            self.exact = False

    def replace(self, old: Sequence[Loop], new: Sequence[Loop], step: Step) -> None:
        """Puts new loops in the place of some neighbours, which cease to exist."""
        self.touch(*old)
        self.loops += new
        for loop in old:
            loop.ended_by = step
        for block in self.blocks if self.exact else ():
            if block.loops and old[0] in block.loops:
                first = block.loops.index(old[0])
                if block.loops[first : first + len(old)] == list(old):
                    block.loops[first : first + len(old)] = new
                else:
                    block.loops = None

    def reorder(self, order: Sequence[Loop]) -> None:
        self.touch(*order)
        for block in self.blocks if self.exact else ():
            places = [place for place, loop in enumerate(block.loops or ()) if loop in order]
            if block.loops and len(places) == len(order):
                for place, loop in zip(places, order, strict=True):
                    block.loops[place] = loop
            elif places:
                block.loops = None

    def move(self, block: Block) -> None:
        self.touch(block)
        self.as_written = False
        for loop in block.loops or ():
            loop.reduces = False
        block.loops = None

    def add_block(self) -> Block:
        self.as_written = self.named = False
        return Block(tracked=True)

    def forget(self) -> None:
        """After an instruction that may have changed any block or loop."""
        self.exact = self.as_written = self.named = False
        for loop in self.loops:
            loop.extent = Number()
        self.loops.clear()
