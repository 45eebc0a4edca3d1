"""`T.tma_copy` or `T.async_copy` is given a copy that its instruction cannot make.

## What it finds

`T.copy` falls back to plain loads and stores, and these two do not.

| | `T.tma_copy` | `T.async_copy` |
|---|---|---|
| Direction | Global to shared memory, or back | Global to shared memory |
| Dtypes | The same on both sides | The same on both sides |
| Target | sm_90 or later | sm_80 or later |
| Shape | The same extents on both sides | |
| Global tensor | Rows a multiple of 16 bytes apart, and so are the tile's | |
| Barrier | `barrier=` for a load | |

## What the toolchain says

```text
InternalError: T.tma_copy() requires a barrier argument. Use T.tma_copy(src, dst, barrier=mbar[idx])
InternalError: T.tma_copy() requires TMA-capable target and global<->shared copy pattern
InternalError: Shared tile and global tile shape mismatch
InternalError: T.async_copy only supports global->shared/shared.dyn copies
InternalError: T.async_copy requires equal byte-addressable dtypes
```

## Example

```python
# X is (256, 100) float16, so its rows are 200 bytes apart
T.tma_copy(X[0:64, 0:64], tile, barrier=ready)
```

## Fix

Pad the tensor's rows, convert in a fragment afterwards, or use `T.copy`.
"""

import math
from collections.abc import Iterator

from irlint_checks.core.rule import Fault, Setup
from irlint_checks.core.wording import by
from irlint_checks.evaluator.values import as_int, as_ints
from irlint_checks.python.faults import fault
from irlint_checks.tilelang.ir.buffers import Buffer
from irlint_checks.tilelang.ir.kernel import Kernel
from irlint_checks.tilelang.ir.program import AsyncCopy, BulkCopy, Transfer
from irlint_checks.tilelang.passes.parallel_work import copied_extents, without_ones
from irlint_checks.tilelang.rule_kinds import gpu, size_rule

_UNIT = 128
"""In bits."""


@size_rule("tilelang/async-copy")
def check(kernel: Kernel, setup: Setup) -> Iterator[Fault]:
    too_new = False  # the first copy that the target lacks stands for the rest
    for copy in (*kernel.all(BulkCopy), *kernel.all(AsyncCopy)):
        is_bulk = isinstance(copy, BulkCopy)
        problem = _places(copy) or _dtypes(copy)
        if isinstance(copy, BulkCopy):
            problem = problem or _barrier(copy) or _rows(copy) or _shapes(copy)
        if not (problem or too_new) and setup.selection.targets and (target := gpu(kernel, setup)):
            first = 90 if is_bulk else 80
            too_new = (target.capability or first) < first and not copy.maybe
            problem = f"needs sm_{first} or later" if too_new else None
        if problem and not copy.maybe:  # a condition in the way is likely to test just this
            buffers = copy.source.buffer, copy.destination.buffer
            values = [each for b in buffers for each in (b.written_dtype, *(b.shape or ())[-2:])]
            name = "T.tma_copy" if is_bulk else "T.async_copy"
            yield fault(copy.site, f"`{name}` {problem}", values)


def _places(copy: Transfer) -> str | None:
    source, destination = copy.source.buffer, copy.destination.buffer
    is_store = isinstance(copy, BulkCopy) and source.is_shared and destination.is_global
    if (
        (source.is_global and destination.is_shared)
        or is_store
        or not (source.scope and destination.scope)
    ):
        return None
    way = "between global and" if isinstance(copy, BulkCopy) else "from global to"
    return f"copies {way} shared memory, not from {_place(source)} to {_place(destination)}"


def _place(buffer: Buffer) -> str:
    kind = "fragment" if buffer.is_fragment else (buffer.scope or "").partition(".")[0]
    return f"{kind} {buffer.label}"


def _dtypes(copy: Transfer) -> str | None:
    old, new = copy.source.buffer.dtype, copy.destination.buffer.dtype
    if (
        not (old and new)
        or old == new
        or min(old.bits, new.bits) < 8
        or "tfloat" in (old.kind, new.kind)
    ):
        return None
    return f"cannot convert `{old}` to `{new}`"


def _barrier(copy: BulkCopy) -> str | None:
    lacks = copy.source.buffer.is_global and (not copy.barrier or copy.barrier.is_none())
    return "needs a `barrier=` for a load" if lacks else None


def _rows(copy: BulkCopy) -> str | None:
    loads = copy.source.buffer.is_global
    tensor = (copy.source if loads else copy.destination).buffer
    extents = copied_extents(copy)[not loads]
    if not (tensor.dtype and tensor.dtype.bits >= 8 and tensor.shape and extents):
        return None
    row, width = (as_int(each[-1]) or 0 for each in (tensor.shape, extents))
    if len(tensor.shape) > 1 and not tensor.is_strided and row * tensor.dtype.bits % _UNIT:
        apart = row * tensor.dtype.bits // 8
        return f"needs rows a multiple of 16 bytes apart, but those of {tensor.label} are {apart}"
    if width * tensor.dtype.bits % _UNIT and width != row:
        taken = width * tensor.dtype.bits // 8
        return f"moves multiples of 16 bytes, but a row of this tile has {taken}"
    return None


def _shapes(copy: BulkCopy) -> str | None:
    one, other = (as_ints(without_ones(each)) if each else None for each in copied_extents(copy))
    # Both sides of a run without gaps are taken as one row, whatever their shapes.
    if not (one and other) or math.prod(one) == math.prod(other):
        return None
    return f"cannot copy {by(one)} elements to {by(other)}"
