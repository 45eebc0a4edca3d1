"""New keys or values do not fit the cache that they are written to.

## What it finds
- `paged_update_cache`: an input that is not `[1, batch, heads, size]` with one core for each item
  of the batch; another batch than the cache's or the page table's; another head size; another
  number of positions than the batch.
- `fill_cache`: a batch above 1, another dtype, number of heads or head size, a longer sequence than
  the cache, or a batch index past it.
- `paged_fill_cache`: the same, with the length and the batch index taken from the page table.
- `update_cache`: an input that is not `[1, heads, batch, size]`.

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
from irlint_checks.evaluator.values import as_int
from irlint_checks.tensors.shapes import Sizes, differ, shown
from irlint_checks.ttnn.explain import fault, per_chip
from irlint_checks.ttnn.facts import Attention
from irlint_checks.ttnn.operators.attention import FILL_PAGES, FILLS, UPDATE_CACHE, UPDATES
from irlint_checks.ttnn.operators.results import interleaved
from irlint_checks.ttnn.support import Condition, first_failure
from irlint_checks.ttnn.values.constants import ROW_MAJOR, padded
from irlint_checks.ttnn.values.shapes import shape_of
from irlint_checks.ttnn.values.tensor import Tensor

_RESHAPE_THE_CACHE = ("block_size", "num_kv_heads", "cache_position_modulo")


@rule("ttnn/cache-update", Attention)
def check(op: Attention, setup: Setup) -> Iterator[Fault]:
    if op.name not in _CONDITIONS or any(map(op.get, _RESHAPE_THE_CACHE)):
        return
    tensors = _tensors(op)
    cache, new = (t.sizes if t.sizes and t.rank == 4 else (None,) * 4 for t in tensors)
    if failure := first_failure(_CONDITIONS[op.name](op, cache, new), setup):
        shapes = f"{shown(new)} into a cache of {shown(cache)}{per_chip(*tensors)}"
        message = f"{op.title} cannot write {shapes}: {failure[0]}"
        yield fault(op, message, tensors=tensors, severity=failure[1])


def _paged_update(op: Attention, cache: Sizes, new: Sizes) -> Iterator[Condition]:
    memory, positions = op.tensor("input_tensor").memory, op.tensor("update_idxs_tensor")
    yield interleaved(memory), "the input must be sharded over cores"
    yield differ(new[0], 1), "the input must be [1, batch, heads, size]"
    yield _wider(cache, new), "the head sizes differ"
    yield not (op.get("update_idxs_tensor") or op.get("update_idxs")), "it needs the positions"
    if op.get("batch_offset"):
        return
    if op.get("page_table"):
        rows, blocks = _pages(op)
        yield differ(rows, new[1]), f"the page table is for a batch of {rows}"
        yield cache[0] and (blocks or 0) > (cache[0] or 0), f"each item has {blocks} blocks"
    elif not op.get("share_cache"):
        yield differ(cache[0], new[1]), "the batch sizes differ"
    listed = shape_of(op.get("update_idxs"))
    count = positions.sizes[0] if positions.sizes and interleaved(positions.memory) else None
    yield differ(len(listed) if listed else count, new[1]), "each item needs one position"
    cores = (
        as_int(memory.shard.cores.count) if memory and memory.shard and memory.shard.cores else None
    )
    yield (
        differ(cores, new[1]),
        f"it is sharded over {cores} cores, not one for each item",
        "0.72.0",
    )


def _update(op: Attention, cache: Sizes, new: Sizes) -> Iterator[Condition]:
    small = new[2] and padded(new[2]) < (cache[0] or 0)
    yield (
        differ(new[0], 1) or differ(cache[1], new[1]) or small,
        "it must be [1, heads, batch, size]",
    )
    yield _wider(cache, new), "the head sizes differ"


def _fill(op: Attention, cache: Sizes, new: Sizes) -> Iterator[Condition]:
    yield differ(cache[1], new[1]), "the numbers of heads differ"
    yield _wider(cache, new), "the head sizes differ"
    yield cache[2] and (new[2] or 0) > padded(cache[2] or 0), "the sequence is too long"
    index = op.number("batch_idx", "batch_index")
    past = cache[0] and (index or 0) >= (cache[0] or 0)
    yield past or (index or 0) < 0, f"there is no batch index {index}"
    yield differ(new[0], 1), "it takes one item of the batch at a time"
    yield _other_dtype(op)


def _paged_fill(op: Attention, cache: Sizes, new: Sizes) -> Iterator[Condition]:
    rows, blocks = _pages(op)
    if cache[1] and cache[3] and new[1] and new[3]:
        wrong = cache[1] * padded(cache[3]) != new[1] * padded(new[3])
        yield wrong, "the numbers of heads or their sizes differ", "0.72.0"
    if blocks and cache[2] and new[2]:
        yield new[2] > blocks * padded(cache[2]), f"the sequence is too long for {blocks} blocks"
    if not op.get("batch_idx_tensor"):
        index = op.number("batch_idx")
        yield rows and (index or 0) >= (rows or 0), f"there is no batch index {index}", "0.72.0"
        yield differ(new[0], 1), "it takes one item of the batch at a time", "0.72.0"
    yield *_other_dtype(op), "0.81.1"


def _tensors(op: Attention) -> tuple[Tensor, Tensor]:
    return op.tensor("cache_tensor", "cache"), op.tensor("input_tensor", "input")


def _pages(op: Attention) -> Sizes:
    """The items of the batch, and the blocks of each."""
    table = op.tensor("page_table")
    plain = table.rank == 2 and interleaved(table.memory) and table.layout.name == ROW_MAJOR
    return table.sizes if plain and table.sizes else (None, None)


def _other_dtype(op: Attention) -> tuple[bool, str]:
    held, given = ((tensor.dtype.name or "").lower() for tensor in _tensors(op))
    return bool(held and given and held != given), f"the cache is {held}, but the input is {given}"


def _wider(cache: Sizes, new: Sizes) -> bool:
    return bool(cache[3] and new[3] and padded(cache[3]) != padded(new[3]))


_CONDITIONS = {
    UPDATE_CACHE: _paged_update,
    FILL_PAGES: _paged_fill,
    **dict.fromkeys(FILLS, _fill),
    **dict.fromkeys(UPDATES, _update),
}
