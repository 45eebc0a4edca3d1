"""What the common instructions do to a schedule. The others make it forget what it knew."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from itertools import pairwise
from math import prod
from typing import Any

from irlint_checks.core.wording import counted
from irlint_checks.tuning.events import Binding, Count, Lookup, Refusal, Replay, Split, Tile
from irlint_checks.tuning.lines import code
from irlint_checks.tuning.operands import fits
from irlint_checks.tuning.schedule import Block, Loop, Number, Schedule, Variable
from irlint_checks.tuning.steps import ATTRIBUTES, INPUTS, Step
from irlint_checks.tuning.tables import Signature

_Results = Sequence[Variable] | None
"""None if the instruction fails."""

_HARMLESS = frozenset((
    "EnterPostproc", "GetConsumers", "GetProducers", "GetOutputBlocks", "SampleComputeLocation",
    "SamplePartitionedTile", "SetScope",
))  # fmt: skip
_MAX_EXTENT = 1 << 63


class Effects:
    def __init__(self, schedule: Schedule, seen: Replay) -> None:
        self.schedule, self.seen = schedule, seen

    def apply(self, step: Step, signature: Signature, operands: list[Any]) -> _Results:
        if effect := _EFFECTS.get(step.name):
            return effect(self, step, *operands)
        if step.name not in _HARMLESS:
            self.schedule.forget()
        if step.name == "Tensorize":  # which brings the annotations of an intrinsic
            self.schedule.keyed = False
        return self._fresh(step, signature.output)

    def _fresh(self, step: Step, kind: str) -> Sequence[Variable]:
        if kind != "loop":
            return [Block() if kind == "block" else Number() for _ in step.outputs]
        return [Loop(step) for _ in step.outputs]

    def _counted(self, step: Step, results: Sequence[Variable], reason: str) -> _Results:
        if len(results) != len(step.outputs):
            self.seen.counts.append(Count(step, len(results), reason))
        return results

    def _refuse(self, step: Step, position: int, reason: str) -> None:
        name = code(step.inputs[position])
        self.seen.refusals.append(Refusal(step, step.keys(INPUTS, position), f"{name} {reason}"))

    def get_block(self, step: Step) -> _Results:
        schedule, (name, function) = self.schedule, step.attributes
        if schedule.outline is None:
            return [Block()]
        found = schedule.find(name, function)
        if len(found) == 1:
            return found if schedule.exact else [Block()]
        # TVM names a new block after a buffer or a block, with a suffix such as `_shared`.
        is_original = any(block.name == name for block in schedule.outline.blocks)
        sure = schedule.named or not ("_" in name or is_original)
        if function not in schedule.outline.functions or (sure and (schedule.exact or not found)):
            present = [block.name for block in schedule.blocks if block.name]
            self.seen.lookups.append(Lookup(step, len(found), present))
            return None
        return [Block()]

    def get_loops(self, step: Step, block: Block) -> _Results:
        if block.loops is None or not self.schedule.exact:
            return self._fresh(step, "loop")
        reason = f"{code(block.name or '')} is in {counted(len(block.loops), 'loop')} here"
        return self._counted(step, list(block.loops), reason)

    def get_child_blocks(self, step: Step, parent: Block | Loop) -> _Results:
        if isinstance(parent, Loop) or (children := self.schedule.children(parent)) is None:
            return self._fresh(step, "block")
        reason = f"{code(parent.name or '')} holds {counted(len(children), 'block')}"
        return self._counted(step, children, reason)

    def sample_categorical(self, step: Step) -> _Results:
        candidates, choice = step.attributes[0], step.decision
        chosen = isinstance(choice, int) and 0 <= choice < len(candidates)
        return [Number(candidates[choice] if chosen else None)]

    def sample_tile(self, step: Step, loop: Loop) -> _Results:
        outline, factors, named = self.schedule.outline, step.decision, len(step.outputs)
        extent = loop.extent.value if loop.extent.certain else None
        constant = extent is not None or bool(outline and outline.static)
        if factors is None:
            if named != (count := step.attributes[0]):
                self.seen.counts.append(Count(step, count, f"its `n` is {count}"))
                return None
            return self._fresh(step, "expr")
        if not fits(factors, "list[int]"):
            return None
        tile = Tile(step, factors, extent, constant)
        self.seen.tiles.append(tile)
        if len(factors) != named:
            # On a loop whose extent is not a constant, TVM goes by `n` and drops the decision.
            guessed = not constant and named == step.attributes[0]
            reason = f"its decision has {counted(len(factors), 'factor')}"
            self.seen.counts.append(Count(step, len(factors), reason, guessed))
            return None
        if repaired := tile.repaired:
            return [Number(None if factor == -1 else factor) for factor in repaired]
        return [Number(factor if factor > 0 else None, certain=False) for factor in factors]

    def split(self, step: Step, loop: Loop, *given: Number | int | None) -> _Results:
        factors = [Number(factor) if isinstance(factor, int) else factor for factor in given]
        split = Split(step, loop.extent, factors)
        self.seen.splits.append(split)
        self._check_plain(step, [loop])
        extent, product = loop.extent.value, split.product
        rest = Number(-(-extent // product) if extent and product else None, split.certain)
        loops = [
            Loop(loop.nest, factor or rest, loop.tracked, reduces=loop.reduces)
            for factor in factors
        ]
        self.schedule.replace([loop], loops, step)
        return self._counted(step, loops, f"it has {counted(len(loops), 'factor')}")

    def fuse(self, step: Step, *loops: Loop) -> _Results:
        if not loops:
            self.seen.refusals.append(Refusal(step, step.keys(INPUTS), "it is given no loop"))
            return None
        if not self._check_distinct(step, loops):
            return None
        self._check_plain(step, loops)
        for position, (outer, inner) in enumerate(pairwise(loops), 1):
            if self._apart(outer, inner):
                self._refuse(
                    step, position, f"is not right inside {code(step.inputs[position - 1])}"
                )
                return None
        extent = prod(loop.extent.value or 0 for loop in loops)
        fused = Loop(
            loops[0].nest,
            Number(
                extent if 0 < extent < _MAX_EXTENT else None, all(x.extent.certain for x in loops)
            ),
            all(loop.tracked for loop in loops),
            reduces=any(loop.reduces and (loop.extent.value or 0) > 1 for loop in loops),
        )
        self.schedule.replace(loops, [fused], step)
        return [fused]

    def _apart(self, outer: Loop, inner: Loop) -> bool:
        for block in self.schedule.blocks if self.schedule.exact else ():
            if block.loops and outer.tracked and inner in block.loops:
                position = block.loops.index(inner)
                return position == 0 or block.loops[position - 1] is not outer
        return False

    def _check_plain(self, step: Step, loops: Sequence[Loop]) -> None:
        for position, loop in enumerate(loops):
            if self.schedule.exact and (loop.thread or loop.annotations):
                self._refuse(
                    step, position, "is bound to a thread" if loop.thread else "is annotated"
                )

    def _check_distinct(self, step: Step, loops: Sequence[Loop]) -> bool:
        if len(set(loops)) == len(loops):
            return True
        position = next(place for place, loop in enumerate(loops) if loop in loops[:place])
        self._refuse(step, position, "is given twice")
        return False

    def reorder(self, step: Step, *loops: Loop) -> _Results:
        if not self._check_distinct(step, loops):
            return None
        self.schedule.reorder(loops)
        return ()

    def set_loop_kind(self, step: Step, loop: Loop) -> _Results:
        """Bind, Parallel, Vectorize and Unroll."""
        self.schedule.touch(loop)
        axis = step.attributes[0] if step.name == "Bind" else ""
        extent = loop.extent.value or 0
        if axis.startswith("threadIdx.") and extent > 0:
            self.seen.bindings.append(Binding(step, loop.nest, axis, extent))
        apart = step.name in ("Parallel", "Vectorize") or axis.startswith(("blockIdx.", "vthread"))
        if apart and self.schedule.exact and loop.reduces and extent > 1:
            self._refuse(step, 0, "runs over an axis that is reduced")
        loop.thread = bool(axis)
        return ()

    def annotate(self, step: Step, item: Block | Loop, value: object) -> _Results:
        self.schedule.touch(item)
        self.schedule.keys.add(step.attributes[0])
        item.annotations |= {step.attributes[0]}
        return ()

    def unannotate(self, step: Step, item: Block | Loop) -> _Results:
        schedule, key = self.schedule, step.attributes[0]
        schedule.touch(item)
        followed = schedule.exact and (isinstance(item, Loop) or item.shape)
        if schedule.keyed and key not in (item.annotations if followed else schedule.keys):
            self.seen.absent_keys.append(step)
        item.annotations -= {key}
        return ()

    def compute_at(self, step: Step, block: Block, loop: Loop) -> _Results:
        self.schedule.move(block)
        return ()

    def inline(self, step: Step, block: Block) -> _Results:
        if block.shape and block.shape.reduces and self.schedule.exact:
            self._refuse(step, 0, "is a reduction")
            return None
        self.schedule.move(block)
        block.name, block.ended_by = None, step
        return ()

    def cache(self, step: Step, block: Block, consumers: object = None) -> _Results:
        if block.shape and self.schedule.as_written and self.schedule.exact:
            reading = step.name == "CacheRead"
            count = block.shape.reads if reading else block.shape.writes
            if not 0 <= step.attributes[0] < count:
                verb = "reads" if reading else "writes"
                reason = (
                    f"{code(block.shape.name)} {verb} {counted(count, 'buffer')}, counted from 0"
                )
                self.seen.refusals.append(Refusal(step, step.keys(ATTRIBUTES, 0), reason))
        return [self.schedule.add_block()]

    def decompose_reduction(self, step: Step, block: Block, loop: Loop) -> _Results:
        self.schedule.touch(block, loop)
        block.name = block.name and f"{block.name}_update"
        return [self.schedule.add_block()]


_EFFECTS: dict[str, Callable[..., _Results]] = {
    "GetBlock": Effects.get_block,
    "GetSBlock": Effects.get_block,
    "GetLoops": Effects.get_loops,
    "GetChildBlocks": Effects.get_child_blocks,
    "SampleCategorical": Effects.sample_categorical,
    "SamplePerfectTile": Effects.sample_tile,
    "Split": Effects.split,
    "Fuse": Effects.fuse,
    "Reorder": Effects.reorder,
    "Bind": Effects.set_loop_kind,
    "Parallel": Effects.set_loop_kind,
    "Vectorize": Effects.set_loop_kind,
    "Unroll": Effects.set_loop_kind,
    "Annotate": Effects.annotate,
    "Unannotate": Effects.unannotate,
    "ComputeAt": Effects.compute_at,
    "ReverseComputeAt": Effects.compute_at,
    "ComputeInline": Effects.inline,
    "ReverseComputeInline": Effects.inline,
    "CacheRead": Effects.cache,
    "CacheWrite": Effects.cache,
    "DecomposeReduction": Effects.decompose_reduction,
}
