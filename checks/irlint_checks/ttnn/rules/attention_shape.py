"""The operands of attention do not fit each other.

## What it finds
On the shapes that each chip holds, for `scaled_dot_product_attention` and its decode forms: a rank
below 4; another batch or head size in the keys than in the queries; query heads that are not a
multiple of the key heads; keys and values of different lengths; and a mask of the wrong size. In
prefill also a head size that is not whole tiles, causal attention with different lengths, and a
mask together with `is_causal`, which is on by default. In decode also queries that are not
`[1, batch, heads, size]`, too few positions, a page table with another number of rows than there
are positions, and a contiguous cache whose length is not whole tiles.

For `attention_softmax` and `scale_mask_softmax_in_place`: a mask with another batch than the
scores, or with a row for each head.

## What the toolchain says
```text
RuntimeError: Q num_heads must be >= K num_heads and divisible by K num_heads
RuntimeError: is_causal and attn_mask cannot both be present.
```

## Example
```python
ttnn.transformer.scaled_dot_product_attention(q, k, v, attn_mask=mask)
```

## Fix
Split queries, keys and values by heads over the same chips. With a mask, pass `is_causal=False`;
that fix is unsafe, since the mask must then be causal itself.
"""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial

from irlint_checks.core.finding import Fix, Severity
from irlint_checks.core.rule import Fault, Setup, rule
from irlint_checks.core.wording import listing
from irlint_checks.evaluator.values import as_int, as_ints
from irlint_checks.tensors.shapes import Sizes, clash, differ, shown
from irlint_checks.ttnn.edits import with_keyword
from irlint_checks.ttnn.explain import fault, per_chip, sized
from irlint_checks.ttnn.facts import Attention
from irlint_checks.ttnn.operators.attention import DECODE, MASKED_SOFTMAX, PAGED_DECODE, PREFILL
from irlint_checks.ttnn.operators.results import interleaved
from irlint_checks.ttnn.support import Condition, first_failure
from irlint_checks.ttnn.values.constants import TILE, TILE_SIZE, padded
from irlint_checks.ttnn.values.options import option
from irlint_checks.ttnn.values.shapes import shape_of


@rule("ttnn/attention-shape", Attention)
def check(op: Attention, setup: Setup) -> Iterator[Fault]:
    if op.name in MASKED_SOFTMAX:
        yield from _softmax(op)
    if op.name not in (PREFILL, DECODE, PAGED_DECODE):
        return
    tensors = [op.tensor(f"input_tensor_{name}") for name in "qkv"]
    if op.flag("is_causal", True) and op.tensor("attn_mask").place.name:
        message = "`attn_mask` cannot be used while `is_causal` is on, as it is by default"
        yield fault(op, message, at=op.where("attn_mask"), fixes=partial(_not_causal, op))
    elif any(tensor.rank is not None and tensor.rank < 4 for tensor in tensors):
        shapes = listing(shown(tensor.sizes) for tensor in tensors)
        yield fault(op, f"attention needs operands of rank 4, not {shapes}")
    else:
        q, k, v = (t.sizes if t.sizes and t.rank == 4 else (None,) * 4 for t in tensors)
        problems = _prefill(op, q, k, v) if op.name == PREFILL else _decode(op, q, k, v)
        if failure := first_failure(problems, setup):
            shapes = f"queries {shown(q)}, keys {shown(k)} and values {shown(v)}"
            message = f"{failure[0]}, with {shapes}{per_chip(*tensors)}"
            yield fault(op, message, tensors=tensors, severity=failure[1])


def _shared(heads: int | None, q: Sizes, k: Sizes, v: Sizes) -> Iterator[Condition]:
    yield differ(q[3], k[3]) or differ(k[3], v[3]), "the head sizes differ"
    yield any(map(differ, k[:3], v[:3])), "the keys and values differ"
    yield heads and k[1] and heads % k[1], "the query heads are not a multiple of the key heads"


def _prefill(op: Attention, q: Sizes, k: Sizes, v: Sizes) -> Iterator[Condition]:
    yield from _shared(q[1], q, k, v)
    yield differ(q[0], k[0]), "the batch sizes differ"
    yield (q[3] or 0) % TILE_SIZE, "the head size is not a multiple of 32"
    yield op.flag("is_causal", True) and differ(q[2], k[2]), "causal attention needs equal lengths"
    if (mask := op.tensor("attn_mask").sizes) and len(mask) < 4:
        yield True, f"a mask of {shown(mask)} does not have rank 4"
    elif mask and len(mask) == 4:
        unfit = clash(mask[:2], q[:2]) is not None or differ(mask[2], q[2]) or differ(mask[3], k[2])
        yield unfit, f"a mask of {shown(mask)} does not fit"


def _decode(op: Attention, q: Sizes, k: Sizes, v: Sizes) -> Iterator[Condition]:
    """The queries are [1, batch, heads, size]."""
    if op.get("paged_cache_geometry") or op.get("spec_multi_pos_tiles"):
        return
    # Decoding sees the head sizes only as padded to tiles.
    yield from _shared(q[2], *((*each[:3], each[3] and padded(each[3])) for each in (q, k, v)))
    causal, positions = op.flag("is_causal", True), op.tensor("cur_pos_tensor")
    given = op.get("cur_pos_tensor") or op.get("cur_pos")
    yield causal and not given, "causal decoding needs the current positions"
    count = positions.sizes[-1] if positions.sizes and interleaved(positions.memory) else None
    if op.name == PAGED_DECODE:
        table = op.tensor("page_table_tensor")
        rows = table.sizes[0] if table.sizes and interleaved(table.memory) else None
        yield (
            causal and differ(count, rows),
            f"the page table is for a batch of {rows}, the positions for {count}",
        )
        return
    yield not op.get("share_cache") and differ(q[1], k[0]), "the batch sizes differ"
    yield differ(q[0], 1), "the queries are not [1, batch, heads, size]"
    yield causal and count and count < (q[1] or 0), "each item needs a position", "0.81.1"
    if causal and (listed := as_ints(shape_of(op.get("cur_pos")))) and not op.get("cur_pos_tensor"):
        yield len(listed) < (q[1] or 0), "each item needs a position"
        yield k[2] and max(listed) >= padded(k[2] or 0), f"position {max(listed)} is past the cache"
    chunk = option(op, "program_config", "k_chunk_size")
    automatic = chunk is None or as_int(chunk) == 0
    yield automatic and (k[2] or 0) % TILE_SIZE, "the cache's length is not a multiple of 32"
    if (mask := op.tensor("attn_mask").sizes) and len(mask) == 4:
        short = mask[3] and k[2] and padded(mask[3]) != padded(k[2])
        yield differ(mask[2], q[2]) or short, f"a mask of {shown(mask)} does not fit"


def _softmax(op: Attention) -> Iterator[Fault]:
    scores, mask = op.tensor(), op.tensor("attention_mask", "mask")
    plain = interleaved(scores.memory) and interleaved(mask.memory) and not op.get("program_config")
    if not (
        plain and scores.sizes and mask.sizes and scores.rank == 4 and mask.layout.name == TILE
    ):
        return
    if mask.rank != 4 or differ(mask.sizes[0], scores.sizes[0]) or differ(mask.sizes[1], 1):
        wanted = shown((scores.sizes[0], 1, 1, scores.sizes[3]))
        message = f"the mask is {sized(mask)}, but scores of {sized(scores)} need one like {wanted}"
        # A mask of a lower rank is padded to tiles, whose sizes may happen to fit.
        severity = None if mask.rank in (2, 4) else Severity.WARNING
        at = op.where("attention_mask", "mask")
        yield fault(op, message, at=at, tensors=(scores, mask), severity=severity)


def _not_causal(op: Attention) -> Iterator[Fix]:
    if edit := with_keyword(op.call, "is_causal", "False"):
        yield Fix("Pass `is_causal=False`", False, (edit,))
