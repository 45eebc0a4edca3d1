"""A function of a `BlockBuilder` that is never finished.

## What it finds
A `with bb.function(...)` block in which nothing calls `emit_func_output`. A builder that is handed
to code out of sight is left alone.

## What the toolchain says
```text
emit_func_output must be called in a relax function.
```

## Example
```python
with bb.function("main", [x]):
    y = bb.emit(relax.op.exp(x))
```

## Fix
End the block with `bb.emit_func_output(y)`.
"""

from irlint_checks.core.rule import refusals_only

check = refusals_only("tvmscript/builder-step", __name__)
