"""Shapes or axes that a Relax operator, or a built function, cannot take.

## What it finds
irlint infers shapes through the common operators, and reports only what is wrong for every value of
the symbolic sizes: inner extents of `matmul` and `linear`, broadcasting, the element count of
`reshape`, axes out of range or repeated, `permute_dims`, `concat`, `broadcast_to`, `match_cast`,
`stack`, `split`, `pad`, `einsum`, the layouts, channels, groups and options of convolutions, pools
and `resize2d`, the operands of `attention`, the weights of normalisations, and the arguments of
another Relax function.

The layers and operators of `relax.frontend.nn`, those given to a `BlockBuilder`, and TOPI's common
ones are checked the same way.

When the file calls a function that it has built, the arguments are counted, and the shapes of
arrays that come from `np.zeros`, `np.random.rand` and their kin are compared with its parameters.

Broadcasting or joining `n` with `m`, `n + 1` or a constant parses, but fails in the default build.
That is a warning, since a pass may still settle it.

## What the toolchain says
```text
Matmul requires the reduction length of the operands to be equal.
```

## Example
```python
y = R.matmul(x, w)  # (4, 8) by (16, 8)
```

## Fix
Hover over the operands to see their shapes. `R.linear` takes its weight transposed, and `R.matmul`
does not.
"""

from irlint_checks.core.rule import refusals_only

check = refusals_only("tvmscript/tensor-shape", __name__)
