"""A block that cannot be inlined, or moved under a loop.

## What it finds
- `compute_inline` or `compute_at` of a block that writes a parameter, and inlining a reduction.
- `reverse_compute_inline` into a reduction or an output, or without exactly one producer; also of
  a block that reads several elements of its producer, or broadcasts it.
- Inlining a block whose body is not one store: it has a `T.let`, an `if`, a loop or a second store.
- `compute_at` with a consumer outside the loop, and `reverse_compute_at` with a producer outside
  it; either on a loop that is already around the block.
- Inlining or moving a block that reads what it writes with no `T.init`, or whose buffer another
  block writes too, as after `decompose_reduction`. Such a buffer cannot be cached either.
- `set_scope` on a parameter.
- From 0.25, inlining or `compute_at` of a block whose buffer is from `T.alloc_buffer`. Only
  `T.sblock_alloc_buffer` makes a buffer that a schedule takes for an intermediate one.

## What the toolchain says
```text
The block is an output block
The primitive requires all the consumer(s) of the given block to be present under the target loop
```

## Example
```python
sch.reverse_compute_inline(sch.get_sblock("bias"))  # its producer is the matmul
```

## Fix
Use the `reverse_` form for an output block, and `reverse_compute_at` after a reduction.
"""

from irlint_checks.core.rule import refusals_only

check = refusals_only("tvmscript/block-move", __name__)
