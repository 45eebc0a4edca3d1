"""A tensor cannot be split into, or joined from, the given heads.

## What it finds
For `split_query_key_value_and_split_heads`, `nlp_create_qkv_heads` and its decode form: an input of
the wrong rank or form, or a per-chip width that does not give each head whole tiles. On a mesh the
head counts must be those of one chip. Also `concatenate_heads` with a head size that is not whole
tiles, and `rotary_embedding` with tables of another width than the heads.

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

from irlint_checks.core.finding import Severity
from irlint_checks.core.rule import Fault, Setup, rule
from irlint_checks.evaluator.values import as_int
from irlint_checks.ttnn.constants import TILE_SIZE, padded
from irlint_checks.ttnn.explain import fault, per_chip, sized
from irlint_checks.ttnn.facts import Attention
from irlint_checks.ttnn.operations.attention import (
    CREATE_HEADS,
    CREATE_HEADS_DECODE,
    ROTARY,
    SPLIT,
    head_counts,
)
from irlint_checks.ttnn.shapes import Sizes, differ

_FORMS = {
    SPLIT: "[batch, length, width]",
    CREATE_HEADS: "[batch, 1, length, width]",
    CREATE_HEADS_DECODE: "[1, 1, batch, width] with a batch of at most 32",
    "transformer.concatenate_heads": "[batch, heads, length, size]",
    "experimental.nlp_concat_heads": "[batch, heads, length, size]",
}


@rule("ttnn/head-split", Attention)
def check(op: Attention, setup: Setup) -> Iterator[Fault]:
    tensor = op.tensor()
    if not (sizes := tensor.sizes):
        return
    if op.name in _FORMS and _misshapen(op, sizes):
        yield fault(
            op, f"{op.title} needs {_FORMS[op.name]}, not {sized(tensor)}", tensors=[tensor]
        )
    elif op.name in (SPLIT, CREATE_HEADS, CREATE_HEADS_DECODE):
        yield from _width(op, sizes[-1])
    elif op.name == "transformer.concatenate_heads" and (sizes[-1] or 0) % TILE_SIZE:
        yield fault(
            op, f"the head size of {sized(tensor)} is not a multiple of 32", tensors=[tensor]
        )
    elif op.name == ROTARY and sizes[-1]:
        width = (op.tensor("cos_cache").sizes or [0])[-1]
        if width and padded(width) != padded(sizes[-1]):
            message = (
                f"the cosines are {width} wide, but the heads of {sized(tensor)} are {sizes[-1]}"
            )
            yield fault(op, message, at=op.where("cos_cache"), tensors=[tensor])


def _misshapen(op: Attention, sizes: Sizes) -> bool:
    if op.name == SPLIT or len(sizes) != 4:
        return len(sizes) != 3 if op.name == SPLIT else len(sizes) < 4
    if op.name == CREATE_HEADS_DECODE:
        return differ(sizes[0], 1) or differ(sizes[1], 1) or (sizes[2] or 0) > TILE_SIZE
    return op.name == CREATE_HEADS and differ(sizes[1], 1)


def _width(op: Attention, width: int | None) -> Iterator[Fault]:
    heads, shared, total = head_counts(op)
    count = as_int(total)
    if width and count and as_int(heads) and as_int(shared) and width % (count * TILE_SIZE):
        # These go on with padded heads, or with a remainder left over.
        passes = (op.name == CREATE_HEADS and not padded(width) % count) or (
            op.name == SPLIT and (op.get("num_kv_heads") or not padded(width) // count % TILE_SIZE)
        )
        yield fault(
            op,
            f"a width of {width}{per_chip(op.tensor())} does not give "
            f"{as_int(heads)} + 2 x {as_int(shared)} heads a multiple of 32 each",
            tensors=[op.tensor()],
            values=(heads, shared),
            severity=Severity.WARNING if passes else None,
        )
