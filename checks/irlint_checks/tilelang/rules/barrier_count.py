"""A barrier's count does not fit the threads that arrive at it.

## What it finds

A barrier from `T.alloc_barrier(n)` opens after n arrivals, and every thread that runs
`T.barrier_arrive` makes one. `T.tma_copy` makes none. The rule counts the threads that reach each
arrival, through conditions on the thread index and `T.ws`, and warns in three cases:

- Something waits, and nothing arrives.
- All arrivals of one pass together are fewer than n, so that the wait never ends.
- Each arrival is by more threads than n, so that it opens before they have all arrived.

In an array, an arrival counts for each barrier that its index may reach. Arrivals on different
branches are added up, so a count that is too high may pass. The rule says nothing of cluster
barriers, or of one that a function out of sight is given.

## What the toolchain says

It compiles. The kernel hangs, or reads a tile too early.

## Example

```python
with T.Kernel(1, threads=128):
    ready = T.alloc_barrier(256)
    T.barrier_arrive(ready)
    T.barrier_wait(ready, 0)
```

## Fix

Give the barrier the number of threads that arrive, or add the arrival that is missing. The fix does
the first, and is unsafe.
"""

import math
from collections.abc import Iterator, Sequence
from functools import partial

from irlint_checks.core.finding import Fix, Severity
from irlint_checks.core.rule import Fault, Setup
from irlint_checks.core.wording import counted
from irlint_checks.evaluator.values import Const, Value, as_int, as_ints
from irlint_checks.evaluator.values.provenance import rewrites
from irlint_checks.evaluator.values.symbols import ORDERINGS
from irlint_checks.python.faults import fault
from irlint_checks.tilelang.ir.buffers import Buffer
from irlint_checks.tilelang.ir.kernel import Kernel
from irlint_checks.tilelang.ir.program import Branch, Loop, Signal, Use
from irlint_checks.tilelang.ir.scalars import THREAD, Expr, variables_of
from irlint_checks.tilelang.rule_kinds import kernel_rule


@kernel_rule("tilelang/barrier-count", Severity.WARNING)
def check(kernel: Kernel, setup: Setup) -> Iterator[Fault]:
    hidden = {use.buffer for use in kernel.all(Use)} if kernel.all(Signal) else set()
    for barrier in (b for b in kernel.buffers if b.arrive_counts and b not in hidden):
        signals = [each for each in kernel.all(Signal) if each.barrier.buffer is barrier]
        counts = barrier.arrive_counts or ()
        spans = {each: _places(each, len(counts)) for each in signals}
        for span in dict.fromkeys(spans[each] for each in signals if each.parity):
            # An index that varies may be any in its range, so the counts there must agree.
            if len(set(as_ints(counts[span.start : span.stop]) or ())) == 1:
                own = [each for each in signals if set(spans[each]) & set(span)]
                varies = any(len(spans[each]) > 1 for each in own)
                yield from _judge(kernel, barrier, counts[span.start], own, varies=varies)


def _places(signal: Signal, count: int) -> range:
    """The barriers of an array that it may be for."""
    index = (signal.barrier.indices or (Const(0),))[0]
    place = as_int(index)
    known = index.bounds if isinstance(index, Expr) else None if place is None else (place, place)
    first, last = known or (0, count - 1)
    return range(max(first, 0), min(last + 1, count))


def _judge(
    kernel: Kernel, barrier: Buffer, count: Value, signals: Sequence[Signal], *, varies: bool
) -> Iterator[Fault]:
    arrivals = [each for each in signals if not each.parity]
    # A wait for the odd phase passes at once on a new barrier.
    waits = [s for s in signals if s.parity and as_int(s.parity) != 1 and not s.maybe]
    if not waits or barrier.tangled:
        return
    related = [barrier.site.related("it is allocated here")]
    if not arrivals:
        yield fault(
            waits[0].site,
            f"nothing arrives at {barrier.label}, so this never ends",
            related=related,
        )
        return
    sizes, needed = [_arriving(each, kernel) for each in arrivals], as_int(count)
    if not (needed and all(sizes)):
        return
    passes = [_passes(each) for each in waits]
    in_step = all(_passes(each) in passes or not _passes(each) for each in arrivals)
    if sum(sizes) < needed and in_step and not any(map(_waits_seldom, waits)):
        actual, effect = sum(sizes), "so a wait for it never ends"
    elif min(sizes) > needed and not (varies and any(map(_picks_by_thread, arrivals))):
        actual, effect = min(sizes), "so it opens too early"
    else:
        return
    yield fault(
        barrier.site,
        f"{barrier.label} counts {counted(needed, 'arrival')}, but gets {actual}, {effect}",
        (count, *kernel.threads),
        related=[
            a.site.related(f"{counted(n, 'thread')} here")
            for a, n in zip(arrivals, sizes, strict=True)
        ],
        fixes=partial(_recounts, barrier, count, actual),
    )


def _arriving(signal: Signal, kernel: Kernel) -> int:
    """0 if that is unknown."""
    block, threads = signal.block, as_ints(kernel.threads)
    if not threads or as_int(signal.threads) is None or block.nest:
        return 0
    extents = [e for each in block.outwards() if isinstance(each, Loop) for e in each.extents]
    if any(each.meaning == THREAD for each in variables_of(extents)):
        return 0
    return (threads[0] if block.entering is None else len(block.entering)) * math.prod(threads[1:])


def _waits_seldom(wait: Signal) -> bool:
    """For one phase in several passes of a loop, whose arrivals may add up."""
    conditions = (each.condition for each in wait.block.outwards() if isinstance(each, Branch))
    picks_passes = any(
        each.op not in ORDERINGS and any(isinstance(v.meaning, Loop) for v in each.variables)
        for each in conditions
        if isinstance(each, Expr)
    )
    return picks_passes or (as_int(wait.parity) is not None and bool(_passes(wait)))


def _picks_by_thread(signal: Signal) -> bool:
    indices = signal.barrier.indices or ()
    return any(v.meaning == THREAD for v in variables_of(indices)) or not all(
        each.is_data or (isinstance(each, Expr) and not each.vague) for each in indices
    )


def _passes(signal: Signal) -> list[object]:
    """Equal for two signals that are repeated equally often."""
    loops = (block for block in signal.block.outwards() if isinstance(block, Loop))
    extents = [(loop, extent) for loop in loops for extent in loop.extents if as_int(extent) != 1]
    return [as_int(e) or (e.site.text if isinstance(e, Expr) else loop) for loop, e in extents]


def _recounts(barrier: Buffer, count: Value, actual: int) -> Iterator[Fix]:
    """Only a number in the call itself: a named one is likely to be the block's threads too."""
    for literal, edit in rewrites(count, actual):
        if literal.site and literal.site.span.line == barrier.site.span.line:
            yield Fix(f"Count {counted(actual, 'arrival')}", False, (edit,))
