"""New keys or values do not fit the cache that they are written to.

## What it finds
For `paged_update_cache` with no page table: an input that is not sharded, or whose batch or head
size is not the cache's, or another number of positions than the batch. For `fill_cache`: another
number of heads or head size, a longer sequence than the cache, or a batch index past it.

## What the toolchain says
```text
RuntimeError: Expect input_tensor to be sharded
RuntimeError: Expect batch in input tensor match the batch in cache tensor
RuntimeError: Number of update_idxs (4) should match batch size (8)
```

## Example
```python
cache = ttnn.zeros([8, 2, 256, 64], layout=ttnn.TILE_LAYOUT, device=mesh)
ttnn.fill_cache(cache, ttnn.zeros([1, 4, 64, 64], layout=ttnn.TILE_LAYOUT, device=mesh), 0)
```

## Fix
Shard the cache over the mesh as the keys are sharded, and give one position for each item of the
batch.
"""

from __future__ import annotations

from collections.abc import Iterator

from irlint_checks.core.rule import Fault, Setup, rule
from irlint_checks.ttnn.constants import padded
from irlint_checks.ttnn.explain import fault, per_chip
from irlint_checks.ttnn.facts import Attention
from irlint_checks.ttnn.operations.attention import UPDATE_CACHE
from irlint_checks.ttnn.shapes import Sizes, differ, shown


@rule("ttnn/cache-update", Attention)
def check(op: Attention, setup: Setup) -> Iterator[Fault]:
    if op.name not in (UPDATE_CACHE, "fill_cache"):
        return
    tensors = op.tensor("cache_tensor", "cache"), op.tensor("input_tensor", "input")
    cache, new = (t.sizes if t.sizes and t.rank == 4 else (None,) * 4 for t in tensors)
    problems = _update(op, cache, new) if op.name == UPDATE_CACHE else _fill(op, cache, new)
    if problem := next((text for fails, text in problems if fails), None):
        shapes = f"{shown(new)} into a cache of {shown(cache)}{per_chip(*tensors)}"
        yield fault(op, f"{op.title} cannot write {shapes}: {problem}", tensors=tensors)


def _update(op: Attention, cache: Sizes, new: Sizes) -> Iterator[tuple[object, str]]:
    """The input is [1, batch, heads, size]."""
    memory = op.tensor("input_tensor").memory
    yield memory and not memory.strategy, "the input must be sharded over cores"
    if not any(map(op.get, ("page_table", "share_cache", "batch_offset"))):
        yield differ(cache[0], new[1]), "the batch sizes differ"
        yield _wider(cache, new), "the head sizes differ"
        positions = op.tensor("update_idxs_tensor").sizes or ()
        yield len(positions) == 1 and differ(positions[0], new[1]), "each item needs one position"


def _fill(op: Attention, cache: Sizes, new: Sizes) -> Iterator[tuple[object, str]]:
    yield differ(cache[1], new[1]), "the numbers of heads differ"
    yield _wider(cache, new), "the head sizes differ"
    yield cache[2] and (new[2] or 0) > padded(cache[2] or 0), "the sequence is too long"
    index = op.number("batch_idx")
    yield cache[0] and (index or 0) >= (cache[0] or 0), f"there is no batch index {index}"


def _wider(cache: Sizes, new: Sizes) -> bool:
    return bool(cache[3] and new[3] and padded(cache[3]) != padded(new[3]))
