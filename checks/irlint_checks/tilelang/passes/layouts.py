"""TileLang's layout inference, after `src/op/parallel.cc` and `layout_inference.cc`.

A fragment is spread over the registers of a block's threads, and its *layout* says which thread
holds which element. A parallel loop or a copy has a layout too, and the thread that runs an
iteration must hold what that reads, and be the only one to hold what it writes.

Gemms and the user's annotations fix some layouts. A loop that writes such a fragment, or reads one
that has no copies, takes its layout and hands it on to its other fragments; a reduction leaves its
result with the threads that held each row. For what is left, TileLang starts from each loop in
turn, deals that loop out in vectors, and spreads the result. It fails if every start fails.

Two things keep this model from a false alarm. What it does not follow gets an unknown layout,
which fits everything and spreads like any other. And where the width of a vector is uncertain,
every width is tried, and one success is enough.
"""

from __future__ import annotations

from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from enum import Enum, auto
from typing import NamedTuple

from irlint_checks.core.hardware import Target
from irlint_checks.evaluator.site import Site
from irlint_checks.evaluator.values import as_int
from irlint_checks.tilelang.ir.buffers import Buffer
from irlint_checks.tilelang.ir.kernel import Kernel
from irlint_checks.tilelang.ir.program import Access, Gemm
from irlint_checks.tilelang.passes import thread_maps as maps
from irlint_checks.tilelang.passes.fixed_layouts import Role, gemm_layouts, own_thread_map
from irlint_checks.tilelang.passes.layout_steps import (
    LoopStep,
    ReduceStep,
    Step,
    is_single,
    steps_of,
)
from irlint_checks.tilelang.passes.parallel_work import is_even
from irlint_checks.tilelang.passes.thread_maps import COPIES, Ragged, ThreadMap
from irlint_checks.tilelang.passes.vectors import fragment_widths

_MAX_ATTEMPTS = 200


class Placed(NamedTuple):
    """A layout, and what brought it about."""

    digits: ThreadMap
    site: Site
    """The gemm, annotation or loop that it started from."""
    role: Role | None = None
    reduced: ReduceStep | None = None


Layouts = dict[Buffer, Placed | None]
"""None for one that is decided, but not known."""


class Cause(Enum):
    CONFLICT = auto()
    UNEVEN = auto()
    """A loop does not divide among the threads."""
    RAGGED = auto()
    """The threads do not line up with the rows of a reduction."""


@dataclass(eq=False)
class Failure(Exception):
    cause: Cause
    step: Step
    buffer: Buffer
    held: Placed | None = None
    """The layout that the buffer has."""
    other: Buffer | None = None
    needed: Placed | None = None
    """That of the other buffer, or of the step itself."""
    searched: bool = False
    """No gemm or annotation forces it, but every start failed."""


class Inferred(NamedTuple):
    fixed: Layouts
    """Those that need no search."""
    failure: Failure | None


def infer(kernel: Kernel, target: Target, *, searches: bool = True) -> Inferred:
    """`searches` is whether the release searches for a gemm's grid of warps."""
    key = infer, *((target, searches) if kernel.all(Gemm) else ())
    if key not in kernel.derived:
        run = _Run(kernel.derive(steps_of))
        try:
            _fix(run.layouts, kernel, target, searches=searches)
            run.spread(run.steps)
            kernel.derived[key] = Inferred(run.layouts, _search(run))
        except Failure as failure:
            kernel.derived[key] = Inferred(run.layouts, failure.with_traceback(None))
    found: Inferred = kernel.derived[key]
    return found


def _fix(layouts: Layouts, kernel: Kernel, target: Target, *, searches: bool) -> None:
    fragments = {b: None for op in kernel.operations for b in op.buffers if b.is_fragment}
    for buffer in fragments:
        digits = buffer.layout and not buffer.tangled and own_thread_map(buffer.layout)
        if not buffer.is_plain:
            layouts[buffer] = (
                Placed(digits, buffer.layout.site) if digits and buffer.layout else None
            )
    for gemm in kernel.all(Gemm):
        for buffer, found in gemm_layouts(gemm, kernel, target, searches=searches):
            needed = found and Placed(found[1], gemm.site, found[0])
            held = layouts.setdefault(buffer, needed)
            if held and needed and held.digits != needed.digits:
                raise Failure(Cause.CONFLICT, Step(gemm.site), buffer, held, buffer, needed)
    for access in kernel.all(Access):
        if not access.buffer.is_fragment:
            continue
        if is_single(access.buffer):
            # Under `if tx == 0` it goes to that thread alone, and draws other fragments along.
            is_apart = as_int(access.threads) in (1, None)
        else:
            is_apart = not access.block.nest or all(index.is_data for index in access.indices)
        if is_apart:
            layouts.setdefault(access.buffer, None)


def _search(run: _Run) -> Failure | None:
    for group in _groups([step for step in run.steps if step not in run.done], run.steps):
        failures: list[Failure] = []
        # The first failure is the one to tell, and the largest loop is the usual start.
        for start in sorted(
            group, key=lambda step: -step.total if isinstance(step, LoopStep) else 0
        ):
            if not isinstance(start, ReduceStep) and _succeeds(run, start, group, failures):
                break
        else:
            if failures:
                failures[0].searched = True
                return failures[0]
    return None


def _groups(open_steps: Sequence[Step], steps: Sequence[Step]) -> Iterator[list[Step]]:
    """The steps that fragments link with each other, where one of them is still open."""
    seen: set[Step] = set()
    for first in open_steps:
        linked, group = set(first.fragments), {first}
        while first not in seen and (
            more := [s for s in steps if s not in group and not linked.isdisjoint(s.fragments)]
        ):
            group.update(more)
            linked.update(buffer for step in more for buffer in step.fragments)
        if first not in seen:
            seen |= group
            yield [step for step in steps if step in group]


def _succeeds(fixed: _Run, start: Step, group: Sequence[Step], failures: list[Failure]) -> bool:
    """Tries the uncertain choices like an odometer: the last one that was made turns first."""
    choices: list[int] = []
    while len(failures) < _MAX_ATTEMPTS:
        run = _Run(group, dict(fixed.layouts), dict(fixed.done), choices)
        try:
            for step in (start, *group):
                run.spread([step])
        except Failure as failure:
            failures.append(failure.with_traceback(None))
        else:
            return True
        turning = [at for at, (chosen, count) in enumerate(run.made) if chosen + 1 < count]
        if not turning:
            return False
        choices = [chosen + (at == turning[-1]) for at, (chosen, _) in enumerate(run.made)]
        del choices[turning[-1] + 1 :]
    return True


@dataclass
class _Run:
    steps: Sequence[Step]
    layouts: Layouts = field(default_factory=dict)
    done: dict[Step, Placed | None] = field(default_factory=dict)
    choices: Sequence[int] | None = None
    """None while nothing may be chosen."""
    made: list[tuple[int, int]] = field(default_factory=list)
    """Each choice so far, and the number of its options."""

    def spread(self, first: Iterable[Step]) -> None:
        queue = deque(first)
        while queue:
            step = queue.popleft()
            new = [buffer for buffer in step.fragments if buffer not in self.layouts]
            self._take(step)
            if new := [buffer for buffer in new if buffer in self.layouts]:
                users = (s for s in self.steps if any(buffer in s.fragments for buffer in new))
                queue.extendleft([each for each in users if each is not step and each not in queue])

    def _take(self, step: Step) -> None:
        if step in self.done:
            return
        if isinstance(step, ReduceStep):
            self._reduce(step)
        elif isinstance(step, LoopStep):
            self._loop(step)
        elif self.choices is not None or not self.layouts.keys().isdisjoint(step.fragments):
            self._finish(step, None)

    def _finish(self, step: Step, own: Placed | None) -> None:
        self.done[step] = own
        for buffer, (pieces, _) in step.fragments.items():
            if buffer not in self.layouts and not is_single(buffer):
                self.layouts[buffer] = own and _completed(own, pieces)

    def _reduce(self, step: ReduceStep) -> None:
        source, result = step.reduction.source.buffer, step.reduction.destination.buffer
        if source not in self.layouts:
            return
        own = None
        if held := self.layouts[source]:
            try:
                digits = maps.renamed(held.digits, step.fragments[source].pieces or ())
            except Ragged:
                raise Failure(Cause.RAGGED, step, source, held) from None
            own = held._replace(digits=digits, reduced=step)
        if own and (needed := self.layouts.get(result)) and _fails(own.digits, needed.digits):
            raise Failure(Cause.CONFLICT, step, result, needed, source, own)
        self._finish(step, own)

    def _loop(self, step: LoopStep) -> None:
        seen = {b: self._seen(step, b) for b in step.fragments if b in self.layouts}
        known = {buffer: placed for buffer, placed in seen.items() if placed}
        written = [buffer for buffer in known if step.fragments[buffer].writes]
        sources = written[::-1] or [b for b, each in known.items() if maps.copies(each.digits) == 1]
        if sources:
            _expect_served(step, known, sources[0], known[sources[0]])
            self._finish(step, known[sources[0]])
        elif len(known) < len(seen) or any(
            is_single(b) and i.writes for b, i in step.fragments.items()
        ):
            self._finish(step, None)
        elif self.choices is not None:
            self._finish(step, self._choose(step, known))

    def _seen(self, step: LoopStep, buffer: Buffer) -> Placed | None:
        """A fragment's layout, for the iterations of a loop."""
        held, pieces = self.layouts[buffer], step.fragments[buffer].pieces
        with suppress(Ragged):
            if held and pieces is not None:
                return held._replace(digits=maps.renamed(held.digits, pieces))
        return None

    def _choose(self, step: LoopStep, known: dict[Buffer, Placed]) -> Placed:
        """Between dealing the loop out afresh and following the largest fragment that it reads."""
        widths = fragment_widths(step.sweep) if is_even(step.total, step.threads) else ()
        options: list[tuple[Buffer | None, Placed]] = [
            (None, Placed(maps.dealt(step.total, step.threads, width), step.site))
            for width in widths
        ]
        if known:
            largest = max(known, key=lambda buffer: len(buffer.shape or ()))
            options.append((largest, known[largest]))
        failure, fitting = Failure(Cause.UNEVEN, step, next(iter(step.fragments))), []
        for source, option in options:
            try:
                _expect_served(step, known, source, option)
                fitting.append(option)
            except Failure as conflict:
                failure = conflict
        if not fitting:
            raise failure
        choices = self.choices or ()
        chosen = choices[len(self.made)] if len(self.made) < len(choices) else 0
        self.made.append((chosen, len(fitting)))
        return fitting[chosen]


def _expect_served(
    step: LoopStep, known: dict[Buffer, Placed], source: Buffer | None, own: Placed
) -> None:
    if source and any(digit.stride < COPIES for digit in own.digits):
        raise Failure(Cause.CONFLICT, step, source, own)
    for buffer, held in known.items():
        is_written = step.fragments[buffer].writes
        if _fails(held.digits, own.digits) or (is_written and _fails(own.digits, held.digits)):
            raise Failure(Cause.CONFLICT, step, buffer, held, source, own)


def _fails(holding: ThreadMap, running: ThreadMap) -> bool:
    with suppress(Ragged):
        return not maps.serves(holding, running)
    return False


def _completed(own: Placed, pieces: Sequence[maps.Piece] | None) -> Placed | None:
    """The layout that a step gives a fragment."""
    back = [piece.reversed() for piece in pieces or ()]
    if not back or min(back).stride < 0:
        return None
    with suppress(Ragged):
        return own._replace(digits=maps.renamed(own.digits, back))
    return None
