"""A tensor cannot be split into, or joined from, the given heads.

## What it finds
For `split_query_key_value_and_split_heads`, `nlp_create_qkv_heads` and its decode form: an input of
the wrong rank or form, or a per-chip width that does not give each head whole tiles. On a mesh the
head counts must be those of one chip. Also `concatenate_heads` with a head size that is not whole
tiles, and `nlp_concat_heads_decode` without one core for each item of the batch.

For `rotary_embedding` and `rotary_embedding_llama`: cosines and sines that differ from each other
or do not fit the heads, tables shorter than the sequence (the former), and a transformation matrix
that is not one tile (the latter).

## What the toolchain says
```text
RuntimeError: Input shape 384 must be divisible by num_heads + 2*num_kv_heads = 7
RuntimeError: Invalid head size: 16. The head size must be a multiple of the tile width (32).
```

## Example
```python
fused = ttnn.zeros([1, 1, 8, 384], layout=ttnn.TILE_LAYOUT, device=mesh)
ttnn.experimental.nlp_create_qkv_heads_decode(fused, num_heads=8, num_kv_heads=4)
```

## Fix
Divide the head counts by the number of chips, and give the input the form that the message names.
"""

from __future__ import annotations

from collections.abc import Iterator

from irlint_checks.core.rule import Fault, Setup, rule
from irlint_checks.tensors.shapes import Sizes, differ, shown
from irlint_checks.ttnn.explain import fault, sized
from irlint_checks.ttnn.facts import Attention
from irlint_checks.ttnn.operators.attention import (
    ROTARY,
    ROTARY_LLAMA,
)
from irlint_checks.ttnn.support import Condition, first_failure
from irlint_checks.ttnn.values.constants import TILE_SIZE, padded


@rule("ttnn/head-split", Attention)
def check(op: Attention, setup: Setup) -> Iterator[Fault]:
    """The operators that split and join heads refuse by themselves. This is for rotations."""
    tensor, cos = op.tensor(), op.tensor("cos_cache").sizes
    if op.name not in (ROTARY, ROTARY_LLAMA) or not (tensor.sizes and cos):
        return
    if failure := first_failure(_rotation(op, tensor.sizes, cos), setup):
        at = op.where("cos_cache")
        yield fault(op, failure[0], at=at, tensors=[tensor], severity=failure[1])


def _rotation(op: Attention, sizes: Sizes, cos: Sizes) -> Iterator[Condition]:
    heads, sin = sized(op.tensor()), op.tensor("sin_cache").sizes
    ours, theirs = (
        padded(size) if size and op.name == ROTARY else size for size in (sizes[-1], cos[-1])
    )
    decodes = op.flag("is_decode_mode")
    wide = f"the cosines are {cos[-1]} wide, but the heads of {heads} are {sizes[-1]}"
    yield decodes is False and differ(ours, theirs), wide
    if sin and len(sin) == len(cos):
        tiles = ([size and padded(size) for size in each[-2:]] for each in (cos, sin))
        unlike = f"the cosines are {shown(cos)}, but the sines {shown(sin)}"
        yield any(map(differ, *tiles)), unlike
        yield op.name == ROTARY and any(map(differ, cos[:-2], sin[:-2])), unlike
    dtypes = [(op.tensor(f"{name}_cache").dtype.name or "").lower() for name in ("cos", "sin")]
    yield (
        op.name == ROTARY and all(dtypes) and len(set(dtypes)) > 1,
        f"the cosines are {dtypes[0]}, but the sines {dtypes[1]}",
    )
    unfit = f"cosines of {shown(cos)} do not fit heads of {heads}"
    if op.name == ROTARY:
        yield len(cos) == 2 or (len(cos) == 4 and (differ(cos[0], 1) or differ(cos[1], 1))), unfit
        yield (
            ours and ours != TILE_SIZE and ours % 64,
            f"the heads of {heads} do not halve into tiles",
        )
        length = padded(cos[-2] or 0) if len(cos) > 1 else 0
        if not op.get("token_index") and length and len(sizes) > 1:
            yield (
                (sizes[-2] or 0) > length,
                f"the cosines cover {cos[-2]} positions, too few for {heads}",
            )
        elif length:
            index = op.number("token_index") or 0
            yield index >= length, f"the cosines cover {cos[-2]} positions, not {index}", "0.72.0"
    elif len(sizes) < 4 or len(cos) < 4:
        yield decodes is False and (len(sizes) < 4 or len(cos) == 2), unfit
    elif decodes:
        yield differ(sizes[0], 1) or differ(cos[1], sizes[1]), unfit
    elif decodes is False:
        yield differ(cos[0], 1) or (differ(cos[1], 1) and differ(cos[1], sizes[1])), unfit
        if matrix := op.tensor("trans_mat").sizes:
            wrong = len(matrix) == 2 or (len(matrix) == 4 and differ(matrix[3], TILE_SIZE))
            yield wrong, f"the transformation matrix is {shown(matrix)}, not [1, 1, 32, 32]"
