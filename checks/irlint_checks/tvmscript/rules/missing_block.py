"""A block, function or buffer index that the schedule does not have.

## What it finds
A name that no block has, or that two have; a `func_name` that is not in the module; and an index of
`cache_read`, `cache_write` or `set_scope` beyond the block's regions. irlint follows the names that
primitives make: `Y_init` and `Y_update` replace `Y`, and a cache is `A_shared`. The inferred reads
of a block with `T.init` leave out its output.
In a module with no PrimFunc named `main`, `get_sblock` needs `work_on` or `func_name`, even if
there is only one. `IRModule.from_expr` keeps the name of its function.

## What the toolchain says
```text
Cannot find a block with the name: matmul
The block has 2 read regions, so `buffer_index` is required to be in [0, 2)
```

## Example
```python
block = sch.get_sblock("matmul")  # it is `T.sblock("C")`
```

## Fix
Use one of the names that the message lists. The fix to the nearest is unsafe.
"""

from irlint_checks.core.rule import refusals_only

check = refusals_only("tvmscript/missing-block", __name__)
