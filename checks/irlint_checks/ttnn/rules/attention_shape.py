"""The operands of attention do not fit each other.

## What it finds
On the shapes that each chip holds, for `scaled_dot_product_attention` and its decode form: a rank
below 4; another batch or head size in the keys than in the queries; query heads that are not a
multiple of the key heads; keys and values of different lengths; and a mask of the wrong size. In
prefill also a head size that is not whole tiles, causal attention with different lengths, and a
mask together with `is_causal`, which is on by default.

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

from irlint_checks.core.finding import Fix
from irlint_checks.core.rule import Fault, Setup, rule
from irlint_checks.core.wording import listing
from irlint_checks.ttnn.constants import TILE_SIZE
from irlint_checks.ttnn.edits import with_keyword
from irlint_checks.ttnn.explain import fault, per_chip
from irlint_checks.ttnn.facts import Attention
from irlint_checks.ttnn.operations.attention import DECODE, PREFILL
from irlint_checks.ttnn.shapes import Sizes, clash, differ, shown


@rule("ttnn/attention-shape", Attention)
def check(op: Attention, setup: Setup) -> Iterator[Fault]:
    if op.name not in (PREFILL, DECODE):
        return
    tensors = [op.tensor(f"input_tensor_{name}") for name in "qkv"]
    if op.name == PREFILL and op.flag("is_causal", True) and op.tensor("attn_mask").place.name:
        message = "`attn_mask` cannot be used while `is_causal` is on, as it is by default"
        yield fault(op, message, at=op.where("attn_mask"), fixes=partial(_not_causal, op))
    elif any(tensor.rank is not None and tensor.rank < 4 for tensor in tensors):
        shapes = listing(shown(tensor.sizes) for tensor in tensors)
        yield fault(op, f"attention needs operands of rank 4, not {shapes}")
    else:
        q, k, v = (t.sizes if t.sizes and t.rank == 4 else (None,) * 4 for t in tensors)
        problems = _prefill(op, q, k, v) if op.name == PREFILL else _decode(op, q, k, v)
        if problem := next((text for fails, text in problems if fails), None):
            shapes = f"queries {shown(q)}, keys {shown(k)} and values {shown(v)}"
            yield fault(op, f"{problem}, with {shapes}{per_chip(*tensors)}", tensors=tensors)


def _shared(heads: int | None, q: Sizes, k: Sizes, v: Sizes) -> Iterator[tuple[object, str]]:
    yield differ(q[3], k[3]), "the head sizes differ"
    yield any(map(differ, k[:3], v[:3])), "the keys and values differ"
    yield heads and k[1] and heads % k[1], "the query heads are not a multiple of the key heads"


def _prefill(op: Attention, q: Sizes, k: Sizes, v: Sizes) -> Iterator[tuple[object, str]]:
    yield from _shared(q[1], q, k, v)
    yield differ(q[0], k[0]), "the batch sizes differ"
    yield (q[3] or 0) % TILE_SIZE, "the head size is not a multiple of 32"
    yield op.flag("is_causal", True) and differ(q[2], k[2]), "causal attention needs equal lengths"
    if (mask := op.tensor("attn_mask").sizes) and len(mask) == 4:
        unfit = clash(mask[:2], q[:2]) is not None or differ(mask[2], q[2]) or differ(mask[3], k[2])
        yield unfit, f"a mask of {shown(mask)} does not fit"


def _decode(op: Attention, q: Sizes, k: Sizes, v: Sizes) -> Iterator[tuple[object, str]]:
    """The queries are [1, batch, heads, size]."""
    yield from _shared(q[2], q, k, v)
    yield k[0] != 1 and not op.get("share_cache") and differ(q[1], k[0]), "the batch sizes differ"


def _not_causal(op: Attention) -> Iterator[Fix]:
    if edit := with_keyword(op.call, "is_causal", "False"):
        yield Fix("Pass `is_causal=False`", False, (edit,))
