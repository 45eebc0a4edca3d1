"""A name that is read where TVMScript has not bound it.

## What it finds
Unlike in Python, a loop, a `with` block and each arm of a run-time `if` have a scope of their own,
and so has the arm of an `if` on a Python value before 0.26. A dataflow block keeps only the names
in its `R.output`. A module's functions are reached through the module's name, and must exist.
`te.create_prim_func` must be given every placeholder that is read.

## What the toolchain says
```text
Undefined variable: hidden
```

## Example
```python
with R.dataflow():
    hidden = R.nn.relu(x)
    y = R.exp(hidden)
    R.output(y)
return hidden, y
```

## Fix
Bind the name further out. Adding it to `R.output`, and writing `Module.f` for `f`, are safe fixes.
"""

from irlint_checks.core.rule import refusals_only

check = refusals_only("tvmscript/undefined-name", __name__)
