"""An `R.output` that is repeated, misplaced or given the wrong thing.

## What it finds
Two in one block, a binding after it, one outside a dataflow block, and an argument that is not a
name bound in the block.

If a block binds a name that existed before it and does not list it, later code gets the old value
without a word. That is a warning.

## What the toolchain says
```text
It is not allowed for one dataflow block to have multiple output operation.
```

## Example
```python
with R.dataflow():
    x = R.nn.relu(x)
return x  # the parameter, not the result
```

## Fix
End the block with one `R.output` that lists every name used after it. irlint offers to add a
missing one.
"""

from irlint_checks.core.rule import refusals_only

check = refusals_only("tvmscript/dataflow-output", __name__)
